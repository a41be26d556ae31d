#pragma once

#include <cstdint>

#include "kernels/common/limb_shapes.hpp"
#include "kernels/cuda/block_carries.hpp"
#include "kernels/cuda/reduce_kernel.hpp"

// A sum with signs, as a scan of one-bit carries. Each column gets 8 * (2^64 - 1) more and the
// first carry 8 more, which changes nothing modulo the result's size and leaves nothing negative. A
// column keeps its low limb and hands the rest to the next.
//
// `SumKernel` writes every limb that it can without the carry into its tile, and `SumRippleKernel`
// the others. So a limb is written once, however far a carry ripples.

namespace teralimb::kernels::cuda {

/// A tile is several whole items, or a part of one.
struct SumTiles {
  static constexpr unsigned kRunLimbs = 8;
  static constexpr unsigned kSlots = kRunLimbs * kThreads;
  /// A later tile of an item starts with the last columns of the one before, for what they hand on.
  /// A whole cache line of them keeps the tiles aligned.
  static constexpr unsigned kOverlap = 16;
  static constexpr unsigned kStep = kSlots - kOverlap;

  /// What `SumKernel` leaves about a part of an item.
  struct Record {
    Carry carry;
    /// The runs after the overlap that are all ones but for the carry, and are not yet written.
    std::uint8_t open_runs;
  };

  Target out;
  SmallDivisor item_slots;
  unsigned tile_items;
  unsigned item_tiles;
  Record* records;

  /// `out.limbs` is not 0.
  static SumTiles of(const Target& out, Word* workspace) {
    const Word slots = out.limbs < kSlots ? out.limbs : kSlots;
    const Word tiles = out.limbs <= kSlots ? 1 : ceil_div(out.limbs - kOverlap, kStep);
    return {out, SmallDivisor(slots), static_cast<unsigned>(kSlots / slots),
            static_cast<unsigned>(tiles), reinterpret_cast<Record*>(workspace)};
  }

  [[nodiscard]] Word count() const { return ceil_div(out.items, tile_items) * item_tiles; }

  struct Origin {
    Word item;
    Word limb;
  };
  [[nodiscard]] TERALIMB_INLINE Origin origin(unsigned tile) const {
    const unsigned part = take(tile, item_tiles);
    return {Word{tile} * tile_items, Word{part} * kStep};
  }
};

struct SumKernel {
  static constexpr unsigned kBlocksPerMultiprocessor = 3;
  static constexpr unsigned kRunLimbs = SumTiles::kRunLimbs;
  static constexpr unsigned kSlots = SumTiles::kSlots;
  static constexpr unsigned kBias = 8;
  /// Marks an item's first limb among `Shared::pending`.
  static constexpr unsigned kStarts = 0x80;

  Sum sum;
  SumTiles tiles;

  struct Shared {
    LimbTile<kRunLimbs> limbs;
    alignas(kRunLimbs) std::uint8_t pending[kSlots + 1];
  };
  using Registers = NoState;

  [[nodiscard]] Word blocks() const { return tiles.count(); }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared& shared) const {
    const Target& out = sum.out;
    const SumTiles::Origin origin = tiles.origin(block.index());
    const unsigned item_limbs = clamp_to(out.limbs - origin.limb, kSlots);
    const unsigned slots = clamp_to(out.items - origin.item, tiles.tile_items) * item_limbs;
    const unsigned idle_threads = origin.limb == 0 ? 0 : SumTiles::kOverlap / kRunLimbs;

    block.phase([&](unsigned thread, Registers&) {
      Column columns[kRunLimbs] = {};
      TERALIMB_UNROLL
      for (unsigned i = 0; i < kRunLimbs; ++i) {
        const unsigned slot = i * kThreads + thread;
        const SmallDivisor::Result place = tiles.item_slots.divide(slot);
        columns[i] = {Word{0} - kBias, kBias - 1, place.quotient,
                      slot < slots ? place.remainder : kNowhere};
      }
      for (unsigned term = 0; term < sum.count; ++term) add(sum.terms[term], origin, columns);
      const unsigned first_pending = kStarts | (kBias + sum.carry);
      TERALIMB_UNROLL
      for (unsigned i = 0; i < kRunLimbs; ++i) {
        const unsigned slot = i * kThreads + thread;
        shared.limbs[slot] = columns[i].low;
        shared.pending[slot + 1] =
            columns[i].limb + 1 == item_limbs ? first_pending : columns[i].high;
      }
      if (thread == 0) shared.pending[0] = first_pending;
    });
    shared.limbs.settle(block, idle_threads, [&](unsigned thread, unsigned i) {
      const unsigned pending = shared.pending[thread * kRunLimbs + i];
      return Pending{pending % kStarts, pending >= kStarts};
    });
    block.last_phase([&](unsigned thread, Registers&) {
      const unsigned open_threads = shared.limbs.scan.open_threads();
      Word* to = out.data + origin.item * out.stride + origin.limb;
      TERALIMB_UNROLL
      for (unsigned i = 0; i < kRunLimbs; ++i) {
        const unsigned slot = i * kThreads + thread;
        const SmallDivisor::Result place = tiles.item_slots.divide(slot);
        if (slot >= open_threads * kRunLimbs && slot < slots) {
          to[place.quotient * out.stride + place.remainder] = shared.limbs[slot];
        }
      }
      if (thread == 0 && tiles.item_tiles > 1) {
        tiles.records[block.index()] = {shared.limbs.scan.entering(kThreads),
                                        static_cast<std::uint8_t>(open_threads - idle_threads)};
      }
    });
  }

