#pragma once

#include <optional>

#include "src/integer/workbench.hpp"
#include "src/plan/length.hpp"

// Products by transforms that lie whole in the processor's memory.

namespace teralimb::integer {

/// A transform's length and coefficients. One of a whole power of two points can wrap around, and
/// then multiplies modulo 2^(64 * limbs()) - 1.
struct Shape {
  plan::Length length;
  unsigned bits = 64;

  [[nodiscard]] Word points() const { return length.points(); }
  [[nodiscard]] Word limbs() const { return points() / 64 * bits; }

  /// The shortest that holds `limbs` limbs, where the shorter operand has `shorter_limbs`.
  static std::optional<Shape> holding(Word limbs, Word shorter_limbs);
  /// Of 2^log points.
  static Shape wrapping(unsigned log, Word shorter_limbs);
};

/// A second operand. One that is `reused` keeps its transform for the next product of the same
/// shape, while memory is to spare.
struct Factor {
  Factor(Slice slice, bool is_reused = false)  // NOLINT(google-explicit-constructor)
      : value(std::move(slice)), reused(is_reused) {}

  Slice value;
  bool reused;

  struct Spectrum {
    Slice planes;
    Slice of;
    kernels::Matrix matrix;
  };
  mutable Spectrum spectrum;
  /// The value modulo a wrapping shape that is shorter than it.
  mutable Slice folded;
};

struct Convolution {
  Shape shape;
  Slice out;
  Slice a;
  /// Some of `factor`'s value, or that value folded.
  Slice b;
  const Factor& factor;
  Slice addend = {};
};

/// Within a step. `out` may have `kCarryLimbs` more than the shape, if it is a single item. False
/// if it does not fit the processor's memory.
bool convolve(Workbench& bench, const Convolution& job);

}  // namespace teralimb::integer
