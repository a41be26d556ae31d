#pragma once

#include <cstdint>

#include "kernels/common/limb_shapes.hpp"

// A leaf of a series, over a back end's own type of natural number. That type has:
//   Natural(word)
//   multiply(word)
//   add_product(other, wide, subtract), which keeps the magnitude and says if the sign changed
//   is_zero()
//   store(target, item, skipped_limbs)

namespace teralimb::kernels {

/// The bits of a mask that stands for `LeafSigns`.
enum LeafSign : unsigned { kNegativePOrQ = 1, kNegativeT = 2, kPositiveT = 4 };

constexpr LeafSigns leaf_signs(unsigned mask) {
  return {(mask & kNegativePOrQ) != 0, (mask & kNegativeT) != 0, (mask & kPositiveT) != 0};
}

/// The magnitude of the factors' product over a range of terms, as a product of few words.
class PackedFactors {
 public:
  TERALIMB_INLINE PackedFactors(const Factors& factors, Word begin, Word end)
      : factors_(factors), k_(factors.count == 0 ? end : begin), end_(end) {}

  [[nodiscard]] TERALIMB_INLINE bool done() const { return k_ == end_; }
  /// The sign of the factors taken so far.
  [[nodiscard]] TERALIMB_INLINE bool negative() const { return negative_; }

  TERALIMB_INLINE Word take() {
    Word packed = 1;
    while (!done()) {
      const Linear& factor = factors_.of[index_];
      const Word value = static_cast<Word>(factor.slope) * k_ + static_cast<Word>(factor.offset);
      const bool below_zero = (value >> 63) != 0;
      const Wide product = Wide{packed} * (below_zero ? 0 - value : value);
      if ((product >> 64) != 0) break;
      packed = static_cast<Word>(product);
      negative_ = negative_ != below_zero;
      if (++index_ == factors_.count) {
        index_ = 0;
        ++k_;
      }
    }
    return packed;
  }

 private:
  const Factors& factors_;
  Word k_;
  Word end_;
  unsigned index_ = 0;
  bool negative_ = false;
};

/// Multiplies by the factors of terms `begin` to `end - 1`, and says if they are negative.
template <class Natural>
TERALIMB_INLINE bool multiply_by_factors(Natural& number, const Factors& factors, Word begin,
                                         Word end) {
  PackedFactors packed(factors, begin, end);
  while (!packed.done()) number.multiply(packed.take());
  return packed.negative();
}

/// Stores a leaf's P, Q and T, and returns its mask of `LeafSign`.
template <class Natural>
TERALIMB_INLINE unsigned compute_leaf(const Leaves& leaves, Word leaf) {
  const Terms& terms = leaves.terms;
  const Word begin = leaves.start(leaf);
  const Word end = leaves.start(leaf + 1);

  Natural q(1);
  const bool negative_q = multiply_by_factors(q, terms.q, begin, end);
  unsigned signs = negative_q && !q.is_zero() ? kNegativePOrQ : 0U;
  q.store(leaves.q, leaf, leaves.zero_limbs);

  Natural p(1);
  Natural t(0);
  bool negative_p = false;
  bool negative_t = false;
  for (Word k = begin; k < end; ++k) {
    negative_p = negative_p != multiply_by_factors(p, terms.p, k, k + 1);
    negative_t = negative_t != multiply_by_factors(t, terms.q, k, k + 1);
    Wide a = 0;
    for (unsigned i = terms.coefficients; i-- != 0;) a = a * k + static_cast<Wide>(terms.a[i]);
    const bool negative_a = (a >> 127) != 0;
    const bool subtract = (negative_a != negative_p) != negative_t;
    negative_t = negative_t != t.add_product(p, negative_a ? -a : a, subtract);
  }
  p.store(leaves.p, leaf, 0);
  t.store(leaves.t, leaf, 0);
  if (negative_p && !p.is_zero()) signs |= kNegativePOrQ;
  if (!t.is_zero()) signs |= negative_t ? kNegativeT : kPositiveT;
  return signs;
}

}  // namespace teralimb::kernels
