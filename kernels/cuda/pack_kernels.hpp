#pragma once

#include "kernels/common/coefficients.hpp"
#include "kernels/cuda/tile.hpp"

namespace teralimb::kernels::cuda {

/// Calls `item(i)` for each i below `count`.
template <class Item>
struct ForEachKernel {
  static constexpr unsigned kBlocksPerMultiprocessor = 4;
  static constexpr unsigned kPerThread = 4;

  Item item;
  Word count;

  using Shared = NoState;
  using Registers = NoState;

  [[nodiscard]] Word blocks() const { return ceil_div(count, kThreads * kPerThread); }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared&) const {
    block.last_phase([&](unsigned thread, Registers&) {
      for (unsigned round = 0; round < kPerThread; ++round) {
        const Word i = (Word{block.index()} * kPerThread + round) * kThreads + thread;
        if (i < count) item(i);
      }
    });
  }
};

/// One packed word.
template <class Field>
struct Pack {
  Field f;
  const Word* residues;
  Word* packed;

  TERALIMB_INLINE void operator()(Word word) const {
    const Word* from = residues + word * 64 / kResidueBits;
    const auto canonical = [&](unsigned i) {
      return Field::to_integer(f.canonical(Field::from_word(from[i])));
    };
    const auto skipped = static_cast<unsigned>(word * 64 % kResidueBits);
    const unsigned filled = kResidueBits - skipped;
    Word value = (canonical(0) >> skipped) | (canonical(1) << filled);
    if (filled + kResidueBits < 64) value |= canonical(2) << (filled + kResidueBits);
    packed[word] = value;
  }
};

/// One residue.
template <class Field>
struct Unpack {
  Field f;
  const Word* packed;
  Word words;
  Word* residues;

  TERALIMB_INLINE void operator()(Word i) const {
    const Word residue = extract_bits(packed, words, i * kResidueBits, kResidueBits);
    residues[i] = Field::to_word(f.from_coefficient(residue));
  }
};

}  // namespace teralimb::kernels::cuda
