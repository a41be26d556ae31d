#pragma once

#include <cstdint>
#include <string>

#include "kernels/common/limb_shapes.hpp"
#include "teralimb/error.hpp"
#include "teralimb/real.hpp"

// What the functions of `Real`s need to know of their operands, and to say of their errors.

namespace teralimb::real {

using kernels::Word;
using Radius = Real::Radius;

/// No number is over 2^kMaxExponent, and those under its reciprocal merge with zero.
inline constexpr std::int64_t kMaxExponent = std::int64_t{1} << 59;
/// What a function adds to its precision for its own roundings.
inline constexpr Word kGuardBits = 64;

/// An interval is too wide for an operation, which more bits may mend.
class Undecided : public Error {
 public:
  explicit Undecided(const std::string& cause) : Error(ErrorCode::invalid_argument, cause) {}
};

[[noreturn]] void reject(const std::string& cause);
[[noreturn]] void reject_as_too_large();

// Arithmetic on radii rounds up.
Radius plus(Radius a, Radius b);
Radius times(Radius a, Radius b);
Radius over(Radius a, Radius b);
inline Radius two_to(std::int64_t exponent) { return {1, exponent}; }

/// The least e with r < 2^e. It is far below -kMaxExponent for zero.
std::int64_t magnitude(Radius r);

/// Bounds on the absolute value. The lower is zero if the interval holds zero, or nearly.
Radius upper(const Real& x);
Radius lower(const Real& x);
inline std::int64_t magnitude(const Real& x) { return magnitude(upper(x)); }

inline bool is_zero(const Real& x) { return x.mantissa().sign() == 0 && x.radius().mantissa == 0; }
/// -1 or 1. Throws `Undecided`, with `what` as its subject, if the interval holds zero.
int sign_of(const Real& x, const std::string& what);

/// Whether the intervals meet, and are both within 2^-bits of one number.
bool agree(const Real& a, const Real& b, Word bits);

inline Real midpoint(const Real& x, Word precision) {
  return Real(x.mantissa(), x.exponent(), {}, precision);
}
inline Real with_precision(const Real& x, Word precision) {
  return Real(x.mantissa(), x.exponent(), x.radius(), precision);
}
inline Real widened(const Real& x, Radius error) {
  return Real(x.mantissa(), x.exponent(), plus(x.radius(), error), x.precision());
}
/// x * 2^bits
Real scaled(const Real& x, std::int64_t bits);

/// x * 2^bits, truncated toward zero.
Integer shifted(const Integer& x, std::int64_t bits);

/// x itself. A simulation knows no digits, and takes the caller's word that it is about
/// 2^magnitude, after so many of its leading bits have cancelled.
Real expected(const Real& x, std::int64_t magnitude, Word cancelled_bits = 0);

}  // namespace teralimb::real
