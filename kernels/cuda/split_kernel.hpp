#pragma once

#include "kernels/common/coefficients.hpp"
#include "kernels/cuda/tile.hpp"

namespace teralimb::kernels::cuda {

/// Limbs to coefficients to residues, and a truncated column transform of up to 256 rows. A block
/// does one tile for one prime; its neighbours find the same limbs in the L2 cache.
template <class Field>
struct SplitKernel {
  using Value = typename Field::Value;
  static constexpr unsigned kBlocksPerMultiprocessor = 4;

  const Tables<Field>* tables;
  Limbs in;
  Planes out;
  Window window;
  Word item_words;
  unsigned bits;
  unsigned sixteenths;
  bool upper_half_is_zero;

  using Shared = Exchange<Value>;
  using Registers = NoState;

  [[nodiscard]] Word blocks() const { return in.items * window.tiles * out.primes; }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared& exchange) const {
    unsigned item = block.index();
    const unsigned plane = take(item, out.primes);
    const unsigned tile = take(item, window.tiles);
    const PrimeTables<Field>& table = tables->primes[out.first_prime + plane];
    const Field f = table.field;

    block.phase([&](unsigned thread, Registers&) {
      // A thread's coefficients are whole limbs apart, so they share one shift.
      const Word first_bit = (window.first_column(tile) + window.offset(thread)) * bits;
      const Word* first = in.data + item * in.stride + first_bit / 64;
      const auto room = static_cast<std::int64_t>(in.limbs - first_bit / 64);
      const auto step = static_cast<std::int64_t>(window.offset(kThreads) / 64 * bits);
      const auto shift = static_cast<unsigned>(first_bit % 64);
      const auto coefficient = [&](int i) {
        const Word low = i * step < room ? first[i * step] : 0;
        const Word high = i * step < room - 1 ? first[i * step + 1] : 0;
        return f.from_coefficient(((low >> shift) | (high << 1 << (63 - shift))) & low_mask(bits));
      };
      Value x[16];
      TERALIMB_UNROLL
      for (int i = 0; i < 8; ++i) x[i] = x[i + 8] = coefficient(i);
      if (!upper_half_is_zero) {
        TERALIMB_UNROLL
        for (int i = 8; i < 16; ++i) x[i] = coefficient(i);
      }
      Butterflies<Field>::forward_first(f, x, table.first.heap, upper_half_is_zero, sixteenths);
      exchange.template put<8>(thread, x);
    });

    block.last_phase([&](unsigned thread, Registers&) {
      if (thread / 16 >= sixteenths) return;
      Value x[16];
      exchange.template get<4>(thread, x);
      const TableHeap<Value> heap{table.roots.digits[0], thread / 16};
      Butterflies<Field>::template forward<16>(f, x, heap, 8 - window.log_width);
      window.store<Field, 4>(out.data + plane * out.stride + item * item_words, tile, thread, x);
    });
  }
};

}  // namespace teralimb::kernels::cuda
