#pragma once

#include <cstdint>

#include "kernels/common/limb_shapes.hpp"

namespace teralimb::kernels {

/// The limbs of a leaf's fraction that count while `words` of its words remain. What lies below
/// them is less than 2^-64 of the last digit's unit.
TERALIMB_INLINE constexpr Word fraction_limbs(Word words) {
  return words < kLeafWords ? words + 1 : kLeafWords;
}
static_assert(kLeafWords * 63'117 + 64'000 <= kLeafWords * 64'000, "a word has 63.117 bits");

/// Writes a word's 19 digits.
TERALIMB_INLINE void spell_word(Word word, char* text) {
  const auto spell_part = [&](Word part, unsigned begin, unsigned end) {
    auto rest = static_cast<std::uint32_t>(part);
    TERALIMB_UNROLL
    for (unsigned i = end; i != begin; --i, rest /= 10) text[i - 1] = '0' + rest % 10;
  };
  constexpr Word kSixDigits = 1'000'000;
  spell_part(word / (kSixDigits * kSixDigits), 0, 7);
  spell_part(word / kSixDigits % kSixDigits, 7, 13);
  spell_part(word % kSixDigits, 13, 19);
}

}  // namespace teralimb::kernels
