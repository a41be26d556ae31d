#pragma once

#include "kernels/common/primes.hpp"

namespace teralimb::kernels {

/// Exact division from the low limb up (T. Jebelean, "An algorithm for exact division", 1993). Any
/// run of a quotient's limbs follows from the same run of the dividend, less the remainder of the
/// dividend from there up. So runs can be divided side by side.
class OddDivisor {
 public:
  explicit OddDivisor(Word value) : value_(value), inverse_(value) {
    for (int bits = 3; bits < 64; bits *= 2) inverse_ *= 2 - value * inverse_;
  }

  /// Modulo 2^64.
  [[nodiscard]] Word inverse() const { return inverse_; }

  /// The next limb of the quotient. `borrow` starts as the remainder.
  TERALIMB_INLINE Word step(Word limb, Word& borrow) const {
    const Word quotient = (limb - borrow) * inverse_;
    borrow = static_cast<Word>(Wide{quotient} * value_ >> 64) + (limb < borrow ? 1 : 0);
    return quotient;
  }

  /// The weight that makes `multiply` shift by so many limbs.
  [[nodiscard]] Word weight(Word limbs) const {
    return pow_mod((0 - value_) % value_, limbs + 1, value_);
  }
  // On residues. The product is Montgomery's.
  [[nodiscard]] TERALIMB_INLINE Word multiply(Word a, Word weight) const {
    const Wide product = Wide{a} * weight;
    Word borrow = 0;
    step(static_cast<Word>(product), borrow);
    return subtract(static_cast<Word>(product >> 64), borrow);
  }
  [[nodiscard]] TERALIMB_INLINE Word subtract(Word a, Word b) const {
    return a - b + (a < b ? value_ : 0);
  }
  [[nodiscard]] TERALIMB_INLINE Word add(Word a, Word b) const { return subtract(a, value_ - b); }

 private:
  Word value_;
  Word inverse_;
};

}  // namespace teralimb::kernels
