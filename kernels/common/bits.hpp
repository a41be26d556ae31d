#pragma once

#include <bit>

#include "kernels/common/primes.hpp"

namespace teralimb::kernels {

/// `std::bit_width`, for a GPU too.
TERALIMB_INLINE unsigned bit_length(Word word) {
#if defined(__CUDA_ARCH__)
  return 64 - __clzll(static_cast<long long>(word));
#else
  return std::bit_width(word);
#endif
}

/// The 64 bits of `high` and `low` from bit `shift`, which is below 64.
TERALIMB_INLINE constexpr Word funnel(Word low, Word high, unsigned shift) {
  return (low >> shift) | ((high << 1) << (63 - shift));
}

}  // namespace teralimb::kernels
