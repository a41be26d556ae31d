#pragma once

#include "src/natural/scans.hpp"
#include "src/natural/transforms.hpp"

// Products of slices, of any size and in any tier. Those in the processor's memory are not checked
// here: the operation that they serve is, from end to end.

namespace teralimb::natural {

struct Extras {
  /// It may be the output itself.
  Slice addend = {};
  /// The result may be too large by up to 2^(64 * loose_limbs), which lets its top wrap around.
  Word loose_limbs = 0;
};

inline Cost multiply_cost(Word a_limbs, Word b_limbs) {
  return {(a_limbs + b_limbs) / 2 + 1, 1, 2};
}

/// For each item, a * b + addend modulo the size of `out`.
void multiply(Context& context, const Slice& out, const Slice& a, const Factor& b,
              const Extras& extras = {});
Slice multiply(Context& context, const Slice& a, const Factor& b);

/// How a product is cut. Checkpoints keep the parts of one that is too long for a transform, since
/// each takes days.
enum class Parts {
  halves,          ///< of the longer operand
  kept_halves,     ///< the same
  kept_karatsuba,  ///< three products of halves of both operands
};
void multiply_in_parts(Context& context, const Slice& out, const Slice& longer,
                       const Slice& shorter, Parts parts);

/// Numbers whose low `zero_limbs` are known to be zero, and need take no part in a product.
struct Scaled {
  Slice value;
  Word zero_limbs = 0;

  [[nodiscard]] Slice significant() const { return value.above(zero_limbs); }
};
void multiply_scaled(Context& context, const Slice& out, const Scaled& a, const Scaled& b);

/// a * b + c * d, which fits `out`, by one inverse transform if that is quicker. The first product
/// is best the longer.
void sum_products(Context& context, const Slice& out, const Slice& a, const Scaled& b,
                  const Slice& c, const Scaled& d);

/// Of the shortest wrapping shape that has as many points as these limbs.
unsigned log_to_hold(const Context& context, Word limbs);

/// c - a * b, which the caller knows to be no less than 0 and to fit `out`. The high limbs that
/// cancel are not computed. `c` is shifted left by whole limbs, if at all.
void residual(Context& context, const Slice& out, const Term& c, const Slice& a, const Factor& b);
/// The same by a wrapping shape that suits those sizes. False if that does not fit memory.
bool wrapped_residual(Context& context, const Shape& shape, const Slice& out, const Term& c,
                      const Slice& a, const Factor& b);

}  // namespace teralimb::natural
