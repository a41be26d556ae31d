#pragma once

#include "src/natural/magnitude.hpp"

// Steps that only a simulation takes, in place of those that depend on a number's limbs or are too
// many to follow.

namespace teralimb::natural {

/// A number that has just been computed, by steps whose cost is counted elsewhere.
Magnitude placeholder(Context& context, Word limbs);
/// One that stays in the user's file.
Magnitude placeholder_file(Context& context, Word limbs);

/// What the top limb of one of so many bits reads as.
inline Word placeholder_top_limb(Word bits) {
  return Word{0xaaaa'aaaa'aaaa'aaaa} >> (0 - bits) % 64;
}

/// All the chunks of a pass that streams through RAM. `out` has its place.
void simulate_stream(Context& context, const std::vector<Slice>& in, const Slice& out = {});
/// A step that takes so much of the processor's memory for a while, or else all that it can.
void simulate_workspace(Context& context, Word limbs);

/// The product of a tree with a root of so many limbs, and so many products of its halves for each
/// node.
Magnitude simulate_tree(Context& context, Word limbs, double products = 1);

}  // namespace teralimb::natural
