// Checkpoints that releases have written on two ranks must resume in every later one. A sample is
// never changed or removed, and neither is its job here.

#include <cstdlib>

#include "tests/cluster/ranks.hpp"

namespace teralimb::cluster {
namespace {

namespace fs = std::filesystem;

class RankSamples : public RanksTest {
 protected:
  /// `job` checks its result. A new sample is cancelled at rank 0's `tick`th report of `phase`.
  void expect_to_resume(const std::string& name, const std::string& phase, int tick,
                        const std::function<Report(const mpi::Cluster&)>& job) {
    const auto kept = [&](mpi::Cluster cluster) {
      cluster.options.strategy = Strategy::two_pass;
      cluster.options.checkpoint = shared("state");
      cluster.options.checkpoint_seconds = 1e9;
      cluster.options.warning = [](std::string_view message) { ADD_FAILURE() << message; };
      return cluster;
    };
    const auto resume = [&](const mpi::Cluster& cluster) {
      const Report report = job(kept(cluster));
      EXPECT_TRUE(rank() != 0 || report.resumed);
    };

    on_ranks(2, [&](mpi::Cluster cluster) {
      cluster.options.progress = [&](const Progress& progress) {
        if (progress.phase == phase && rank() == 0 && --tick == 0)
          throw Error(ErrorCode::interrupted, "cancelled");
      };
      EXPECT_THROW(job(kept(cluster)), Error);
    });
    if (const char* folder = std::getenv("TERALIMB_NEW_SAMPLES"); folder != nullptr && rank() == 0)
      fs::copy(at("state"), fs::path(folder) / name, fs::copy_options::recursive);
    on_ranks(2, resume);

    for (const char* version : {"version1", "version2"}) {
      if (rank() == 0) {
        fs::copy(fs::path(TERALIMB_SAMPLES) / version / name, at("state"),
                 fs::copy_options::recursive);
        for (const fs::directory_entry& file : fs::recursive_directory_iterator(at("state")))
          fs::permissions(file, fs::perms::owner_write, fs::perm_options::add);
      }
      on_ranks(2, resume);
    }
  }
};

TEST_F(RankSamples, OfAProductResume) {
  mpz_class a;
  mpz_ui_pow_ui(a.get_mpz_t(), 3, 170'000);
  share("a.bin", a);
  expect_to_resume("ranks_mul", "convolve rows", 8, [&](const mpi::Cluster& cluster) {
    Report report =
        mpi::multiply_files(cluster, {shared("c.bin")}, {shared("a.bin")}, {shared("a.bin")});
    EXPECT_TRUE(rank() != 0 || holds("c.bin", a * a));
    return report;
  });
}

TEST_F(RankSamples, OfPiResume) {
  const Expansion expansion{Constant::pi, 50'000};
  expect_to_resume("ranks_pi", "division", 3, [&](const mpi::Cluster& cluster) {
    Report report = mpi::write_constant(cluster, {shared("pi.txt")}, expansion).report;
    Engine alone(options());
    EXPECT_TRUE(rank() != 0 || test::read_text(at("pi.txt")) == constant_digits(alone, expansion));
    return report;
  });
}

}  // namespace
}  // namespace teralimb::cluster
