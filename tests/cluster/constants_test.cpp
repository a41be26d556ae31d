#include "storage/gpu.hpp"
#include "tests/cluster/ranks.hpp"

namespace teralimb::cluster {
namespace {

using formats::kMiB;
using test::fails_with;
using testing::ContainsRegex;

/// Times `one`, by Gauss and Legendre's iteration.
mpz_class scaled_pi(const mpz_class& one) {
  mpz_class a = one;
  mpz_class b = sqrt(one * one / 2);
  mpz_class t = one / 4;
  for (unsigned step = 0; abs(a - b) > 16; ++step) {
    const mpz_class mean = (a + b) / 2;
    t -= ((a - mean) * (a - mean) << step) / one;
    b = sqrt(a * b);
    a = mean;
  }
  return a * b / t;
}

mpz_class scaled_e(mpz_class term) {
  mpz_class total = 0;
  for (unsigned k = 1; term != 0; term /= k++) total += term;
  return total;
}

std::string digits_by_gmp(const Expansion& expansion) {
  mpz_class one;
  mpz_ui_pow_ui(one.get_mpz_t(), expansion.radix, expansion.places);
  one <<= 128;
  const mpz_class value =
      (expansion.constant == Constant::pi ? scaled_pi(one) : scaled_e(one)) >> 128;
  return value.get_str(static_cast<int>(expansion.radix)).insert(1, ".");
}

class Constants : public RanksTest {
 protected:
  void choose(const Expansion& expansion) {
    expansion_ = expansion;
    if (rank() == 0) digits_ = digits_by_gmp(expansion);
  }

  Report expand(const mpi::Cluster& cluster) {
    Report report = mpi::write_constant(cluster, {shared("digits.txt")}, expansion_).report;
    if (rank() == 0) {
      EXPECT_TRUE(test::read_text(at("digits.txt")) == digits_);
      std::filesystem::remove(at("digits.txt"));
    }
    return report;
  }

  void expect_shared_products(const mpi::Cluster& cluster) {
    const Report report = expand(cluster);
    if (rank() != 0) return;
    EXPECT_THAT(report.description, ContainsRegex("any series and [1-9][0-9]* long products"));
    EXPECT_LE(report.measured.memory, report.planned.memory);
    EXPECT_LE(report.measured.scratch, report.planned.scratch);
  }

 private:
  Expansion expansion_;
  std::string digits_;
};

TEST_F(Constants, EqualGmpsWithTheSeriesShared) {
  for (const Expansion& expansion : {Expansion{Constant::pi, 20}, Expansion{Constant::pi, 100'003},
                                     Expansion{Constant::e, 60'000, 16}}) {
    choose(expansion);
    for (const int ranks : {1, 2, 3, 5}) {
      on_ranks(ranks, [&](const mpi::Cluster& cluster) {
        const bool is_shared = ranks > 1 && expansion.places > 20;
        EXPECT_EQ(expand(cluster).measured.bytes_sent != 0, is_shared);
      });
    }
  }
}

TEST_F(Constants, EqualGmpsWithLongProductsSharedInMemoryAndOutOfCore) {
  choose({Constant::pi, 400'000});
  on_ranks(3, [&](mpi::Cluster cluster) {
    cluster.options.strategy = Strategy::memory;
    expect_shared_products(cluster);
    cluster.options.strategy = Strategy::two_pass;
    cluster.options.memory = 1 * kMiB;
    expect_shared_products(cluster);
  });
}

TEST_F(Constants, EndOnEveryRankWhereverOneFailsAndThenResume) {
  choose({Constant::pi, 120'000});
  on_ranks(3, [&](mpi::Cluster cluster) {
    cluster.options.strategy = Strategy::memory;
    int calls = 0;
    mpi::Cluster counting = cluster;
    counting.options.progress = [&](const Progress&) { ++calls; };
    const std::uint64_t whole_bytes = expand(counting).measured.bytes_sent;

    cluster.options.checkpoint = shared("kept");
    cluster.options.checkpoint_seconds = 0.02;
    std::uint64_t least_bytes = whole_bytes;
    constexpr int kTrials = 12;
    for (int trial = 0; trial < kTrials; ++trial) {
      SCOPED_TRACE(trial);
      mpi::Cluster failing = cluster;
      if (rank() == (trial % 3 == 1 ? 2 : 0)) {
        failing.options.progress = [call = calls * trial / kTrials](const Progress&) mutable {
          if (call-- == 0) throw Error(ErrorCode::interrupted, "enough");
        };
      }
      EXPECT_THAT([&] { expand(failing); }, fails_with(ErrorCode::interrupted, "enough"));
      EXPECT_FALSE(std::filesystem::exists(at("digits.txt")));
      least_bytes = std::min(least_bytes, expand(cluster).measured.bytes_sent);
    }
    EXPECT_LT(least_bytes, whole_bytes / 2);
  });
}

using ConstantsOnGpu = Constants;

TEST_F(ConstantsOnGpu, EqualGmpsWhenRanksShareOne) {
  if (storage::find_gpus().gpus.empty()) GTEST_SKIP() << storage::find_gpus().why_none;
  choose({Constant::pi, 2'000'000});
  on_ranks(2, [&](mpi::Cluster cluster) {
    cluster.options.backend = Backend::cuda;
    cluster.options.memory = 512 * kMiB;
    expand(cluster);
    cluster.options.strategy = Strategy::memory;
    expect_shared_products(cluster);
  });
}

}  // namespace
}  // namespace teralimb::cluster
