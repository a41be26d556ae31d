#include "tests/support/numbers.hpp"

#include <gmp.h>

#include <algorithm>

namespace teralimb::test {
namespace {

mp_size_t size_of(const Number& number) { return static_cast<mp_size_t>(number.size()); }

/// An `a` whose product with `b` is just above a power of two: 1, a long run of zeros, then less
/// than `b`. The carry out of the low end has to ripple through the whole run.
Number rounding_up_factor(const Number& b, std::uint64_t limbs) {
  Number power(limbs + b.size() - 1, 0);
  power.back() = 1;
  Number quotient(limbs);
  Number remainder(b.size());
  mpn_tdiv_qr(quotient.data(), remainder.data(), 0, power.data(), size_of(power), b.data(),
              size_of(b));
  mpn_add_1(quotient.data(), quotient.data(), size_of(quotient), 1);
  return quotient;
}

}  // namespace

Number random_limbs(std::uint64_t limbs, std::mt19937_64& random) {
  Number number(limbs);
  for (std::uint64_t& limb : number) limb = random();
  return number;
}

Number long_runs(std::uint64_t limbs, std::mt19937_64& random) {
  Number number(limbs, 0);
  bool ones = true;
  for (std::uint64_t at = 0; at < limbs; ones = !ones) {
    const std::uint64_t run =
        std::min(limbs - at, 1 + random() % (1 + (limbs >> (1 + random() % 8))));
    std::fill_n(number.data() + at, run, ones ? ~std::uint64_t{0} : 0);
    at += run;
    number[at - 1] ^= ~std::uint64_t{0} << (random() % 64);
  }
  return number;
}

Number all_ones(std::uint64_t limbs) {
  Number number(limbs, ~std::uint64_t{0});
  return number;
}

Number reference_product(const Number& a, const Number& b) {
  if (a.size() < b.size()) return reference_product(b, a);
  Number product(a.size() + b.size(), 0);
  if (!b.empty()) mpn_mul(product.data(), a.data(), size_of(a), b.data(), size_of(b));
  return product;
}

testing::AssertionResult same_limbs(const Number& actual, const Number& expected) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " limbs, not " << expected.size();
  }
  const auto [wrong, right] = std::mismatch(actual.begin(), actual.end(), expected.begin());
  if (wrong == actual.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "limb " << wrong - actual.begin() << " of " << actual.size()
                                     << " is " << *wrong << ", not " << *right;
}

std::vector<Factors> hard_factors(unsigned log_limbs) {
  std::mt19937_64 random(log_limbs);
  const std::uint64_t n = std::uint64_t{1} << log_limbs;
  const auto any = [&](std::uint64_t limbs) { return random_limbs(limbs, random); };
  const Number short_one = any(3);
  const Number long_one = any(n);
  return {{"zero", any(n), Number(n, 0)},
          {"one limb each", any(1), any(1)},
          {"by one limb", any(n), any(1)},
          {"2^k - 1 limbs", any(n - 1), any(n - 1)},
          {"2^k limbs", any(n), any(n)},
          {"2^k + 1 limbs", any(n + 1), any(n + 1)},
          {"a square", any(n + 1), {}},
          {"unbalanced", any(n), any(n / 3)},
          {"very unbalanced", any(n), any(n / 50 + 2)},
          {"long runs", long_runs(n, random), long_runs(n - 7, random)},
          {"all ones", all_ones(n), all_ones(n)},
          {"all ones squared", all_ones(n), {}},
          {"a ripple through every row", rounding_up_factor(short_one, n), short_one},
          {"a ripple through the upper half", rounding_up_factor(long_one, n), long_one}};
}

}  // namespace teralimb::test
