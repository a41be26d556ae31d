#pragma once

#include "src/integer/workbench.hpp"

// Between limbs and decimal words, which have 19 digits each and come most significant first.
// Nothing here is checked.

namespace teralimb::integer {

/// Limbs that hold any number of so many words, and words that hold any number of so many bits.
Word limbs_for_words(Word words);
Word words_for_bits(Word bits);

/// A fraction that gives so many words has this many limbs.
inline Word fraction_limbs(Word words) { return limbs_for_words(words) + 1; }

/// The first words of a fraction. `rest` is the top limb of what those words leave, which is the
/// fractional part of the fraction times 10^(19 * words).
Slice fraction_to_words(Workbench& bench, const Slice& fraction, Word rest, Word words);

/// `x` is below 10^(19 * words).
Slice integer_to_words(Workbench& bench, const Slice& x, Word words);
Slice words_to_integer(Workbench& bench, const Slice& words);

}  // namespace teralimb::integer
