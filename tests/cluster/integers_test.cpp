#include <random>

#include "src/product/state.hpp"
#include "teralimb/checkpoint.hpp"
#include "teralimb/modulus.hpp"
#include "teralimb/trees.hpp"
#include "tests/cluster/ranks.hpp"

namespace teralimb::cluster {
namespace {

using formats::kKiB;
using formats::kMiB;
using formats::random_number;
using test::fails_with;

Integer integer_of(const mpz_class& x) {
  return Integer::from_limbs({mpz_limbs_read(x.get_mpz_t()), mpz_size(x.get_mpz_t())}, x < 0);
}

bool equals(const Integer& x, const mpz_class& expected) {
  std::vector<std::uint64_t> limbs(x.limbs());
  x.to_limbs(limbs);
  mpz_class value;
  mpz_import(value.get_mpz_t(), limbs.size(), -1, sizeof limbs[0], 0, 0, limbs.data());
  return x.sign() * value == expected;
}

class ShardedIntegers : public RanksTest {
 protected:
  /// A forced strategy shards numbers from 4,096 limbs on.
  void on_engine(int ranks, std::uint64_t memory, const std::function<void()>& work) const {
    on_ranks(ranks, [&](mpi::Cluster cluster) {
      cluster.options.memory = memory;
      if (memory > 2 * kMiB) cluster.options.strategy = Strategy::memory;
      mpi::with_engine(cluster, [&](Engine&) { work(); });
    });
  }
};

void expect_arithmetic(const mpz_class& a, const mpz_class& b, std::uint64_t bits) {
  const Integer x = integer_of(a);
  const Integer y = integer_of(b);
  EXPECT_TRUE(equals(x + y, a + b));
  EXPECT_TRUE(equals(y - x, b - a));
  EXPECT_TRUE(equals(x * y, a * b));
  EXPECT_TRUE(equals(x * x, a * a));
  const Division division = divide(x, y);
  EXPECT_TRUE(equals(division.quotient, a / b));
  EXPECT_TRUE(equals(division.remainder, a % b));
  EXPECT_TRUE(equals(sqrt(abs(x)), sqrt(abs(a))));
  EXPECT_TRUE(equals(x << bits, a << bits));
  EXPECT_TRUE(equals(x >> bits, a >> bits));
  EXPECT_TRUE(equals(x ^ y, a ^ b));
  EXPECT_TRUE(x < (x | 1) + 2 && x == (x << 1) - x);
  EXPECT_EQ(popcount(abs(x)), mpz_popcount(mpz_class(abs(a)).get_mpz_t()));
  const std::string text = a.get_str();
  EXPECT_TRUE(x.to_string() == text);
  EXPECT_TRUE(equals(Integer(text), a));
}

TEST_F(ShardedIntegers, EqualGmpsOnSeededOperands) {
  std::mt19937_64 random(18);
  for (const auto& [ranks, memory] : {std::pair(2, 64 * kMiB), {3, 1 * kMiB}, {5, 64 * kMiB}}) {
    for (const std::uint64_t ratio : {1, 2, 3, 40, 20'000}) {
      const std::uint64_t bytes = 100 * kKiB + random() % (400 * kKiB);
      const auto seed = static_cast<unsigned>(random() % 1000);
      const mpz_class a = (seed % 3 == 0 ? -1 : 1) * random_number(bytes, seed);
      const mpz_class b = random_number(bytes / ratio - 1, seed / 2);
      const std::uint64_t bits = random() % (8 * bytes);
      SCOPED_TRACE(std::to_string(ranks) + " ranks, ratio " + std::to_string(ratio));
      on_engine(ranks, memory, [&] { expect_arithmetic(a, b, bits); });
    }
  }
}

TEST_F(ShardedIntegers, CarryThroughWholeShards) {
  constexpr std::uint64_t kBits = 64 * std::uint64_t{1 << 15};
  const mpz_class power = mpz_class(1) << kBits;
  on_engine(5, 64 * kMiB, [&] {
    const Integer ones = (Integer(1) << kBits) - 1;
    EXPECT_TRUE(equals(ones, power - 1));
    EXPECT_TRUE(equals(ones + 1, power));
    EXPECT_TRUE(equals(ones - (ones - 5), 5));
    // Its wrapped products have the greatest carries.
    EXPECT_TRUE(equals((ones * ones - 1) / ones, power - 2));
    EXPECT_TRUE(equals(sqrt(ones * ones - 1), power - 2));
  });
}

TEST_F(ShardedIntegers, HaveTheFunctionsOfNumberTheory) {
  const mpz_class common = random_number(5 * kKiB, 2);
  const mpz_class a = common * random_number(50 * kKiB, 4);
  const mpz_class b = common * random_number(45 * kKiB, 6);
  const mpz_class proth = (mpz_class(12345) << 400'000) + 1;
  const std::vector<mpz_class> keys = {a, 15, b, 77, 21};
  on_engine(3, 64 * kMiB, [&] {
    const Integer x = integer_of(a);
    const Integer y = integer_of(b);
    EXPECT_TRUE(equals(gcd(x, y), gcd(a, b)));
    EXPECT_TRUE(equals(factorial(120'000), mpz_class::factorial(120'000)));
    EXPECT_TRUE(equals(Modulus(integer_of(proth)).square(y), b * b % proth));
    EXPECT_TRUE(equals(Modulus(y).square(x), a * a % b));
    std::vector<Integer> moduli(keys.size());
    std::ranges::transform(keys, moduli.begin(), integer_of);
    const std::vector<Integer> rests = remainders(x * x + 1, moduli);
    for (std::size_t i = 0; i < keys.size(); ++i)
      EXPECT_TRUE(equals(rests[i], (a * a + 1) % keys[i]));
  });
}

TEST_F(ShardedIntegers, KeepAModulussTransformsBetweenTheirProducts) {
  const mpz_class m = random_number(200 * kKiB, 2);
  const mpz_class a = random_number(200 * kKiB - 1, 4);
  on_engine(3, 64 * kMiB, [&] {
    Engine engine = current_engine();
    const job::Ranks& ranks = *product::state_of(engine).ranks;
    const auto sent_by = [&](const std::function<Integer()>& work, const mpz_class& expected) {
      const std::uint64_t before = ranks.bytes_sent();
      const Integer result = work();
      const std::uint64_t bytes = ranks.bytes_sent() - before;
      EXPECT_TRUE(equals(result, expected));
      return bytes;
    };
    const Integer x = integer_of(a);
    const Modulus modulus(integer_of(m));
    const Integer y = modulus.square(x);
    const mpz_class b = a * a % m;
    // Barrett's method takes a product and a half more, of which a third is kept.
    EXPECT_LT(10 * sent_by([&] { return modulus.multiply(x, y); }, a * b % m),
              26 * sent_by([&] { return x * y; }, a * b));
  });
}

TEST_F(ShardedIntegers, AreComputedAgainAfterAFaultOnTheWire) {
  const mpz_class a = random_number(300 * kKiB, 2);
  const mpz_class b = random_number(140 * kKiB, 4);
  on_ranks(3, [&](mpi::Cluster cluster) {
    cluster.exchange = mpi::Exchange::library;
    cluster.options.strategy = Strategy::memory;
    int warnings = 0;
    cluster.options.warning = [&](std::string_view) { ++warnings; };
    mpi::with_engine(cluster, [&](Engine&) {
      const Integer x = integer_of(a);
      const Integer y = integer_of(b);
      wire().flips = rank() == 2 ? 1 : 0;
      EXPECT_TRUE(equals(x * y, a * b));
      EXPECT_EQ(warnings, rank() == 0 ? 1 : 0);
      wire().flips = rank() == 1 ? 1000 : 0;
      EXPECT_THAT([&] { return x / y; }, fails_with(ErrorCode::wrong_result, ""));
      wire().flips = 0;
      EXPECT_TRUE(equals(x / y, a / b));
    });
  });
}

TEST_F(ShardedIntegers, EndOnEveryRankIfOneThrowsAndAreThenOfNoUse) {
  on_ranks(3, [&](const mpi::Cluster& cluster) {
    Integer kept;
    const auto work = [&](Engine&) {
      kept = pow(Integer(3), 3'000'000);
      if (rank() == 1) throw std::runtime_error("no more");
      kept *= kept;
    };
    EXPECT_THAT([&] { mpi::with_engine(cluster, work); }, fails_with(ErrorCode::io, "no more"));
    for (const auto& use : std::vector<std::function<Integer()>>{
             [&] { return kept + 1; }, [&] { return kept * kept; }, [&] { return kept % 7; }})
      EXPECT_THAT(use, fails_with(ErrorCode::invalid_argument, "their work together has ended"));
  });
}

TEST_F(ShardedIntegers, ComeBackFromALoopsCheckpointOnOtherRanks) {
  const mpz_class a = -random_number(300 * kKiB, 3);
  on_engine(2, 64 * kMiB, [&] {
    Checkpoint checkpoint(shared("loop"), "a loop");
    checkpoint.set("long", integer_of(a));
    checkpoint.set("short", 7);
    EXPECT_FALSE(checkpoint.save_if_due());
    checkpoint.save();
  });
  for (const int ranks : {2, 5, 1}) {
    on_engine(ranks, 64 * kMiB, [&] {
      const Checkpoint checkpoint(shared("loop"), "a loop");
      EXPECT_TRUE(checkpoint.resumed());
      EXPECT_TRUE(equals(checkpoint.get("long").value_or(0) * 3, a * 3));
      EXPECT_EQ(checkpoint.get("short"), 7);
    });
  }
}

}  // namespace
}  // namespace teralimb::cluster
