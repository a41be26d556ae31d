#pragma once

#include "kernels/common/vectors.hpp"
#include "kernels/cuda/tile.hpp"

namespace teralimb::kernels::cuda {

/// Bit reversal in place. An index is five high bits, a middle and five low bits, and a block
/// swaps the 32 x 32 words of one middle with those of its reverse, transposing both.
struct ReverseKernel {
  static constexpr unsigned kBlocksPerMultiprocessor = 6;
  static constexpr unsigned kMinLogLength = 10;

  Vectors vectors;
  unsigned log_length;

  struct Shared {
    Word squares[2][32][33];
  };
  using Registers = NoState;

  [[nodiscard]] Word blocks() const { return vectors.count << (log_length - kMinLogLength); }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared& shared) const {
    const unsigned middle_bits = log_length - kMinLogLength;
    const Word vector = Word{block.index()} >> middle_bits;
    const Word middles[2] = {block.index() - (vector << middle_bits),
                             reversed(block.index(), middle_bits)};
    if (middles[0] > middles[1]) return;
    const auto word = [&](unsigned side, unsigned high, unsigned low) -> Word& {
      return vectors.data[(((((vector << 5) + high) << middle_bits) + middles[side]) << 5) + low];
    };

    block.phase([&](unsigned thread, Registers&) {
      TERALIMB_UNROLL
      for (unsigned i = 0; i < 8; ++i) {
        const unsigned high = i % 4 * 8 + thread / 32;
        shared.squares[i / 4][high][thread % 32] = word(i / 4, high, thread % 32);
      }
    });
    block.last_phase([&](unsigned thread, Registers&) {
      TERALIMB_UNROLL
      for (unsigned i = 0; i < 8; ++i) {
        const unsigned high = i % 4 * 8 + thread / 32;
        word(i / 4, high, thread % 32) =
            shared.squares[1 - i / 4][reversed(thread % 32, 5)][reversed(high, 5)];
      }
    });
  }
};

}  // namespace teralimb::kernels::cuda
