#include "teralimb/trees.hpp"

#include <algorithm>

#include "tests/integer/tiers.hpp"
#include "tests/support/errors.hpp"

namespace teralimb::test {
namespace {

using Mpzs = std::vector<mpz_class>;

std::vector<Integer> integers_of(const Mpzs& numbers) {
  std::vector<Integer> integers(numbers.size());
  std::ranges::transform(numbers, integers.begin(), [](const mpz_class& x) { return from_mpz(x); });
  return integers;
}

mpz_class gmp_product(std::span<const mpz_class> numbers) {
  if (numbers.size() < 2) return numbers.empty() ? 1 : numbers[0];
  const std::size_t half = numbers.size() / 2;
  return gmp_product(numbers.first(half)) * gmp_product(numbers.subspan(half));
}

void expect_remainders(const mpz_class& x, const Mpzs& moduli) {
  const std::vector<Integer> found = remainders(from_mpz(x), integers_of(moduli));
  ASSERT_EQ(found.size(), moduli.size());
  for (std::size_t i = 0; i < moduli.size(); ++i) {
    mpz_class expected;
    mpz_mod(expected.get_mpz_t(), x.get_mpz_t(), moduli[i].get_mpz_t());
    ASSERT_TRUE(equals(found[i], expected)) << "modulus " << i << " of " << moduli.size();
  }
}

void expect_gcds(const Mpzs& numbers) {
  const std::vector<Integer> found = batch_gcd(integers_of(numbers));
  ASSERT_EQ(found.size(), numbers.size());
  const mpz_class all = gmp_product(numbers);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const mpz_class& x = numbers[i];
    ASSERT_TRUE(equals(found[i], gcd(all % (x * x) / x, x)))
        << "number " << i << " of " << numbers.size();
  }
}

class Trees : public TierTest {
 protected:
  /// The limbs of a list whose tree overflows any budget that is not ample.
  static std::uint64_t many() { return GetParam().backend == Backend::cuda ? big() : 14'000; }

  Mpzs numbers(std::uint64_t count, std::uint64_t least_limbs, std::uint64_t most_limbs) {
    Mpzs all(count);
    for (mpz_class& x : all) x = number(least_limbs + below(most_limbs - least_limbs + 1));
    return all;
  }
};

TEST_P(Trees, RemaindersEqualGmpsForEveryShapeOfList) {
  for (const std::uint64_t count : {0, 1, 2, 7, 100}) {
    expect_remainders(number(2'100), numbers(count, 1, 1));
    expect_remainders(number(2'100), numbers(count, 32, 32));
    expect_remainders(number(5), numbers(count, 1, 9));
  }
  expect_remainders(number(2 * many()), numbers(8, 1, 3'000));
  expect_remainders(number(2'500), numbers(6, 2'000, 3'000));
}

TEST_P(Trees, RemaindersAreRightAtTheEndsOfTheirRange) {
  Mpzs moduli = numbers(many() / 700, 690, 700);
  moduli.insert(moduli.end(), {1, -1, 2, mpz_class(1) << 64, mpz_class(1) << 6'399, moduli[0]});
  const mpz_class all = gmp_product(moduli);
  const std::vector<Integer> least = remainders(from_mpz(abs(all)), integers_of(moduli));
  const std::vector<Integer> most = remainders(from_mpz(abs(all) - 1), integers_of(moduli));
  for (std::size_t i = 0; i < moduli.size(); ++i) {
    EXPECT_TRUE(equals(least.at(i), 0)) << i;
    EXPECT_TRUE(equals(most.at(i), abs(moduli[i]) - 1)) << i;
  }
}

TEST_P(Trees, BatchGcdsEqualGmpsForEveryShapeOfList) {
  for (const std::uint64_t count : {0, 1, 2, 3, 7, 64, 150}) {
    expect_gcds(numbers(count, 1, 1));
    expect_gcds(numbers(count, 1, 20));
    expect_gcds(Mpzs(count, 1));
    expect_gcds(Mpzs(count, 3));
    expect_gcds(Mpzs(count, to_mpz(all_ones(2))));
  }
  const mpz_class common = dense(2'100);
  Mpzs mixed = numbers(20, 1, 300);
  mixed.insert(mixed.begin() + 5, {common * dense(200), dense(many()), common * dense(190)});
  expect_gcds(mixed);
}

TEST_P(Trees, BatchGcdFindsPlantedFactorsAmongManyKeysAndNoOthers) {
  mpz_class prime = 1 << 30;
  const auto factor = [&] {
    mpz_nextprime(prime.get_mpz_t(), prime.get_mpz_t());
    return power(prime, 34);
  };
  Mpzs keys(many() / 32);
  for (mpz_class& key : keys) key = factor() * factor();
  Mpzs expected(keys.size(), 1);
  const mpz_class shared = factor();
  for (const std::size_t i : {std::size_t{0}, std::size_t{1}, keys.size() - 1}) {
    keys[i] = shared * factor();
    expected[i] = shared;
  }
  expected[50] = expected[400] = keys[400] = keys[50];
  EXPECT_TRUE(batch_gcd(integers_of(keys)) == integers_of(expected));
}

INSTANTIATE_TEST_SUITE_P(Cpu, Trees, testing::ValuesIn(cpu_budgets()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Gpu, Trees, testing::ValuesIn(gpu_budgets()),
                         testing::PrintToStringParamName());

TEST(TreesOfZero, ItIsNoModulusAndSharesEveryFactor) {
  using Values = std::vector<Integer>;
  EXPECT_THAT(
      [] {
        remainders(5, Values{3, 0});
      },
      fails_with(ErrorCode::invalid_argument, "division by zero"));
  EXPECT_EQ(batch_gcd(Values{-6, 0, 35}), (Values{6, 210, 35}));
  EXPECT_EQ(batch_gcd(Values{0, -6, 0}), (Values{0, 6, 0}));
  EXPECT_EQ(batch_gcd(Values{0}), Values{1});
}

}  // namespace
}  // namespace teralimb::test
