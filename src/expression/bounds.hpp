#pragma once

#include <cmath>
#include <optional>

#include "src/expression/program.hpp"
#include "teralimb/integer.hpp"

namespace teralimb::expression {

inline constexpr double kMaxShortBits = 4096;

/// What is known of a value before it is computed. By default, nothing.
struct Bounds {
  bool may_be_negative = true;
  bool may_be_zero = true;
  bool may_be_positive = true;
  /// Of the magnitude, unless that is zero. They may be off by a double's rounding.
  double least_log2 = 0;
  double most_log2 = HUGE_VAL;
  /// The value itself, if it is short.
  std::optional<Integer> value = {};

  [[nodiscard]] bool is_negative() const { return !may_be_zero && !may_be_positive; }
  [[nodiscard]] bool is_zero() const { return !may_be_negative && !may_be_positive; }
  [[nodiscard]] double least_bits() const { return may_be_zero ? 0 : least_log2; }
  [[nodiscard]] double most_bits() const { return most_log2 + 1; }
};

/// One end of the bounds: `least_bits` or `most_bits`.
using BitsOf = double (Bounds::*)() const;

Bounds bounds_of(const Integer& x);

/// Of a step's result, which it computes if that is short. Throws if the step is sure to fail for
/// its operands' signs. Operands that the step does not have are ignored.
Bounds bounds_of(const Step& step, const Operands<Bounds>& operands);

}  // namespace teralimb::expression
