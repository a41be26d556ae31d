#pragma once

#include "src/natural/magnitude.hpp"

// Between limbs and decimal words, which have 19 digits each and come most significant first.
// The words are not checked here.

namespace teralimb::natural {

/// Limbs that hold any number of so many words, and words that hold any number of so many bits.
Word limbs_for_words(Word words);
Word words_for_bits(Word bits);

/// A fraction that gives so many words has this many limbs.
inline Word fraction_limbs(Word words) { return limbs_for_words(words) + 1; }

/// Of `integer_to_words`, `words_to_integer` and `fraction_to_words`, with the number itself and a
/// check of the words.
inline Cost to_words_cost(Word limbs) { return {limbs, 10, 9}; }
inline Cost from_words_cost(Word limbs) { return {limbs, 6, 9}; }
inline Cost fraction_cost(Word limbs) { return {limbs, 6, 6}; }

// In the names of values, `source` is the residue of the number or of the words that are converted.

struct Decimals {
  Slice words;
  /// What their residue must be, with the digits before the point in front of them.
  Word residue = 0;
};

/// The first words after the point of a number from 1 up, which has `limbs_for_words(words)` and
/// `guard_limbs` limbs after its point and is within 2 of the true one. None if that leaves the
/// last digit in doubt.
std::optional<Decimals> fraction_to_words(Context& context, const Magnitude& x, Word words,
                                          Word guard_limbs);

/// The words of a batch of fractions, each at the middle of its last digit's range, that give
/// `kLeafWords << height` words each.
void fractions_to_words(Context& context, const Slice& fractions, unsigned height,
                        const Slice& words);

/// `x` is below 10^(19 * words).
Slice integer_to_words(Context& context, const Slice& x, Word words, Word source);
Slice words_to_integer(Context& context, const Slice& words, Word source);

/// The words up to a place, then fractions that give the runs of words after it, the last run
/// first. Its words are those runs' lengths.
inline job::Name leading_words_name(Word source, Word words) {
  return {"leading words", {source, words}};
}
/// The value of `count` words from word `first` on.
inline job::Name run_of_words_name(Word source, Word first, Word count) {
  return {"run of words", {source, first, count}};
}

}  // namespace teralimb::natural
