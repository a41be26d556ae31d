#pragma once

#include "kernels/common/primes.hpp"

namespace teralimb::kernels {

/// Montgomery's arithmetic modulo an odd number below 2^62.
struct Montgomery {
  Word modulus = 1;
  /// Of the modulus, modulo 2^64.
  Word inverse = 1;

  static TERALIMB_INLINE constexpr Montgomery of(Word modulus) {
    // Right in 5 bits, which each step doubles.
    Word inverse = (3 * modulus) ^ 2;
    for (unsigned step = 0; step < 4; ++step) inverse *= 2 - modulus * inverse;
    return {modulus, inverse};
  }

  /// 2^64, canonical.
  [[nodiscard]] TERALIMB_INLINE constexpr Word one() const { return (0 - modulus) % modulus; }

  /// (a * b + c) / 2^64, canonical. Needs a * b + c < 2^64 * modulus.
  [[nodiscard]] TERALIMB_INLINE constexpr Word multiply_add(Word a, Word b, Wide c = 0) const {
    const Wide sum = Wide{a} * b + c;
    const auto high = static_cast<Word>(sum >> 64);
    const auto excess = static_cast<Word>((Wide{static_cast<Word>(sum) * inverse} * modulus) >> 64);
    return high - excess + (high < excess ? modulus : 0);
  }

  [[nodiscard]] TERALIMB_INLINE constexpr Word add(Word a, Word b) const {
    return a + b - (a + b >= modulus ? modulus : 0);
  }
};

/// Horner's rule on any words. Its sums are 2^-64 of their values, until `value`.
struct Horner {
  Montgomery ring;
  /// Times 2^64.
  Word base = 0;

  static constexpr Horner of(Word base, Word modulus) {
    const Montgomery ring = Montgomery::of(modulus);
    return {ring, mul_mod(base, ring.one(), modulus)};
  }

  /// The rule for a power of the base.
  [[nodiscard]] TERALIMB_INLINE Horner raised_to(Word exponent) const {
    Word power = ring.one();
    for (Word square = base; exponent != 0; exponent >>= 1) {
      if ((exponent & 1) != 0) power = ring.multiply_add(power, square);
      square = ring.multiply_add(square, square);
    }
    return {ring, power};
  }

  [[nodiscard]] TERALIMB_INLINE Word append(Word sum, Word word) const {
    return ring.multiply_add(sum, base, word);
  }
  [[nodiscard]] Word value(Word sum) const { return mul_mod(sum, ring.one(), ring.modulus); }
};

}  // namespace teralimb::kernels
