#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace teralimb::test {

using Number = std::vector<std::uint64_t>;

Number random_limbs(std::uint64_t limbs, std::mt19937_64& random);
/// Long runs of ones and of zeros.
Number long_runs(std::uint64_t limbs, std::mt19937_64& random);
Number all_ones(std::uint64_t limbs);

/// GMP's, of `a.size() + b.size()` limbs.
Number reference_product(const Number& a, const Number& b);

/// Names the first limb that differs.
testing::AssertionResult same_limbs(const Number& actual, const Number& expected);

struct Factors {
  std::string name;
  Number a;
  /// Empty for the square of `a`.
  Number b;

  [[nodiscard]] const Number& second() const { return b.empty() ? a : b; }
};

/// The hard cases of a product, on operands of up to 2^log_limbs + 1 limbs. `a` is the longer.
std::vector<Factors> hard_factors(unsigned log_limbs);

}  // namespace teralimb::test
