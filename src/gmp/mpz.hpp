#pragma once

#include <gmp.h>

#include <cstdint>
#include <limits>

#include "src/gmp/limbs.hpp"

namespace teralimb::gmp {

inline constexpr std::uint64_t kMaxMpzLimbs = std::numeric_limits<int>::max();

inline Input limbs_of(mpz_srcptr x) { return {mpz_limbs_read(x), mpz_size(x)}; }

/// Gives `out` the value of `value`, which is then only fit to be cleared. Limbs that are enough
/// are kept: GMP's own functions pass outputs whose limbs are not on the heap.
inline void move_into(mpz_ptr out, mpz_ptr value) {
  if (mpz_size(value) <= static_cast<std::size_t>(out->_mp_alloc)) return mpz_set(out, value);
  mpz_swap(out, value);
}

// `mpz_tdiv_qr` and `mpz_sqrtrem` on `current_engine()`. An output may be null, and a call that
// throws changes nothing.

void divide(mpz_ptr quotient, mpz_ptr remainder, mpz_srcptr a, mpz_srcptr b);
void square_root(mpz_ptr root, mpz_ptr remainder, mpz_srcptr a);

}  // namespace teralimb::gmp
