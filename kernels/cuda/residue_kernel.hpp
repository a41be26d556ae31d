#pragma once

#include "kernels/common/check_prime.hpp"
#include "kernels/cuda/tile.hpp"

namespace teralimb::kernels::cuda {

/// Numbers modulo `kCheckPrime`. A block takes one piece of one number, and the host joins them.
struct ResidueKernel {
  static constexpr unsigned kBlocksPerMultiprocessor = 6;
  static constexpr unsigned kMaxSets = 4;
  /// Loads in flight in each thread.
  static constexpr unsigned kDepth = 8;

  struct Set {
    Limbs numbers;
    /// Pieces in each number, and the index of the first among all the sets'.
    Word pieces;
    Word first_piece;
  };

  Set sets[kMaxSets];
  unsigned set_count;
  /// A multiple of `kThreads * kDepth`.
  Word piece_limbs;
  Word first_piece;
  Word piece_count;
  Word* out;

  struct Shared {
    Word lanes[kThreads];
    Word groups[16];
  };
  using Registers = NoState;

  [[nodiscard]] Word blocks() const { return piece_count; }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared& shared) const {
    const Word piece = first_piece + block.index();
    unsigned which = 0;
    while (which + 1 < set_count && sets[which + 1].first_piece <= piece) ++which;
    const Set& set = sets[which];
    auto item = static_cast<unsigned>(piece - set.first_piece);
    const Word start = take(item, static_cast<unsigned>(set.pieces)) * piece_limbs;
    const Word* limbs = set.numbers.data + item * set.numbers.stride + start;
    const Word left = set.numbers.limbs - start;
    const Word count = left < piece_limbs ? left : piece_limbs;

    block.warp_phase([&](unsigned thread, Registers&) {
      constexpr Word kWeight = limb_weight(kThreads);
      Word sum = 0;
      for (Word end = round_up(count, kThreads * kDepth); end != 0; end -= kThreads * kDepth) {
        Word x[kDepth];
        TERALIMB_UNROLL
        for (unsigned i = 0; i < kDepth; ++i) {
          const Word at = end - (i + 1) * kThreads + thread;
          x[i] = at < count ? limbs[at] : 0;
        }
        TERALIMB_UNROLL
        for (const Word limb : x) sum = check_multiply_add(sum, kWeight, limb);
      }
      shared.lanes[thread] = sum;
    });
    block.phase([&](unsigned thread, Registers&) {
      if (thread % 16 == 0) shared.groups[thread / 16] = horner<1>(shared.lanes + thread);
    });
    block.last_phase([&](unsigned thread, Registers&) {
      if (thread == 0) out[block.index()] = horner<16>(shared.groups);
    });
  }

 private:
  /// Joins sixteen residues that lie `Spacing` limbs apart.
  template <Word Spacing>
  static TERALIMB_INLINE Word horner(const Word* residues) {
    constexpr Word kWeight = limb_weight(Spacing);
    Word sum = 0;
    for (unsigned i = 16; i-- != 0;) sum = check_multiply_add(sum, kWeight, residues[i]);
    return sum;
  }
};

}  // namespace teralimb::kernels::cuda
