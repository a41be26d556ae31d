#pragma once

#include "kernels/common/coefficients.hpp"
#include "kernels/cuda/tile.hpp"

namespace teralimb::kernels::cuda {

/// What a run of `kRun` coefficients leaves above its digits.
struct alignas(16) Spill {
  Word low;
  Word high;

  static TERALIMB_INLINE Spill of(Wide value) {
    return {static_cast<Word>(value), static_cast<Word>(value >> 64)};
  }
  [[nodiscard]] TERALIMB_INLINE Wide value() const { return (static_cast<Wide>(high) << 64) | low; }
};

/// The inverse of `SplitKernel` for all three primes, then CRT. Each run of coefficients becomes
/// digits in base 2^bits, which replace the first plane, and a spill for the carry kernels.
template <class Field>
struct MergeKernel {
  using Value = typename Field::Value;
  using Steps = Butterflies<Field>;
  static constexpr unsigned kBlocksPerMultiprocessor = 2;

  const Tables<Field>* tables;
  Planes in;
  Limbs addend;
  Spill* spills;
  Window window;
  Word items;
  Word item_words;
  unsigned bits;
  unsigned sixteenths;
  Field fields[kPrimes];
  CrtConstants<Value> crt;

  using Shared = Exchange<Value>;
  /// The thread's run modulo the first two primes. The third stays in the exchange.
  struct Registers {
    Value first[kRun];
    Value second[kRun];
  };

  [[nodiscard]] Word blocks() const { return items * window.tiles; }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared& exchange) const {
    unsigned item = block.index();
    const unsigned tile = take(item, window.tiles);
    Word* matrix = in.data + item * item_words;
    const auto has_rows = [&](unsigned thread) { return thread / 16 < sixteenths; };
    const auto has_run = [&](unsigned thread) {
      return has_rows(thread) && window.column(thread * kRun) < window.width(tile);
    };
    const auto run_start = [&](unsigned thread) {
      return window.first_column(tile) + window.offset(thread * kRun);
    };

    TERALIMB_UNROLL
    for (unsigned plane = 0; plane < kPrimes; ++plane) {
      const PrimeTables<Field>& table = tables->primes[plane];
      const Field f = fields[plane];
      block.phase([&](unsigned thread, Registers&) {
        Value x[16] = {};
        if (has_rows(thread)) {
          window.load<Field, 4>(matrix + plane * in.stride, tile, thread, x);
          if (plane + 1 < kPrimes && has_run(thread)) {
            prefetch(matrix + (plane + 1) * in.stride + run_start(thread));
          }
          const TableHeap<Value> heap{table.inverse_roots.digits[0], thread / 16};
          Steps::template inverse<16>(f, x, heap, 8 - window.log_width);
          exchange.template put<4>(thread, x);
        }
      });
      block.phase([&](unsigned thread, Registers&) {
        Value x[16];
        exchange.template get<8>(thread, x);
        Steps::inverse_truncated(f, x, table.first.heap, table.first_inverse.heap, table.half,
                                 sixteenths);
        exchange.template put<8>(thread, x);
      });
      if (plane + 1 == kPrimes) break;
      block.warp_phase([&, plane](unsigned thread, Registers& r) {
        exchange.template get<0>(thread, plane == 0 ? r.first : r.second);
      });
    }

    block.warp_phase([&](unsigned thread, Registers& r) {
      if (!has_run(thread)) return;
      const Word start = run_start(thread);
      Value* mine = &exchange[thread * kRun];
      Wide carry = 0;
      TERALIMB_UNROLL
      for (unsigned i = 0; i < kRun; ++i) {
        Value x[kPrimes] = {r.first[i], r.second[i], mine[i]};
        Steps::mixed_radix(fields, crt, x);
        mine[i] =
            Field::from_word(next_digit(carry, Field::to_integer(x[0]), Field::to_integer(x[1]),
                                        Field::to_integer(x[2]), bits));
      }
      if (addend.data != nullptr) carry += add_addend(item, start, mine);
      spills[(item * item_words + start) / kRun] = Spill::of(carry);
    });

    block.last_phase([&](unsigned thread, Registers&) {
      if (!has_rows(thread)) return;
      Value digits[16];
      exchange.template get<4>(thread, digits);
      window.store<Field, 4>(matrix, tile, thread, digits);
    });
  }

 private:
  /// Returns the carry out of the run.
  TERALIMB_INLINE Word add_addend(Word item, Word start, Value* digits) const {
    const Word* number = addend.data + item * addend.stride;
    Word carry = 0;
    TERALIMB_UNROLL
    for (unsigned i = 0; i < kRun; ++i) {
      const Wide sum = static_cast<Wide>(Field::to_word(digits[i])) + carry +
                       extract_bits(number, addend.limbs, (start + i) * bits, bits);
      digits[i] = Field::from_word(static_cast<Word>(sum) & low_mask(bits));
      carry = static_cast<Word>(sum >> bits);
    }
    return carry;
  }
};

}  // namespace teralimb::kernels::cuda
