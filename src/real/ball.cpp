#include "src/real/ball.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "src/integer/approximate.hpp"
#include "src/integer/exchange.hpp"

namespace teralimb::real {
namespace {

/// Of a radius, so that a product of two fits a word.
constexpr int kRadiusBits = 31;
constexpr Word kLeastPrecision = 64;

int width_of(Word x) { return static_cast<int>(std::bit_width(x)); }

/// x / 2^bits, rounded up.
Word shifted_up(Word x, std::int64_t bits) {
  if (x == 0) return 0;
  return bits >= 64 ? 1 : ((x - 1) >> bits) + 1;
}

/// With a mantissa from 2^30 to 2^31, or zero.
Radius normal(Radius r) {
  if (r.mantissa == 0) return {};
  const int excess = width_of(r.mantissa) - kRadiusBits;
  return {excess > 0 ? shifted_up(r.mantissa, excess) : r.mantissa << -excess, r.exponent + excess};
}

/// The midpoint's absolute value, rounded down to `kRadiusBits` bits.
Radius leading_bits(const Real& x) {
  const Word dropped = x.mantissa().bits() - std::min<Word>(x.mantissa().bits(), kRadiusBits);
  std::array<Word, 2> limbs{};
  x.mantissa().to_limbs(limbs, dropped / 64);
  return normal({static_cast<Word>((kernels::Wide{limbs[1]} << 64 | limbs[0]) >> dropped % 64),
                 x.exponent() + static_cast<std::int64_t>(dropped)});
}

Radius midpoint_bound(const Real& x) {
  Radius bound = leading_bits(x);
  if (x.mantissa().bits() > kRadiusBits) ++bound.mantissa;
  return bound;
}

std::int64_t end_of(const Real& x) {
  return x.exponent() + static_cast<std::int64_t>(x.mantissa().bits());
}

Real add(const Real& a, const Real& b, bool subtracts) {
  const Word precision = std::max(a.precision(), b.precision());
  Radius radius = plus(a.radius(), b.radius());
  if (b.mantissa().sign() == 0) return Real(a.mantissa(), a.exponent(), radius, precision);
  if (a.mantissa().sign() == 0)
    return Real(subtracts ? -b.mantissa() : b.mantissa(), b.exponent(), radius, precision);
  const std::int64_t exponent =
      std::max(std::min(a.exponent(), b.exponent()),
               std::max(end_of(a), end_of(b)) - static_cast<std::int64_t>(precision) - 2);
  const auto aligned = [&](const Real& x) {
    if (x.exponent() < exponent) radius = plus(radius, two_to(exponent));
    return shifted(x.mantissa(), x.exponent() - exponent);
  };
  Integer sum = subtracts ? aligned(a) - aligned(b) : aligned(a) + aligned(b);
  return Real(std::move(sum), exponent, radius, precision);
}

}  // namespace

void reject(const std::string& cause) { throw Error(ErrorCode::invalid_argument, cause); }

void reject_as_too_large() { reject("the value is too large: it is over 2^(2^59)"); }

Radius plus(Radius a, Radius b) {
  a = normal(a);
  b = normal(b);
  if (a.mantissa == 0 || b.mantissa == 0) return a.mantissa == 0 ? b : a;
  if (a.exponent < b.exponent) std::swap(a, b);
  return normal({a.mantissa + shifted_up(b.mantissa, a.exponent - b.exponent), a.exponent});
}

Radius times(Radius a, Radius b) {
  a = normal(a);
  b = normal(b);
  return normal({a.mantissa * b.mantissa, a.exponent + b.exponent});
}

Radius over(Radius a, Radius b) {
  a = normal(a);
  return normal({kernels::ceil_div(a.mantissa << 32, b.mantissa), a.exponent - b.exponent - 32});
}

std::int64_t magnitude(Radius r) {
  return r.mantissa == 0 ? -4 * kMaxExponent : r.exponent + width_of(r.mantissa);
}

Radius upper(const Real& x) { return plus(midpoint_bound(x), x.radius()); }

Radius lower(const Real& x) {
  const Radius middle = leading_bits(x);
  const Radius radius = x.radius();
  if (radius.mantissa == 0) return middle;
  if (middle.mantissa == 0 || radius.exponent > middle.exponent) return {};
  const Word less = shifted_up(radius.mantissa, middle.exponent - radius.exponent);
  return normal({middle.mantissa - std::min(less, middle.mantissa), middle.exponent});
}

int sign_of(const Real& x, const std::string& what) {
  if (lower(x).mantissa == 0) throw Undecided(what + " cannot be told from zero");
  return x.mantissa().sign();
}

bool agree(const Real& a, const Real& b, Word bits) {
  const Real difference = a - b;
  return lower(difference).mantissa == 0 &&
         magnitude(difference) <= -static_cast<std::int64_t>(bits);
}

Real scaled(const Real& x, std::int64_t bits) {
  return Real(x.mantissa(), x.exponent() + bits, times(x.radius(), two_to(bits)), x.precision());
}

Integer shifted(const Integer& x, std::int64_t bits) {
  if (bits == 0 || x.sign() == 0) return x;
  if (bits > 0) return x << bits;
  const Word dropped = -bits;
  if (dropped >= x.bits()) return 0;
  return x.sign() < 0 ? -(-x >> dropped) : x >> dropped;
}

Real expected(const Real& x, std::int64_t magnitude, Word cancelled_bits) {
  if (!integer::is_simulated()) return x;
  const Word bits = x.mantissa().bits() - std::min(x.mantissa().bits(), cancelled_bits);
  const Integer mantissa =
      cancelled_bits == 0 ? abs(x.mantissa()) : integer::placeholder(bits / 64 + 1);
  return Real(mantissa, magnitude - static_cast<std::int64_t>(mantissa.bits()), {}, x.precision());
}

}  // namespace teralimb::real

