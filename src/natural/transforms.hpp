#pragma once

#include <array>
#include <optional>

#include "src/natural/context.hpp"
#include "src/product/transformed.hpp"

// Products by transforms that lie whole in the processor's memory.

namespace teralimb::natural {

using product::Shape;

/// A second operand. One that is `reused` keeps its transform for the next product of the same
/// shape, while memory is to spare.
struct Factor {
  Factor(Slice slice, bool is_reused = false)  // NOLINT(google-explicit-constructor)
      : value(std::move(slice)), reused(is_reused) {}

  Slice value;
  bool reused;

  /// Where the transform of some of the value, or of that folded, is kept. Null unless `reused`.
  [[nodiscard]] product::Transformed* kept_for(const Slice& part) const;

  mutable product::Transformed transformed;
  mutable Slice transformed_part;
  /// The value modulo a wrapping shape that is shorter than it.
  mutable Slice folded;
};

/// Of the time that a sixteenth of a shape takes, the share that a CPU and a GPU save if it is not
/// convolved. A GPU spends most of its saving on the sums that follow.
inline constexpr std::array kCyclotomicSaving = {0.65, 0.12};

struct Convolution {
  Shape shape;
  Slice out;
  Slice a;
  /// Some of `factor`'s value, or that value folded.
  Slice b;
  const Factor& factor;
  Slice addend = {};
  /// If they have limbs, their product is added before the inverse transform.
  Slice c = {};
  Slice d = {};
};

/// `out` may have `kCarryLimbs` more than the shape, if it is a single item. False
/// if it does not fit the processor's memory.
bool convolve(Context& context, const Convolution& job);

}  // namespace teralimb::natural
