#pragma once

#include <cstdint>

#include "kernels/cuda/merge_kernel.hpp"
#include "kernels/cuda/tile.hpp"

// Carries as a segmented scan. Once a run of digits has had its left neighbour's spill added, it
// kills, generates or propagates one bit. `TileCarryKernel` finds what comes out of each tile,
// `CarryScanKernel` joins the tiles of long segments into groups, and `CarryKernel` then finishes
// every tile at once. No block ever waits for another.

namespace teralimb::kernels::cuda {

enum class Carry : std::uint8_t { kill, generate, propagate };

/// What leaves entry `end - 1`: the latest that does not propagate, if any.
TERALIMB_INLINE Carry look_back(const Carry* carries, unsigned end) {
  while (end != 0 && carries[end - 1] == Carry::propagate) --end;
  return end == 0 ? Carry::propagate : carries[end - 1];
}

/// What `MergeKernel` leaves, cut into segments and those into tiles.
struct Digits {
  const Word* digits;
  const Spill* spills;
  const Word* carries_in;
  /// For each tile, what the tiles from the start of its group up to it give out.
  Carry* tile_carries;
  Word segments;
  Word segment_runs;
  unsigned segment_tiles;
  unsigned bits;

  [[nodiscard]] TERALIMB_INLINE Word tiles() const { return segments * segment_tiles; }
  [[nodiscard]] TERALIMB_INLINE unsigned group_tiles() const {
    return segment_tiles > kThreads ? kThreads : 1;
  }

  [[nodiscard]] TERALIMB_INLINE unsigned runs_in(unsigned tile) const {
    const Word left = segment_runs - Word{tile} * kThreads;
    return left < kThreads ? static_cast<unsigned>(left) : kThreads;
  }

  [[nodiscard]] TERALIMB_INLINE Wide spill_into(Word segment, Word run) const {
    if (run != 0) return spills[segment * segment_runs + run - 1].value();
    if (carries_in == nullptr) return 0;
    return Spill{carries_in[kCarryLimbs * segment], carries_in[kCarryLimbs * segment + 1]}.value();
  }

  /// Adds `carry` to a run's first digits, and hands each that may have changed to `keep`.
  template <unsigned Count = kRun, class Keep>
  TERALIMB_INLINE Carry add(const Word* run, Wide carry, const Keep& keep) const {
    bool all_ones = true;
    for (unsigned i = 0; i < Count && (carry != 0 || all_ones); ++i) {
      const Wide sum = static_cast<Wide>(static_cast<Word>(carry) & low_mask(bits)) + run[i];
      const Word digit = static_cast<Word>(sum) & low_mask(bits);
      carry = (carry >> bits) + (sum >> bits);
      all_ones = all_ones && digit == low_mask(bits);
      keep(i, digit);
    }
    return carry != 0 ? Carry::generate : all_ones ? Carry::propagate : Carry::kill;
  }
};

/// A warp for each tile. As a rule the tile's last run settles it, but Newton's iteration fills
/// whole tiles with ones.
struct TileCarryKernel {
  static constexpr unsigned kBlocksPerMultiprocessor = 4;
  static constexpr unsigned kLanes = 32;
  static constexpr unsigned kSpillDigits = 3;
  static constexpr unsigned kWarps = kThreads / kLanes;

  Digits in;

  struct Shared {
    Carry last[kWarps];
    Carry lanes[kWarps][kLanes];
  };
  using Registers = NoState;

  [[nodiscard]] Word blocks() const { return ceil_div(in.tiles(), kWarps); }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared& shared) const {
    const unsigned first = block.index() * kWarps;
    block.warp_phase([&](unsigned thread, Registers&) {
      const unsigned index = first + thread / kLanes;
      if (thread % kLanes != 0 || index >= in.tiles()) return;
      const unsigned runs = in.runs_in(index % in.segment_tiles);
      shared.last[thread / kLanes] = out_of(index, runs - 1, runs);
    });
    block.warp_phase([&](unsigned thread, Registers&) {
      const unsigned warp = thread / kLanes;
      if (first + warp >= in.tiles() || shared.last[warp] != Carry::propagate) return;
      const unsigned begin = thread % kLanes * (kThreads / kLanes);
      shared.lanes[warp][thread % kLanes] = out_of(first + warp, begin, begin + kThreads / kLanes);
    });
    block.last_phase([&](unsigned thread, Registers&) {
      const unsigned warp = thread / kLanes;
      if (thread % kLanes != 0 || first + warp >= in.tiles()) return;
      Carry carry = shared.last[warp];
      if (carry == Carry::propagate) carry = look_back(shared.lanes[warp], kLanes);
      const bool starts_segment = (first + warp) % in.segment_tiles == 0;
      in.tile_carries[first + warp] =
          starts_segment && carry == Carry::propagate ? Carry::kill : carry;
    });
  }

