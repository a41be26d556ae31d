#pragma once

#include <cstdint>

#include "kernels/common/primes.hpp"

namespace teralimb::kernels::cuda {

/// A sum of products of two numbers of `Width` limbs, in registers.
///
/// A GPU multiplies two 32-bit halves and adds them, with a carry, to an aligned pair of registers
/// in one instruction. So products at even and at odd positions have a sum each, and the carry that
/// leaves a row is only counted.
template <unsigned Width>
class ProductSum {
 public:
  static constexpr unsigned kLimbs = 2 * Width + 1;

  TERALIMB_INLINE void add(const Word* a, const Word* b) {
    Half halves[2][Width] = {};
    TERALIMB_UNROLL
    for (unsigned i = 0; i < Width; ++i) {
      halves[0][i] = static_cast<Half>(a[i]);
      halves[1][i] = static_cast<Half>(a[i] >> 32);
    }
    TERALIMB_UNROLL
    for (unsigned j = 0; j < 2 * Width; ++j) {
      const auto factor = static_cast<Half>(b[j / 2] >> (j % 2 * 32));
      TERALIMB_UNROLL
      for (unsigned side = 0; side < 2; ++side) {
        const unsigned at = j + side;
        add_row(sums_[at % 2] + at / 2, halves[side], factor, carries_[at]);
      }
    }
  }

  TERALIMB_INLINE void total(Word* limbs) const {
    Word sum = 0;
    TERALIMB_UNROLL
    for (unsigned at = 0; at < 4 * Width; ++at, sum >>= 32) {
      sum += half(sums_[0], at);
      if (at >= 1) sum += half(sums_[1], at - 1);
      if (at >= 2 * Width) sum += carries_[at - 2 * Width];
      limbs[at / 2] = at % 2 == 0 ? static_cast<Half>(sum) : limbs[at / 2] | sum << 32;
    }
    limbs[2 * Width] = sum + carries_[2 * Width];
  }

 private:
  using Half = std::uint32_t;

  /// With a shift instead, the compiler splits the sums and moves them about at every step.
  static TERALIMB_INLINE Half half(const Word* words, unsigned at) {
#if defined(__CUDA_ARCH__)
    Half halves[2] = {};
    asm volatile("mov.b64 {%0, %1}, %2;" : "=r"(halves[0]), "=r"(halves[1]) : "l"(words[at / 2]));
    return halves[at % 2];
#else
    return static_cast<Half>(words[at / 2] >> (at % 2 * 32));
#endif
  }

  static TERALIMB_INLINE void add_row(Word* sum, const Half* a, Half b, Half& carries) {
#if defined(__CUDA_ARCH__)
    asm volatile("{.reg .u64 t; mul.wide.u32 t, %1, %2; add.cc.u64 %0, %0, t;}"
                 : "+l"(sum[0])
                 : "r"(a[0]), "r"(b));
    TERALIMB_UNROLL
    for (unsigned i = 1; i < Width; ++i) {
      asm volatile("{.reg .u64 t; mul.wide.u32 t, %1, %2; addc.cc.u64 %0, %0, t;}"
                   : "+l"(sum[i])
                   : "r"(a[i]), "r"(b));
    }
    asm volatile("addc.u32 %0, %0, 0;" : "+r"(carries));
#else
    Wide wide = 0;
    for (unsigned i = 0; i < Width; ++i, wide >>= 64) {
      wide += Wide{Word{a[i]} * b} + sum[i];
      sum[i] = static_cast<Word>(wide);
    }
    carries += static_cast<Half>(wide);
#endif
  }

  /// The second is worth 2^32 times as much.
  Word sums_[2][2 * Width] = {};
  /// From position 2 * Width.
  Half carries_[2 * Width + 1] = {};
};

}  // namespace teralimb::kernels::cuda
