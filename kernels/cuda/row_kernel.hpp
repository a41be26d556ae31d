#pragma once

#include "kernels/cuda/tile.hpp"

namespace teralimb::kernels::cuda {

enum class RowJob { forward, inverse, convolve };

/// The last twelve levels of a transform if `Long`, else the last eight: a whole row of 4,096 in a
/// block, or one of 256 in each half-warp. A convolution takes both factors down to points,
/// multiplies them and comes back up without leaving the multiprocessor.
template <class Field, RowJob Job, bool Long>
struct RowKernel {
  using Value = typename Field::Value;
  using Steps = Butterflies<Field>;
  static constexpr bool kConvolve = Job == RowJob::convolve;
  static constexpr bool kDown = Job != RowJob::inverse;
  static constexpr bool kUp = Job != RowJob::forward;
  static constexpr unsigned kBlocksPerMultiprocessor = kConvolve ? 2 : 4;
  static constexpr unsigned kOuter = Long ? 8 : 4;

  const Tables<Field>* tables;
  /// Subdivided to rows of 256, whichever length is transformed.
  Rows units;
  Factor factor;
  Ends<Field> ends;

  struct Twiddles {
    Heap<Value> top;
    Heap<Value> middle[16];
    Value leaves[kThreads];
  };
  struct Shared {
    Exchange<Value> exchange;
    Twiddles forward;
    Twiddles inverse;
  };
  struct Registers {
    Value x[16];
    Value y[16];
  };

  [[nodiscard]] TERALIMB_INLINE unsigned tiles() const {
    return static_cast<unsigned>(ceil_div(units.count, 16));
  }
  [[nodiscard]] Word blocks() const { return Word{tiles()} * units.planes.primes; }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared& shared) const {
    unsigned plane = block.index();
    const Word first_unit = Word{take(plane, tiles())} * 16;
    const PrimeTables<Field>& table = tables->primes[units.planes.first_prime + plane];
    const Field f = table.field;
    Word* tile = units.planes.data + plane * units.planes.stride + first_unit * 256;
    const auto present = [&](unsigned thread) {
      return Long || first_unit + thread / 16 < units.count;
    };

    block.phase([&](unsigned thread, Registers& r) {
      const Word row = first_unit + thread / 16;
      const Word unit = block_of(units, row);
      load<(kDown ? kOuter : 4)>(tile, thread, present(thread), r.x);
      if constexpr (kConvolve) {
        const Word* other = factor.planes.data + plane * factor.planes.stride;
        if (fresh()) {
          load<kOuter>(other + first_unit * 256, thread, present(thread), r.y);
        } else {
          load<4>(square() ? tile : other + (factor.shared ? unit : row) * 256, thread % 16,
                  !square() && present(thread), r.y);
        }
      }
      if constexpr (kDown) fill(shared.forward, f, table.roots, unit, thread);
      if constexpr (kUp) fill(shared.inverse, f, table.inverse_roots, unit, thread);
      if constexpr (!kConvolve) ends.enter(f, r.x);
    });

    to_leaves<&Registers::x>(block, shared, f, kDown);
    if constexpr (kConvolve) {
      const auto hold = [&](unsigned thread, Registers& r) {
        shared.exchange.template get<0>(thread, r.x);
      };
      if (Long && fresh()) {
        block.phase(hold);
      } else {
        block.warp_phase(hold);
      }
      to_leaves<&Registers::y>(block, shared, f, fresh());
    }
    block.warp_phase([&](unsigned thread, Registers& r) {
      shared.exchange.template get<0>(thread, kConvolve ? r.y : r.x);
      leaves(shared, table, f, thread, r);
      shared.exchange.template put<0>(thread, r.x);
    });

    const auto middle = [&](unsigned thread, Registers& r) {
      shared.exchange.template get<4>(thread, r.x);
      if constexpr (kUp) Steps::template inverse<16>(f, r.x, shared.inverse.middle[thread / 16].w);
    };
    if constexpr (kUp && Long) {
      block.phase([&](unsigned thread, Registers& r) {
        middle(thread, r);
        shared.exchange.template put<4>(thread, r.x);
      });
    }
    block.last_phase([&](unsigned thread, Registers& r) {
      if constexpr (kUp && Long) {
        shared.exchange.template get<8>(thread, r.x);
        Steps::template inverse<16>(f, r.x, shared.inverse.top.w);
      } else {
        middle(thread, r);
      }
      if constexpr (!kConvolve) ends.template leave<kUp>(f, r.x);
      if (present(thread)) store<(kUp ? kOuter : 4)>(tile, thread, r.x);
    });
  }

