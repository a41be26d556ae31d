#pragma once

#include <algorithm>

#include "kernels/common/limb_shapes.hpp"
#include "kernels/cuda/block_carries.hpp"
#include "kernels/cuda/product_sum.hpp"

namespace teralimb::kernels::cuda {

/// Schoolbook products, as many whole items to a block as it has threads for.
///
/// The operands are cut into pieces of `Width` limbs, and an item has a lane for each of the n
/// pieces of the longer, `a`. Lane i multiplies each piece j of `b` by piece (i - j) mod n of `a`.
/// That is diagonal i of the product and then diagonal i + n, so every lane has the same work.
template <unsigned Width>
struct ShortProductKernel {
  static constexpr unsigned kBlocksPerMultiprocessor = Width < 5 ? 3 : 2;
  using Tile = LimbTile<2 * Width>;
  static constexpr unsigned kDiagonalLimbs = ProductSum<Width>::kLimbs;

  Target out;
  Limbs a, b, addend;
  SmallDivisor lanes;
  /// `lanes` pieces of an operand, and twice as many of the product.
  SmallDivisor operand_slots;
  SmallDivisor product_slots;
  unsigned block_items;
  unsigned steps;

  /// `a` is the longer, and no longer than `out`.
  static ShortProductKernel of(const Target& out, const Limbs& a, const Limbs& b,
                               const Limbs& addend) {
    const Word for_out = std::min<Word>(ceil_div(out.limbs, 2 * Width), kThreads);
    const Word lanes = std::max(ceil_div(a.limbs, Width), for_out);
    return {out,
            a,
            b,
            addend,
            SmallDivisor(lanes),
            SmallDivisor(lanes * Width),
            SmallDivisor(lanes * 2 * Width),
            static_cast<unsigned>(kThreads / lanes),
            static_cast<unsigned>(ceil_div(b.limbs, Width))};
  }

  /// In proportion to the time it takes, or the largest word if `a` does not fit a block.
  [[nodiscard]] Word cost() const {
    if (block_items == 0) return ~Word{0};
    // In limb products: a step's loads and carries are worth about one row, and the phases around
    // the steps about six.
    return blocks() * Width * (steps * (Width + 1) + 6);
  }

  struct Shared {
    /// Padded against bank conflicts.
    Word a[kThreads][Width | 1];
    Word b[kThreads][Width | 1];
    Tile limbs;
    /// What is still to be added to each piece of `limbs`, and to the next tile.
    unsigned pending[2 * kThreads + 1];
  };
  struct Registers {
    Word diagonals[2][kDiagonalLimbs];
  };

  [[nodiscard]] Word blocks() const { return ceil_div(out.items, block_items); }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared& shared) const {
    const Word first_item = Word{block.index()} * block_items;
    const unsigned items = clamp_to(out.items - first_item, block_items);

    block.phase([&](unsigned thread, Registers&) {
      TERALIMB_UNROLL
      for (unsigned i = 0; i < Width; ++i) {
        const unsigned slot = i * kThreads + thread;
        const SmallDivisor::Result place = operand_slots.divide(slot);
        shared.a[slot / Width][slot % Width] = load(a, first_item, items, 0, place);
        shared.b[slot / Width][slot % Width] = load(b, first_item, items, 0, place);
      }
      load_addend(shared, thread, first_item, items, 0);
      if (thread == 0) shared.pending[0] = 0;
    });
    // Each piece of the product takes the low half of its own diagonal, and then the high half of
    // the one before.
    block.phase([&](unsigned thread, Registers& r) {
      const auto [item, lane] = lanes.divide(thread);
      if (item >= items) return;
      multiply(shared, thread, lane, r.diagonals[0], r.diagonals[1]);
      TERALIMB_UNROLL
      for (unsigned i = 0; i < 2; ++i) {
        add_half<0>(shared, (2 * item + i) * lanes.value() + lane, r.diagonals[i]);
      }
    });
    block.phase([&](unsigned thread, Registers& r) {
      const auto [item, lane] = lanes.divide(thread);
      if (item >= items) return;
      const unsigned end = 2 * (item + 1) * lanes.value();
      TERALIMB_UNROLL
      for (unsigned i = 0; i < 2; ++i) {
        const unsigned next = (2 * item + i) * lanes.value() + lane + 1;
        if (next == end) continue;
        add_half<Width>(shared, next, r.diagonals[i]);
        if (next + 1 < end || end == 2 * kThreads) {
          shared.pending[next + 1] = static_cast<unsigned>(r.diagonals[i][2 * Width]);
        }
      }
    });

    // A result that is longer than a tile has the block to itself, and goes on with the addend.
    for (Word first_limb = 0;; first_limb += Tile::kSlots) {
      shared.limbs.settle(block, 0, [&](unsigned thread, unsigned i) {
        return Pending{i % Width == 0 ? shared.pending[2 * thread + i / Width] : 0,
                       i == 0 && lanes.divide(thread).remainder == 0};
      });
      block.phase([&](unsigned thread, Registers&) {
        store(shared, thread, first_item, items, first_limb);
      });
      if (first_limb + Tile::kSlots >= out.limbs) break;
      block.phase([&](unsigned thread, Registers&) {
        load_addend(shared, thread, first_item, items, first_limb + Tile::kSlots);
        if (thread != 0) return;
        const bool carried = shared.limbs.scan.entering(kThreads) == Carry::generate;
        shared.pending[0] =
            (first_limb == 0 ? shared.pending[2 * kThreads] : 0) + (carried ? 1 : 0);
      });
    }
  }