namespace teralimb {

Real::Real(Integer value, std::uint64_t precision) : Real(std::move(value), 0, {}, precision) {}

Real::Real(Integer mantissa, std::int64_t exponent, Radius radius, std::uint64_t precision)
    : mantissa_(std::move(mantissa)), precision_(std::max(precision, real::kLeastPrecision)) {
  using real::kMaxExponent;
  if (precision > kMaxExponent / 4) real::reject("a precision is at most 2^57 bits");
  // Beyond these, all that matters is the side.
  exponent_ = std::clamp(exponent, -4 * kMaxExponent, 4 * kMaxExponent);
  radius.exponent = std::clamp(radius.exponent, -2 * kMaxExponent, 2 * kMaxExponent);
  radius_ = real::normal(radius);
  if (real::magnitude(radius_) > kMaxExponent)
    throw real::Undecided("the value is too large, or too uncertain, to bound");

  const std::int64_t end = real::end_of(*this);
  if (mantissa_.sign() != 0 && end > kMaxExponent) real::reject_as_too_large();
  // Bits far below the radius say nothing.
  std::int64_t least = std::max(end - static_cast<std::int64_t>(precision_),
                                radius_.mantissa == 0 ? exponent_ : radius_.exponent);
  if (end < -kMaxExponent) least = std::max(least, -kMaxExponent);
  if (mantissa_.sign() != 0 && least > exponent_) {
    mantissa_ = real::shifted(mantissa_, exponent_ - least);
    exponent_ = least;
    radius_ = real::plus(radius_, real::two_to(least));
  }
  if (mantissa_.sign() == 0) exponent_ = 0;
}

Real operator-(const Real& x) {
  return Real(-x.mantissa(), x.exponent(), x.radius(), x.precision());
}

Real operator+(const Real& a, const Real& b) { return real::add(a, b, false); }
Real operator-(const Real& a, const Real& b) { return real::add(a, b, true); }

Real operator*(const Real& a, const Real& b) {
  const Real::Radius radius = real::plus(real::times(real::upper(a), b.radius()),
                                         real::times(real::midpoint_bound(b), a.radius()));
  return Real(a.mantissa() * b.mantissa(), a.exponent() + b.exponent(), radius,
              std::max(a.precision(), b.precision()));
}

Real operator/(const Real& a, const Real& b) {
  if (real::is_zero(b)) real::reject("division by zero");
  real::sign_of(b, "the divisor");
  const std::uint64_t precision = std::max(a.precision(), b.precision());
  integer::require_room(static_cast<double>(precision));
  const auto shift =
      static_cast<std::int64_t>(precision + b.mantissa().bits() - a.mantissa().bits()) - 1;
  const std::int64_t exponent = a.exponent() - b.exponent() - shift;
  // |a/b - m/n| is at most (|a - m| + |m/n| |b - n|) / |b|.
  const Real::Radius ratio = real::over(real::midpoint_bound(a), real::leading_bits(b));
  Real::Radius radius =
      real::over(real::plus(a.radius(), real::times(ratio, b.radius())), real::lower(b));
  const bool is_rough = std::min(precision, b.mantissa().bits()) > integer::kMostExactBits;
  if (a.mantissa().sign() != 0)
    radius = real::plus(radius, real::two_to(exponent + (is_rough ? 1 : 0)));
  const Integer quotient = integer::approximate_quotient(a.mantissa(), shift, abs(b.mantissa()));
  return Real(b.mantissa().sign() < 0 ? -quotient : quotient, exponent, radius, precision);
}

Real sqrt(const Real& x) {
  if (real::is_zero(x)) return x;
  if (real::sign_of(x, "the number under the root") < 0)
    real::reject("a negative number has no square root");
  auto shift = static_cast<std::int64_t>(2 * x.precision() - x.mantissa().bits()) - 1;
  shift += (x.exponent() - shift) & 1;
  const Real floor(sqrt(x.mantissa() << shift), (x.exponent() - shift) / 2, {}, x.precision());
  return real::widened(floor, real::plus(real::two_to(floor.exponent()),
                                         real::over(x.radius(), real::lower(floor))));
}

}  // namespace teralimb
