#pragma once

#include <cstdint>
#include <vector>

#include "teralimb/integer.hpp"

namespace teralimb {

/// A hypergeometric series, whose term k is a(k) * p(first) ... p(k) / (q(first) ... q(k)).
struct Series {
  /// slope * k + offset, which must stay within 63 bits.
  struct Factor {
    std::int64_t slope = 0;
    std::int64_t offset = 0;
  };

  /// Up to 8 coefficients, constant first. Its terms must stay within 126 bits together.
  std::vector<std::int64_t> a = {1};
  /// Each is the product of up to 16 factors. No q(k) may be zero.
  std::vector<Factor> p = {};
  std::vector<Factor> q = {};
};

struct Fraction {
  Integer numerator;
  Integer denominator;
};

/// The exact sum of terms `first` to `end - 1`, by binary splitting on `current_engine()`. The
/// denominator is the product of the q(k).
Fraction sum_series(const Series& series, std::uint64_t first, std::uint64_t end);

}  // namespace teralimb
