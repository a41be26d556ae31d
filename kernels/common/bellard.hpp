#pragma once

#include <cstdint>

#include "kernels/common/bits.hpp"
#include "kernels/common/montgomery.hpp"

namespace teralimb::kernels {

/// What term n of Bellard's series adds to pi * 2^bit, modulo 1 and in units of 2^-128. The term is
/// (-1)^n / 2^(10n + 6) times seven fractions, each of which is truncated.
TERALIMB_INLINE Wide bellard_term(Word bit, Word n) {
  constexpr unsigned kFractions = 7;
  constexpr unsigned kLogNumerators[kFractions] = {5, 0, 8, 6, 2, 2, 0};
  constexpr bool kNegative[kFractions] = {true, true, false, true, true, true, false};
  const Word denominators[kFractions] = {4 * n + 1,  4 * n + 3,  10 * n + 1, 10 * n + 3,
                                         10 * n + 5, 10 * n + 7, 10 * n + 9};
  const auto scale = static_cast<std::int64_t>(bit + 128 - 6 - 10 * n);
  const std::int64_t common = scale < 0 ? 0 : scale;

  Montgomery rings[kFractions];
  Word powers[kFractions] = {};
  TERALIMB_UNROLL
  for (unsigned i = 0; i < kFractions; ++i) {
    rings[i] = Montgomery::of(denominators[i]);
    powers[i] = rings[i].one();
  }
  for (unsigned left = bit_length(common); left-- != 0;) {
    const auto doubling = static_cast<unsigned>(common >> left) & 1;
    TERALIMB_UNROLL
    for (unsigned i = 0; i < kFractions; ++i) {
      powers[i] = rings[i].multiply_add(powers[i], powers[i] << doubling);
    }
  }

  Wide sum = 0;
  TERALIMB_UNROLL
  for (unsigned i = 0; i < kFractions; ++i) {
    const Montgomery& ring = rings[i];
    const std::int64_t exponent = scale + kLogNumerators[i];
    if (exponent < 0) continue;
    const Word remainder = ring.multiply_add(powers[i], Word{1} << (exponent - common));
    // Without its remainder the division is exact, and so a product by the inverse.
    const Wide inverse = ring.inverse * (2 - Wide{ring.modulus} * ring.inverse);
    const Wide quotient = ((exponent < 128 ? Wide{1} << exponent : 0) - remainder) * inverse;
    sum += kNegative[i] ? -quotient : quotient;
  }
  return n % 2 == 0 ? sum : -sum;
}

}  // namespace teralimb::kernels