 private:
  static TERALIMB_INLINE Word load(const Limbs& in, Word first_item, unsigned items,
                                   Word first_limb, const SmallDivisor::Result& place) {
    const unsigned limbs = clamp_to(in.limbs - first_limb, Tile::kSlots);
    if (place.quotient >= items || place.remainder >= limbs) return 0;
    return (in.data + first_item * in.stride +
            first_limb)[place.quotient * in.stride + place.remainder];
  }

  /// Clears what is pending too, but for the first piece's.
  TERALIMB_INLINE void load_addend(Shared& shared, unsigned thread, Word first_item, unsigned items,
                                   Word first_limb) const {
    if (thread != 0) shared.pending[2 * thread] = 0;
    shared.pending[2 * thread + 1] = 0;
    if (addend.limbs <= first_limb) {
      TERALIMB_UNROLL
      for (unsigned i = 0; i < 2 * Width; ++i) shared.limbs.runs[thread][i] = 0;
      return;
    }
    TERALIMB_UNROLL
    for (unsigned i = 0; i < 2 * Width; ++i) {
      const unsigned slot = i * kThreads + thread;
      shared.limbs[slot] = load(addend, first_item, items, first_limb, product_slots.divide(slot));
    }
  }

  TERALIMB_INLINE void store(Shared& shared, unsigned thread, Word first_item, unsigned items,
                             Word first_limb) const {
    const unsigned limbs = clamp_to(out.limbs - first_limb, Tile::kSlots);
    Word* to = out.data + first_item * out.stride + first_limb;
    for (unsigned slot = thread; slot < items * product_slots.value(); slot += kThreads) {
      const auto [item, limb] = product_slots.divide(slot);
      if (limb < limbs) to[item * out.stride + limb] = shared.limbs[slot];
    }
  }

  /// The sum runs on from the low diagonal into the high one, so that little is done where the
  /// lanes of a warp part ways.
  TERALIMB_INLINE void multiply(const Shared& shared, unsigned thread, unsigned lane, Word* low,
                                Word* high) const {
    ProductSum<Width> sum;
    const unsigned first_piece = thread - lane;
    unsigned piece = thread;
    unsigned other = first_piece;
    do {
      sum.add(shared.a[piece], shared.b[other]);
      if (other == thread) {
        sum.total(low);
        piece += lanes.value();
      }
      --piece;
    } while (++other < first_piece + steps);
    sum.total(high);
    Word borrow = 0;
    TERALIMB_UNROLL
    for (unsigned i = 0; i < kDiagonalLimbs; ++i) {
      if (lane >= steps) low[i] = high[i];
      const Wide difference = Wide{high[i]} - low[i] - borrow;
      high[i] = static_cast<Word>(difference);
      borrow = static_cast<Word>(difference >> 64) & 1;
    }
  }

  /// Adds a piece of the tile to a diagonal from limb `First`, and puts those limbs in its place.
  template <unsigned First>
  static TERALIMB_INLINE void add_half(Shared& shared, unsigned piece, Word* diagonal) {
    Word* limbs = shared.limbs.runs[piece / 2] + piece % 2 * Width;
    Wide sum = 0;
    TERALIMB_UNROLL
    for (unsigned i = 0; First + i < kDiagonalLimbs; ++i, sum >>= 64) {
      sum += Wide{diagonal[First + i]} + (i < Width ? limbs[i] : 0);
      (i < Width ? limbs[i] : diagonal[First + i]) = static_cast<Word>(sum);
    }
  }
};

}  // namespace teralimb::kernels::cuda