 private:
  /// A limb past those that any tile reads.
  static constexpr unsigned kNowhere = 2 * kSlots;

  struct Column {
    Word low;
    unsigned high;
    /// From the tile's origin.
    unsigned item;
    unsigned limb;
  };

  static TERALIMB_INLINE void add(const Term& term, const SumTiles::Origin& origin,
                                  Column* columns) {
    const std::int64_t first = (term.first_bit >> 6) + static_cast<std::int64_t>(origin.limb);
    const unsigned begin = clamp_to(-first, kSlots + 1);
    const unsigned end = clamp_to(static_cast<std::int64_t>(term.in.limbs) - first, kSlots + 1);
    if (begin >= end) return;
    const Word* from = term.in.data + (origin.item * term.in.stride + first + begin);
    const auto load = [&](const Column& column, unsigned above) {
      const unsigned at = column.limb + above - begin;
      return at < end - begin ? from[column.item * term.in.stride + at] : 0;
    };

    Word limbs[kRunLimbs] = {};
    TERALIMB_UNROLL
    for (unsigned i = 0; i < kRunLimbs; ++i) limbs[i] = load(columns[i], 0);
    if (const auto shift = static_cast<unsigned>(term.first_bit & 63); shift != 0) {
      TERALIMB_UNROLL
      for (unsigned i = 0; i < kRunLimbs; ++i)
        limbs[i] = funnel(limbs[i], load(columns[i], 1), shift);
    }
    TERALIMB_UNROLL
    for (unsigned i = 0; i < kRunLimbs; ++i) {
      const Wide column = Wide{columns[i].high} << 64 | columns[i].low;
      const Wide total = term.negative ? column - limbs[i] : column + limbs[i];
      columns[i].low = static_cast<Word>(total);
      columns[i].high = static_cast<unsigned>(total >> 64);
    }
  }
};

/// A block finds the carry into each of up to `kThreads` tiles, and finishes them.
struct SumRippleKernel {
  static constexpr unsigned kBlocksPerMultiprocessor = 6;
  /// Each block may read the records of all the tiles before its own, so there are few blocks.
  static constexpr Word kEnoughBlocks = 768;

  SumTiles tiles;
  unsigned tile_count;
  unsigned block_tiles;

  static SumRippleKernel of(const SumTiles& tiles) {
    return {tiles, static_cast<unsigned>(tiles.count()),
            clamp_to(ceil_div(tiles.count(), kEnoughBlocks), kThreads)};
  }

  struct Shared {
    Reduction<unsigned> latest_stop;
    CarryScan scan;
    struct Fill {
      Word* limbs;
      unsigned count;
      bool carried;
    } fills[kThreads];
  };
  using Registers = NoState;

  [[nodiscard]] Word blocks() const { return ceil_div(tile_count, block_tiles); }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared& shared) const {
    const unsigned first = block.index() * block_tiles;
    const unsigned count = clamp_to(tile_count - first, block_tiles);
    shared.latest_stop.gather(
        block,
        [&](unsigned thread) {
          shared.scan.set(thread,
                          thread < count ? tiles.records[first + thread].carry : Carry::kill);
          return latest_stop(first, thread);
        },
        [](unsigned a, unsigned b) { return a < b ? b : a; });
    block.phase([&](unsigned thread, Registers&) {
      if (thread >= count) return;
      const Carry entering = shared.scan.entering(thread);
      const bool carried = entering == Carry::propagate ? shared.latest_stop.result() % 2 != 0
                                                        : entering == Carry::generate;
      const SumTiles::Origin origin = tiles.origin(first + thread);
      Word* limbs = tiles.out.data + origin.item * tiles.out.stride + origin.limb;
      const unsigned open = tiles.records[first + thread].open_runs * SumTiles::kRunLimbs;
      shared.fills[thread] = {limbs + SumTiles::kOverlap, open, carried};
      if (!carried || origin.limb == 0) return;
      // It stops within one run.
      const unsigned end = clamp_to(tiles.out.limbs - origin.limb, SumTiles::kSlots);
      for (unsigned i = SumTiles::kOverlap + open; i < end && ++limbs[i] == 0;) ++i;
    });
    block.last_phase([&](unsigned thread, Registers&) {
      for (unsigned tile = 0; tile < count; ++tile) {
        const Shared::Fill fill = shared.fills[tile];
        for (unsigned i = thread; i < fill.count; i += kThreads) {
          fill.limbs[i] = fill.carried ? 0 : ~Word{0};
        }
      }
    });
  }

 private:
  /// Of this thread's share of the tiles before `end`, the last that does not propagate: twice its
  /// index, and 1 more if it generates. An item's first tile is such a one.
  [[nodiscard]] TERALIMB_INLINE unsigned latest_stop(unsigned end, unsigned thread) const {
    constexpr unsigned kDepth = 4;
    unsigned found = 0;
    for (unsigned back = thread; back < end && found == 0; back += kDepth * kThreads) {
      TERALIMB_UNROLL
      for (unsigned i = 0; i < kDepth; ++i) {
        const unsigned skipped = back + i * kThreads;
        const unsigned tile = skipped < end ? end - 1 - skipped : 0;
        const Carry carry = tiles.records[tile].carry;
        const unsigned mark = 2 * tile + (carry == Carry::generate ? 1 : 0);
        found = carry != Carry::propagate && mark > found ? mark : found;
      }
    }
    return found;
  }
};

}  // namespace teralimb::kernels::cuda
