#pragma once

#include <cstring>

#include "kernels/common/limb_shapes.hpp"

namespace teralimb::kernels {

/// The limbs of a leaf's fraction that count while `words` of its words remain. What lies below
/// them is less than 2^-64 of the last digit's unit.
TERALIMB_INLINE constexpr Word fraction_limbs(Word words) {
  return words < kLeafWords ? words + 1 : kLeafWords;
}
static_assert(kLeafWords * 63'117 + 64'000 <= kLeafWords * 64'000, "a word has 63.117 bits");

/// The eight characters of a number below 10^8, the first in the low byte. Each step halves every
/// group of digits at once.
TERALIMB_INLINE constexpr Word eight_digits(Word number) {
  const Word fours = number / 10'000 | (number % 10'000) << 32;
  const Word hundreds = (fours * 10'486 >> 20) & 0x0000'007f'0000'007f;
  const Word twos = hundreds | (fours - 100 * hundreds) << 16;
  const Word tens = (twos * 103 >> 10) & 0x000f'000f'000f'000f;
  return tens | (twos - 10 * tens) << 8 | 0x3030'3030'3030'3030;
}

/// Writes a word's 19 digits.
TERALIMB_INLINE void spell_word(Word word, char* text) {
  constexpr Word kUnit = 100'000'000;
  const Word high = eight_digits(word / (kUnit * kUnit)) >> 40;
  const Word middle = eight_digits(word / kUnit % kUnit);
  const Word low = eight_digits(word % kUnit);
  std::memcpy(text, &high, 3);
  std::memcpy(text + 3, &middle, 8);
  std::memcpy(text + 11, &low, 8);
}

/// Text as an array of words. A character that is no digit counts for its distance from '0', so a
/// change to any one character changes its word.
struct SpeltWords {
  const char* text;

  TERALIMB_INLINE Word operator[](Word index) const {
    Word word = 0;
    TERALIMB_UNROLL
    for (Word i = 0; i < kWordDigits; ++i) {
      word = word * 10 + static_cast<unsigned char>(text[index * kWordDigits + i]) - '0';
    }
    return word;
  }
};

}  // namespace teralimb::kernels
