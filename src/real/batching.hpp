#pragma once

#include <algorithm>

#include "src/plan/machine.hpp"
#include "src/real/terms.hpp"

// The choices of binary splitting.

namespace teralimb::real {

/// A run this short is not worth a batch.
inline constexpr Word kFewLimbs = 200;
/// What a subtree takes while it is summed by levels, in sizes of its T.
inline constexpr Word kLevelsFootprint = 16;
/// The same if it drops common factors up to its top, in sizes of T with those.
inline constexpr Word kThoroughFootprint = 8;
/// Each further cut of the precision saves half as much as the last.
inline constexpr unsigned kCuts = 3;

/// Whether later terms are summed to a quotient. A short division's many steps outweigh its saving.
inline bool is_divided(const plan::Machine& machine, Word room_limbs, Word bits) {
  return bits / 64 >= std::min<Word>(room_limbs / 16,
                                     machine.processor == plan::Processor::gpu ? 1 << 22 : 1 << 13);
}

/// How a series is cut into runs that go level by level.
struct Batching {
  Batching(const Terms& terms, const plan::Machine& machine, Word room_limbs) {
    // Longer runs drop more common factors, and shorter ones are checkpointed sooner.
    const Word limbs = Sizes(terms).t_limbs(terms.count);
    const Word prompt_limbs =
        machine.processor == plan::Processor::gpu ? Word{1} << 29 : Word{machine.threads} << 20;
    is_long = limbs > room_limbs;
    most_limbs = std::min(room_limbs / (is_long ? kThoroughFootprint : kLevelsFootprint),
                          std::max(prompt_limbs, limbs >> 12));
  }

  Word most_limbs;
  /// Whether the top levels of its tree are out of core.
  bool is_long;
};

}  // namespace teralimb::real
