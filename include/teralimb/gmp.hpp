#pragma once

#include <gmp.h>

#include "teralimb/engine.hpp"
#include "teralimb/error.hpp"
#include "teralimb/integer.hpp"

// For programs that keep their numbers in GMP's `mpz_t`. A call that throws changes nothing. A
// result of more than 2^31 - 1 limbs, which no `mpz_t` holds, is `ErrorCode::invalid_argument`.

namespace teralimb {

/// `mpz_mul`. Any of the three may be the same.
void mul(Engine& engine, mpz_ptr product, mpz_srcptr a, mpz_srcptr b);
/// The same on `current_engine()`.
void mul(mpz_ptr product, mpz_srcptr a, mpz_srcptr b);

/// Both copy the limbs.
Integer from_mpz(mpz_srcptr x);
void to_mpz(mpz_ptr out, const Integer& x);

}  // namespace teralimb