 private:
  /// What leaves those of runs `begin` to `end - 1` that a tile has.
  [[nodiscard]] TERALIMB_INLINE Carry out_of(unsigned index, unsigned begin, unsigned end) const {
    unsigned segment = index;
    const unsigned tile = take(segment, in.segment_tiles);
    Carry carry = Carry::propagate;
    if (end > in.runs_in(tile)) end = in.runs_in(tile);
    for (; end > begin && carry == Carry::propagate; --end) {
      const Word run = Word{tile} * kThreads + end - 1;
      const Word* digits = in.digits + (segment * in.segment_runs + run) * kRun;
      // A spill spans three digits, and the rest pass a carry on only if they are all ones. This
      // way no load waits for another.
      Word ones = low_mask(in.bits);
      TERALIMB_UNROLL
      for (unsigned i = kSpillDigits; i < kRun; ++i) ones &= digits[i];
      const Carry head =
          in.add<kSpillDigits>(digits, in.spill_into(segment, run), [](unsigned, Word) {});
      carry = ones == low_mask(in.bits) ? head : Carry::kill;
    }
    return carry;
  }
};

/// A thread for each tile, and a block for each group.
struct CarryScanKernel {
  static constexpr unsigned kBlocksPerMultiprocessor = 4;

  Digits in;

  struct Shared {
    Carry carries[kThreads];
  };
  using Registers = NoState;

  [[nodiscard]] Word blocks() const { return ceil_div(in.tiles(), kThreads); }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared& shared) const {
    const unsigned first = block.index() * kThreads;
    block.phase([&](unsigned thread, Registers&) {
      if (first + thread < in.tiles()) shared.carries[thread] = in.tile_carries[first + thread];
    });
    block.last_phase([&](unsigned thread, Registers&) {
      if (first + thread >= in.tiles()) return;
      in.tile_carries[first + thread] = look_back(shared.carries, thread + 1);
    });
  }
};

/// A block for each tile: adds the spills and the carries, and packs the digits into limbs.
struct CarryKernel {
  static constexpr unsigned kBlocksPerMultiprocessor = 6;

  Digits in;
  Word* out;
  Word limbs;
  Word stride;
  Word* carries_out;
  /// 2^32 / bits, rounded up.
  unsigned reciprocal;

  struct Shared {
    Exchange<Word> digits;
    /// Entry 0 is what enters the tile, and entry i + 1 is run i's own.
    Carry carries[kThreads + 1];
  };
  struct Registers {
    Wide spill;
  };

  [[nodiscard]] Word blocks() const { return in.tiles(); }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared& shared) const {
    unsigned segment = block.index();
    const unsigned tile = take(segment, in.segment_tiles);
    const unsigned runs = in.runs_in(tile);
    const Word first_run = Word{tile} * kThreads;
    const auto add = [&](unsigned thread, Wide carry) {
      Word* mine = &shared.digits[thread * kRun];
      return in.add(mine, carry, [&](unsigned i, Word digit) { mine[i] = digit; });
    };

    block.phase([&](unsigned thread, Registers& r) {
      const Word* from = in.digits + (segment * in.segment_runs + first_run) * kRun + thread;
      Word x[16];
      TERALIMB_UNROLL
      for (unsigned i = 0; i < 16; ++i) {
        x[i] = i * kThreads + thread < runs * kRun ? from[i * kThreads] : 0;
      }
      if (thread < runs) r.spill = in.spill_into(segment, first_run + thread);
      if (thread == 0) shared.carries[0] = tile == 0 ? Carry::kill : entering(block.index());
      shared.digits.put<8>(thread, x);
    });
    block.phase([&](unsigned thread, Registers& r) {
      if (thread < runs) shared.carries[thread + 1] = add(thread, r.spill);
    });
    block.phase([&](unsigned thread, Registers&) {
      if (thread >= runs) return;
      if (look_back(shared.carries, thread + 1) == Carry::generate) add(thread, 1);
      if (carries_out != nullptr && first_run + thread + 1 == in.segment_runs) {
        const bool one = look_back(shared.carries, thread + 2) == Carry::generate;
        const Spill carry = Spill::of(in.spill_into(segment, in.segment_runs) + (one ? 1 : 0));
        carries_out[kCarryLimbs * segment] = carry.low;
        carries_out[kCarryLimbs * segment + 1] = carry.high;
      }
    });
    block.last_phase([&](unsigned thread, Registers&) {
      const Word first_limb = Word{tile} * (kTile / 64) * in.bits;
      if (first_limb >= limbs) return;
      const unsigned whole = runs * kRun / 64 * in.bits;
      const unsigned count = limbs - first_limb < whole ? limbs - first_limb : whole;
      Word* to = out + segment * stride + first_limb;
      for (unsigned limb = thread; limb < count; limb += kThreads) {
        const auto digit = static_cast<unsigned>((Word{limb} * 64 * reciprocal) >> 32);
        const unsigned skipped = limb * 64 - digit * in.bits;
        const unsigned filled = in.bits - skipped;
        Word value = shared.digits[digit] >> skipped;
        if (filled < 64) value |= shared.digits[digit + 1] << filled;
        if (filled + in.bits < 64) value |= shared.digits[digit + 2] << (filled + in.bits);
        to[limb] = value;
      }
    });
  }

 private:
  /// A segment's first tile never propagates, so this stops within the segment.
  [[nodiscard]] TERALIMB_INLINE Carry entering(unsigned tile) const {
    unsigned last = tile - 1;
    while (in.tile_carries[last] == Carry::propagate) last = (last & ~(in.group_tiles() - 1)) - 1;
    return in.tile_carries[last];
  }
};

}  // namespace teralimb::kernels::cuda
