#include "teralimb/integer.hpp"
#include "tests/integer/tiers.hpp"

namespace teralimb::test {
namespace {

using Divisors = TierTest;

void expect_gcd(const mpz_class& a, const mpz_class& b) {
  EXPECT_TRUE(equals(gcd(from_mpz(a), from_mpz(b)), gcd(a, b)))
      << mpz_size(a.get_mpz_t()) << " and " << mpz_size(b.get_mpz_t()) << " limbs";
}

TEST_P(Divisors, GreatestCommonOnesEqualGmps) {
  for (const std::uint64_t common_limbs : {1, 700, 2'049}) {
    for (const std::uint64_t limbs : {0, 2, 2'100, 3'500}) {
      const mpz_class common = positive(common_limbs);
      expect_gcd(common * number(limbs), common * number(limbs - below(limbs / 4 + 1)));
      expect_gcd(common * number(below(3)), common * number(limbs));
    }
  }
  const mpz_class common = dense(big());
  const mpz_class a = -dense(300) * common;
  const mpz_class b = dense(300) * common;
  expect_gcd(a, b);
  EXPECT_TRUE(equals(lcm(from_mpz(a), from_mpz(b)), lcm(a, b)));
  EXPECT_TRUE(equals(lcm(from_mpz(a), 0), 0));
  EXPECT_TRUE(equals(lcm(Integer(0), 0), 0));
}

TEST_P(Divisors, AreFoundWhateverTheQuotients) {
  // All quotients are 1.
  expect_gcd(::fibonacci(mpz_class(300'000)), ::fibonacci(mpz_class(299'999)));
  // They are powers of two of all sizes.
  expect_gcd((mpz_class(1) << 610 * 777) - 1, (mpz_class(1) << 377 * 777) - 1);
  const mpz_class x = dense(big());
  for (const mpz_class& y : std::vector<mpz_class>{x, x - 1, x + dense(2'500), 3 * x}) {
    expect_gcd(x, y);
  }
  // A few long ones among short ones.
  mpz_class a = dense(2'100);
  mpz_class b = 0;
  for (int i = 0; i < 400; ++i) {
    b += a * (below(40) == 0 ? positive(1 + below(700)) : mpz_class(1 + below(3)));
    swap(a, b);
  }
  expect_gcd(a, b);
}

INSTANTIATE_TEST_SUITE_P(Cpu, Divisors, testing::ValuesIn(cpu_budgets()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Gpu, Divisors, testing::ValuesIn(gpu_budgets()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace teralimb::test
