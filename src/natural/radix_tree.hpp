#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "src/natural/context.hpp"

// The shape and the powers of the trees that change the radix, which both directions share.

namespace teralimb::natural {

using kernels::Word;

inline Word words_at(unsigned level) { return kernels::kLeafWords << level; }
inline Word digits_at(unsigned level) { return words_at(level) * kernels::kWordDigits; }
/// The height of the lowest tree that has so many words.
inline unsigned height_for(Word words) {
  return std::bit_width(kernels::ceil_div(words, kernels::kLeafWords) - 1);
}

/// The longest run that an exact cut takes from a number of so many words. Two cuts of a quarter
/// of its tree take less than one of a half, with the split and the power that it needs.
inline Word longest_cut(Word words) { return words_at(std::max(height_for(words), 2U) - 2); }

/// Whether to take a tree level by level, which pads it to a whole one, or to cut it first.
bool goes_whole(const Context& context, Word words);
/// The most words that one of several ranks converts alone, between two checkpoints.
Word longest_own_run(const Context& context);

/// In a simulation of a tree of `all` words: whether a run would be one rank's own.
bool would_own_run(const Context& context, Word words, Word all);

Slice power_of_five(Context& context, Word exponent);

/// What the levels of a tree multiply by: 10^digits less its factor of 2^digits, which is a shift.
class Powers {
 public:
  explicit Powers(Context& context) : context_(context) {}

  Slice operator[](unsigned level);

 private:
  Context& context_;
  std::vector<Slice> known_;
};

}  // namespace teralimb::natural
