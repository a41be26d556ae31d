#pragma once

#include "kernels/cuda/tile.hpp"

namespace teralimb::kernels::cuda {

/// The most levels in one pass. Nine leave a tile eight columns, which is 64 bytes.
inline constexpr unsigned kMaxColumnLevels = 9;

/// Column transforms in place, forward or inverse, of up to eight levels or, if `Tall`, of nine.
template <class Field, bool Inverse, bool Tall>
struct ColumnKernel {
  using Value = typename Field::Value;
  using Steps = Butterflies<Field>;
  static constexpr unsigned kBlocksPerMultiprocessor = 3;
  /// The positions of the second and of the last step.
  static constexpr unsigned kSecond = Tall ? 7 : 4;
  static constexpr unsigned kLast = Tall ? 3 : 4;
  /// One for each block of each step.
  static constexpr unsigned kHeaps = 1 + (kThreads >> kSecond) + (Tall ? kThreads >> kLast : 0);

  const Tables<Field>* tables;
  Rows rows;
  /// If it has data, more rows of the same shape.
  Planes twin;
  Window window;
  Ends<Field> ends;

  struct Shared {
    Exchange<Value> exchange;
    Heap<Value> heaps[kHeaps];
  };
  struct Registers {
    Value x[16];
  };

  [[nodiscard]] Word blocks() const {
    return rows.count * window.tiles * rows.planes.primes * (twin.data != nullptr ? 2 : 1);
  }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared& shared) const {
    unsigned operand = block.index();
    const unsigned tile = take(operand, window.tiles);
    const unsigned row = take(operand, static_cast<unsigned>(rows.count));
    const unsigned plane = take(operand, rows.planes.primes);
    Word* matrix = row * rows.length + (operand == 0 ? rows.planes.data + plane * rows.planes.stride
                                                     : twin.data + plane * twin.stride);
    const PrimeTables<Field>& table = tables->primes[rows.planes.first_prime + plane];
    const Field f = table.field;
    const int levels = static_cast<int>(kLogTile - window.log_width);
    const bool one_step = !Tall && levels <= 4;

    block.phase([&](unsigned thread, Registers& r) {
      if (Inverse && !one_step) {
        window.load<Field, kLast>(matrix, tile, thread, r.x);
      } else {
        window.load<Field, 8>(matrix, tile, thread, r.x);
      }
      fill_heaps(shared, f, Inverse ? table.inverse_roots : table.roots, block_of(rows, row),
                 thread, one_step);
      ends.enter(f, r.x);
    });

    const auto top = [&](Value* x) { step(f, x, shared.heaps[0], Tall ? 1 : levels); };
    const auto bottom = [&](unsigned thread, Value* x) {
      step(f, x, shared.heaps[(Tall ? 3 : 1) + (thread >> kLast)], levels - 4);
    };
    if (one_step) {
      block.last_phase([&](unsigned thread, Registers& r) {
        top(r.x);
        ends.template leave<Inverse>(f, r.x);
        window.store<Field, 8>(matrix, tile, thread, r.x);
      });
      return;
    }
    block.phase([&](unsigned thread, Registers& r) {
      if constexpr (Inverse) {
        bottom(thread, r.x);
      } else {
        top(r.x);
      }
      shared.exchange.template put<(Inverse ? kLast : 8)>(thread, r.x);
    });
    if constexpr (Tall) {
      block.phase([&](unsigned thread, Registers& r) {
        shared.exchange.template get<kSecond>(thread, r.x);
        step(f, r.x, shared.heaps[1 + (thread >> kSecond)], 4);
        shared.exchange.template put<kSecond>(thread, r.x);
      });
    }
    block.last_phase([&](unsigned thread, Registers& r) {
      shared.exchange.template get<(Inverse ? 8 : kLast)>(thread, r.x);
      if constexpr (Inverse) {
        top(r.x);
      } else {
        bottom(thread, r.x);
      }
      ends.template leave<Inverse>(f, r.x);
      window.store<Field, (Inverse ? 8 : kLast)>(matrix, tile, thread, r.x);
    });
  }

 private:
  static TERALIMB_INLINE void step(const Field& f, Value* x, const Heap<Value>& heap, int levels) {
    if constexpr (Inverse) {
      Steps::template inverse<16>(f, x, heap.w, Tall && levels > 1 ? 4 : levels);
    } else {
      Steps::template forward<16>(f, x, heap.w, Tall && levels > 1 ? 4 : levels);
    }
  }

  static TERALIMB_INLINE void fill_heaps(Shared& shared, const Field& f,
                                         const RootTable<Field>& roots, Word block, unsigned thread,
                                         bool one_step) {
    const unsigned node = thread % 16;
    if (node == 0) return;
    for (unsigned heap = thread / 16; heap < (one_step ? 1 : kHeaps); heap += kThreads / 16) {
      Word owner = block;
      if (Tall && heap >= 3) {
        owner = (block << (8 - kLast)) + heap - 3;
      } else if (heap >= 1) {
        owner = (block << (8 - kSecond)) + heap - 1;
      }
      shared.heaps[heap].w[node] = roots.at(f, descendant(owner, node));
    }
  }
};

}  // namespace teralimb::kernels::cuda
