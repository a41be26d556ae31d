#pragma once

#include "src/natural/transforms.hpp"

// Products of single slices that go to the planner, most of them because they do not fit the
// processor's memory.

namespace teralimb::natural {

/// From this ratio on, the CPU does better to cut the longer operand into blocks.
inline constexpr Word kLopsided = 16;

/// Every processor can take a shape of so many points in two passes.
inline constexpr Word kLeastWrappedPoints = 1 << 14;

/// Whether a product that takes `least_bytes` of scratch is cut into smaller ones. Past a point
/// those would save too little.
inline bool is_cut_for_scratch(Word least_bytes, Word spare_bytes, Word allowance_bytes) {
  return least_bytes > spare_bytes && least_bytes > allowance_bytes / 32;
}

/// Whether one transform holds a product. One that is longer is cut, since blocks are quadratic.
inline bool has_transform(Word a_limbs, Word b_limbs) {
  return Shape::holding(a_limbs + b_limbs, std::min(a_limbs, b_limbs)).has_value();
}

/// Whether such a product is cut by Karatsuba's method. Halves of the longer operand alone take no
/// more, unless they have to be cut again.
inline bool takes_three_parts(Word longer, Word shorter) {
  return shorter > longer / 8 * 5 && !has_transform(longer / 2, shorter);
}

/// What of a RAM budget a GPU's product gets: for its movers, and for its residues or else for the
/// operands that it would read from disk again.
Word ram_beside_gpu(Word ram_bytes, Word gpu_limbs, Word product_limbs, bool reads_disk);

/// Whether a product goes to the planner even if it fits the processor's memory.
bool is_planned(const Context& context, const Slice& a, const Slice& b);

/// `kept` is null or is where the transform of `b` may be kept. It counts its own work. False, with
/// nothing done, if it had better be cut for its length or for the scratch that the job allows
/// itself.
bool multiply_by_plan(Context& context, const Slice& out, const Slice& a, const Slice& b,
                      product::Transformed* kept);

/// Whether `wrap_by_plan` takes such a product: whether that is quicker than a plain one.
bool wraps_by_plan(const Context& context, const Shape& shape, const Slice& a, const Slice& b);
/// As `convolve` with a whole wrapping shape. False as above, or unless it `wraps_by_plan`.
bool wrap_by_plan(Context& context, const Shape& shape, const Slice& out, const Slice& a,
                  const Slice& b, product::Transformed* kept);

}  // namespace teralimb::natural
