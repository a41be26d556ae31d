#pragma once

#include "src/natural/transforms.hpp"

// Quotients and roots by Newton's iteration. A divisor or a square has a top limb that is not zero.

namespace teralimb::natural {

struct WithRemainder {
  Slice value;
  Slice remainder;
};

Cost divide_cost(Word a_limbs, Word b_limbs);
Cost root_cost(Word root_limbs);

/// The value of `reciprocal_name`.
Slice reciprocal(Context& context, const Slice& d, Word precision);

/// A divisor with its reciprocal, for digits of `step` limbs. If it `is_reused`, both keep their
/// transforms.
class Divisor {
 public:
  Divisor(Context& context, const Slice& value, Word step, bool is_reused);

  [[nodiscard]] const Factor& value() const { return value_; }
  /// The quotient, or one less, in `step` + 1 limbs.
  [[nodiscard]] Slice digit(Context& context, const Slice& rest) const;

 private:
  Factor value_;
  Word step_;
  Factor inverse_;
};

/// Whether GMP on one thread does better than transforms would.
bool is_short_divisor(const Context& context, const Slice& a, const Slice& b);
/// Reads `a` once, from the top, and returns the remainder. `take` gets the quotient in parts,
/// each with the index of its first limb.
Slice divide_by_short(Context& context, const Slice& a, const Slice& b,
                      const std::function<void(Word, std::span<const Word>)>& take);

/// For `a` no shorter than `b`.
WithRemainder divide(Context& context, const Slice& a, const Slice& b);
/// The quotient, or one less.
Slice estimate_quotient(Context& context, const Slice& a, const Slice& b);

WithRemainder square_root(Context& context, const Slice& a);

/// The value of `rough_root_name`.
struct RoughRoot {
  Slice root;
  Slice remainder;
  Slice inverse = {};
};
/// From 1 / sqrt(a), which takes fewer products than a root by quarters, but longer ones. `a` has
/// over a thousand limbs.
RoughRoot root_by_inverse(Context& context, const Slice& a);

/// B^(d.limbs + precision) / d less at most 8, where B is 2^64, in `precision` + 1 limbs.
inline job::Name reciprocal_name(const Context& context, const Slice& d, Word precision) {
  return {"reciprocal", {context.name_of(d.top(precision + 2)), precision}};
}
/// A root that is less than 2 short, its remainder, and a reciprocal of it of any precision or
/// none.
inline job::Name rough_root_name(const Context& context, const Slice& a) {
  return {"rough root", {context.name_of(a)}};
}

}  // namespace teralimb::natural