 private:
  [[nodiscard]] TERALIMB_INLINE bool fresh() const { return factor.kind == Factor::Kind::fresh; }
  [[nodiscard]] TERALIMB_INLINE bool square() const { return factor.kind == Factor::Kind::square; }

  /// The last four levels and the pointwise product. Each thread has twiddles of its own here.
  TERALIMB_INLINE void leaves(Shared& shared, const PrimeTables<Field>& table, const Field& f,
                              unsigned thread, Registers& r) const {
    Value w[16];
    if constexpr (kDown) {
      Steps::template expand<16>(f, shared.forward.leaves[thread], table.first.heap + 8, w);
      Steps::template forward<16>(f, r.x, w);
    }
    if constexpr (kConvolve) {
      if (fresh()) Steps::template forward<16>(f, r.y, w);
      TERALIMB_UNROLL
      for (unsigned i = 0; i < 16; ++i) {
        r.x[i] = Steps::pointwise(f, r.x[i], square() ? r.x[i] : r.y[i]);
      }
    }
    if constexpr (kUp) {
      Steps::template expand<16>(f, shared.inverse.leaves[thread], table.first_inverse.heap + 8, w);
      Steps::template inverse<16>(f, r.x, w);
    }
  }

  template <unsigned Pos>
  static TERALIMB_INLINE void load(const Word* tile, unsigned thread, bool present, Value* x) {
    TERALIMB_UNROLL
    for (unsigned i = 0; i < 16; ++i) {
      x[i] = present ? Field::from_word((tile + element<Pos>(thread, 0))[i << Pos]) : 0;
    }
  }

  template <unsigned Pos>
  static TERALIMB_INLINE void store(Word* tile, unsigned thread, const Value* x) {
    Word* mine = tile + element<Pos>(thread, 0);
    TERALIMB_UNROLL
    for (unsigned i = 0; i < 16; ++i) mine[i << Pos] = Field::to_word(x[i]);
  }

  /// A heap has no entry 0, so the thread that would fill it does one of the top heap's.
  static TERALIMB_INLINE void fill(Twiddles& twiddles, const Field& f,
                                   const RootTable<Field>& roots, Word unit, unsigned thread) {
    const unsigned lane = thread % 16;
    const bool top = lane == 0;
    const unsigned node = top ? thread / 16 : lane;
    Heap<Value>& heap = top ? twiddles.top : twiddles.middle[thread / 16];
    heap.w[node] = roots.at(f, descendant(top ? unit / 16 : unit, node == 0 ? 1 : node));
    twiddles.leaves[thread] = roots.at(f, (unit * 16 + lane) * 8);
  }

  /// From registers into the exchange, through all but the last four levels if `transform`.
  template <auto Values, class Block>
  static TERALIMB_INLINE void to_leaves(Block& block, Shared& shared, const Field& f,
                                        bool transform) {
    if (!transform) {
      block.warp_phase([&](unsigned thread, Registers& r) {
        shared.exchange.template put<4>(thread, r.*Values);
      });
      return;
    }
    if constexpr (Long) {
      block.phase([&](unsigned thread, Registers& r) {
        Steps::template forward<16>(f, r.*Values, shared.forward.top.w);
        shared.exchange.template put<8>(thread, r.*Values);
      });
    }
    block.warp_phase([&](unsigned thread, Registers& r) {
      if constexpr (Long) shared.exchange.template get<4>(thread, r.*Values);
      Steps::template forward<16>(f, r.*Values, shared.forward.middle[thread / 16].w);
      shared.exchange.template put<4>(thread, r.*Values);
    });
  }
};

}  // namespace teralimb::kernels::cuda
