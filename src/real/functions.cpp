// A function is taken of the midpoint, in intervals with spare bits, and is then widened by what
// the operand's radius can change. log uses the arithmetic-geometric mean, and exp of a long
// number inverts that. sin, cos, atan and any other exp use Brent's bit-burst algorithm.

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "src/integer/exchange.hpp"
#include "src/real/infinite_series.hpp"
#include "src/real/iteration.hpp"

namespace teralimb::real {
namespace {

/// An operand is made smaller than 2^-kReduction before its series.
constexpr std::int64_t kReduction = 8;

Radius squared(Radius r) { return times(r, r); }
Radius cubed(Radius r) { return times(r, squared(r)); }

/// Whether its square is lost beside 1.
bool is_slight(const Real& x) {
  return -2 * magnitude(x) > static_cast<std::int64_t>(x.precision());
}

/// Takes from the midpoint, exactly, as many leading bits as it has zeros after the point.
Real take_burst(Real& x) {
  const std::int64_t exponent = std::max(x.exponent(), 2 * magnitude(x) - 1);
  Real burst(shifted(x.mantissa(), x.exponent() - exponent), exponent, {}, x.precision());
  const Integer rest = low_bits(abs(x.mantissa()), exponent - x.exponent());
  x = Real(x.mantissa().sign() < 0 ? -rest : rest, x.exponent(), x.radius(), x.precision());
  return burst;
}

Word shift_of(const Real& burst) { return -burst.exponent(); }

/// How often x must be halved.
Word halvings_for(const Real& x) { return std::max<std::int64_t>(magnitude(x) + kReduction, 0); }

Real exp_by_bursts(const Real& x) {
  const Word halvings = halvings_for(x);
  const Word precision = x.precision() + halvings + kGuardBits;
  const Real one(1, precision);
  const auto burst = [&](Word, Reals& state) {
    Real& rest = state[0];
    if (is_slight(rest)) return false;
    const Real piece = take_burst(rest);
    const Quotient factor = sum_of({{1}, {piece.mantissa()}, {0, 1}, shift_of(piece)}, precision);
    state[1] = state[1] * factor.numerator;
    state[2] = state[2] * factor.denominator;
    return true;
  };
  Reals state = iterate(
      "exp", {scaled(midpoint(x, precision), -static_cast<std::int64_t>(halvings)), one, one},
      burst);
  Real result = widened(state[0] + 1, squared(upper(state[0]))) * state[1] / state[2];
  state.clear();
  for (Word i = 0; i < halvings; ++i) result = result * result;
  return result;
}

Real exp_of_midpoint(const Real& x) {
  // One logarithm takes as long as about eight bursts.
  constexpr Word kLeastInvertedBits = 1 << 13;
  const Word first_burst_bits = std::max(-magnitude(x), kReduction);
  if (x.precision() < kLeastInvertedBits || x.mantissa().bits() >> 8 < first_burst_bits)
    return exp_by_bursts(x);
  const Word precision = x.precision() + kGuardBits + halvings_for(x);
  const Word known_bits = precision / 8;
  const Real rough = midpoint(exp_of_midpoint(midpoint(x, known_bits)), precision);
  return rough * exp(expected(midpoint(x, precision) - log(rough),
                              -static_cast<std::int64_t>(known_bits), known_bits));
}

/// The cosine and the sine.
Reals rotation_of(const Real& x) {
  // Each halving is undone by a step that can treble the error.
  const Word precision = x.precision() + kGuardBits + 2 * (kReduction + 4);
  const Real anything(0, 0, two_to(0), x.precision());
  if (magnitude(x.radius()) > 0) return {anything, anything};
  Real angle = midpoint(x, precision);
  if (magnitude(angle) > 3) {
    const Word bits = precision + magnitude(angle);
    integer::require_room(static_cast<double>(bits));
    const Real turn = scaled(Real::constant("pi", bits), 1);
    const Real turns = angle / with_precision(turn, magnitude(angle) + kGuardBits);
    angle = with_precision(angle - turn * shifted(turns.mantissa(), turns.exponent()), precision);
  }
  const Radius error = plus(x.radius(), angle.radius());
  const Word halvings = halvings_for(angle);
  const auto burst = [&](Word, Reals& state) {
    Real& rest = state[2];
    const bool is_last = is_slight(rest);
    Real sine = widened(rest, cubed(upper(rest)));
    Real cosine = widened(Real(1, precision), squared(upper(rest)));
    if (!is_last) {
      const Real piece = take_burst(rest);
      const Integer& m = piece.mantissa();
      sine = piece * sum_of({{1}, {-(m * m)}, {0, 2, 4}, 2 * shift_of(piece)}, precision).value();
      cosine = sqrt(1 - sine * sine);
    }
    const Real next = state[0] * cosine - state[1] * sine;
    state[1] = state[1] * cosine + state[0] * sine;
    state[0] = next;
    return !is_last;
  };
  angle = scaled(midpoint(angle, precision), -static_cast<std::int64_t>(halvings));
  Reals state = iterate("rotation", {Real(1, precision), Real(0, precision), angle}, burst);
  state.pop_back();
  for (Word i = 0; i < halvings; ++i)
    state = {1 - scaled(state[1] * state[1], 1), scaled(state[0] * state[1], 1)};
  for (Real& part : state) part = with_precision(widened(part, error), x.precision());
  return state;
}

Real tangent_of_half(const Real& tangent) {
  if (magnitude(tangent) <= 1) return tangent / (sqrt(tangent * tangent + 1) + 1);
  const Real inverse = 1 / tangent;
  return 1 / (inverse + sqrt(inverse * inverse + 1) * tangent.mantissa().sign());
}

/// Both are positive and narrow.
Real agm_of_points(const Real& a, const Real& b) {
  const Word precision = std::max(a.precision(), b.precision());
  // The mean of means lies below (a + b) / 2 by at most (a - b)^2 / (8 min(a, b)).
  std::int64_t shared_bits = 1;
  const auto step = [&](Word, Reals& pair) {
    // Once the two are close, the bits that they share double.
    const bool are_close = std::abs(magnitude(pair[0]) - magnitude(pair[1])) <= 2;
    if (are_close) shared_bits = std::min(2 * shared_bits + 1, kMaxExponent);
    const Radius gap = upper(expected(pair[0] - pair[1], magnitude(pair[0]) - shared_bits));
    const Radius least =
        lower(pair[0]).exponent < lower(pair[1]).exponent ? lower(pair[0]) : lower(pair[1]);
    const Real mean = scaled(pair[0] + pair[1], -1);
    if (2 * (magnitude(least) - magnitude(gap)) > static_cast<std::int64_t>(precision)) {
      pair = {widened(mean, over(squared(gap), least))};
      return false;
    }
    pair = {mean, sqrt(pair[0] * pair[1])};
    return true;
  };
  // So that the product is within range.
  const std::int64_t scale = (magnitude(a) + magnitude(b)) / 2;
  return scaled(iterate("agm", {scaled(a, -scale), scaled(b, -scale)}, step)[0], scale);
}

Real log_of_midpoint(const Real& x) {
  Word precision = x.precision() + kGuardBits;
  const Real excess = midpoint(x, precision) - 1;
  if (-magnitude(excess) > static_cast<std::int64_t>(precision))
    return widened(excess, squared(upper(excess)));
  precision += std::max<std::int64_t>(-magnitude(excess), 0);
  const auto bits = static_cast<std::int64_t>(x.mantissa().bits());
  if (integer::trailing_zeros(x.mantissa()) + 1 == x.mantissa().bits())
    return Real::constant("log(2)", precision) * (x.exponent() + bits - 1);
  // Squares make it far from 1 more quickly than log 2 is summed, unless it takes very many.
  constexpr std::int64_t kMostZeros = 64;
  const std::int64_t far = static_cast<std::int64_t>(precision / 2) + 32;
  const std::int64_t size = x.exponent() + bits;
  const std::int64_t shift =
      magnitude(excess) > -kMostZeros && std::abs(size) < far ? 0 : far - size;
  Real power = scaled(midpoint(x, precision), shift);
  std::int64_t squarings = 0;
  for (; std::abs(magnitude(power)) < far; ++squarings)
    power = expected(power * power, std::max<std::int64_t>(2 * magnitude(power), 2));
  const int sign = magnitude(power) > 0 ? 1 : -1;
  // |log(4 / k) - pi / (2 agm(1, k))| is at most 4 k^2 (8 - log k): Borwein and Borwein, Pi and the
  // AGM, theorem 7.2.
  const Real k = sign > 0 ? 4 / std::exchange(power, {}) : scaled(std::exchange(power, {}), 2);
  const Real mean = agm_of_points(Real(1, precision), k);
  const Real of_power = widened(scaled(Real::constant("pi", precision) / mean, -1),
                                times(squared(upper(k)), {8 * precision, 0}));
  const Real logarithm = scaled(of_power, -squarings) * sign;
  return shift == 0 ? logarithm : logarithm - Real::constant("log(2)", precision) * shift;
}

void require_positive(const Real& x, const std::string& what) {
  if (is_zero(x) || sign_of(x, what) < 0)
    reject(what + " is " + (is_zero(x) ? "zero" : "negative"));
}

}  // namespace
}  // namespace teralimb::real

namespace teralimb {

Real exp(const Real& x) {
  using namespace real;
  if (is_zero(x)) return Real(1, x.precision());
  // e^(2^58) is within range.
  constexpr std::int64_t kMostMagnitude = 58;
  const bool is_huge = magnitude(lower(x)) > kMostMagnitude;
  if (is_huge && x.mantissa().sign() > 0) reject_as_too_large();
  if (is_huge) return Real(0, 0, two_to(-kMaxExponent / 2), x.precision());
  if (magnitude(x.radius()) > 0 || magnitude(x) > kMostMagnitude + 1) {
    const Real most =
        midpoint(x, x.precision()) + Real(x.radius().mantissa, x.radius().exponent, {}, 0);
    if (magnitude(most) > kMostMagnitude || magnitude(x.radius()) > kMostMagnitude)
      throw Undecided("the argument of exp is too uncertain");
    const Real end =
        midpoint(most, 0) + Real(most.radius().mantissa, most.radius().exponent, {}, 0) + 1;
    return Real(0, 0, upper(exp_of_midpoint(end)), x.precision());
  }
  // e^r - 1 is under 2 r up to r = 1.
  const Real y = exp_of_midpoint(x);
  return with_precision(widened(y, times(upper(y), times(x.radius(), two_to(1)))), x.precision());
}

Real log(const Real& x) {
  using namespace real;
  require_positive(x, "the argument of log");
  const Real y =
      expected(log_of_midpoint(x), std::bit_width(static_cast<Word>(std::abs(magnitude(x)))));
  return with_precision(widened(y, over(x.radius(), lower(x))), x.precision());
}

Real cos(const Real& x) { return real::rotation_of(x)[0]; }
Real sin(const Real& x) { return real::rotation_of(x)[1]; }

Real atan(const Real& x) {
  using namespace real;
  const Word precision = x.precision() + kGuardBits;
  // The angle is `scale` times the sum of `part` and the arctangent of `rest`.
  const auto step = [&](Word, Reals& state) {
    Real& rest = state[0];
    Real& part = state[1];
    Real& scale = state[2];
    if (is_slight(rest)) return false;
    if (magnitude(rest) > -kReduction) {
      rest = tangent_of_half(rest);
      scale = scaled(scale, 1);
      return true;
    }
    Real low = rest;
    const Real piece = take_burst(low);
    const Integer square = piece.mantissa() * piece.mantissa();
    const Real divisor = std::exchange(rest, {}) * piece + 1;
    rest = std::exchange(low, {}) / divisor;
    const InfiniteSeries gregory{{1}, {square, square * -2}, {1, 2}, 2 * shift_of(piece)};
    part = part + piece * sum_of(gregory, precision).value();
    return true;
  };
  const Reals state =
      iterate("atan", {midpoint(x, precision), Real(0, precision), Real(1, 0)}, step);
  const Real angle = (state[1] + widened(state[0], cubed(upper(state[0])))) * state[2];
  const Radius error =
      magnitude(lower(x)) > 0 ? over(over(x.radius(), lower(x)), lower(x)) : x.radius();
  return with_precision(widened(angle, error), x.precision());
}

Real agm(const Real& a, const Real& b) {
  using namespace real;
  const Word precision = std::max(a.precision(), b.precision());
  for (const Real* x : {&a, &b}) {
    if (!is_zero(*x)) require_positive(*x, "an argument of agm");
  }
  if (is_zero(a) || is_zero(b)) return Real(0, precision);
  // It rises with each argument, and scales as they do.
  const Real mean =
      agm_of_points(midpoint(a, precision + kGuardBits), midpoint(b, precision + kGuardBits));
  const Radius share = plus(over(a.radius(), lower(a)), over(b.radius(), lower(b)));
  return with_precision(widened(mean, times(upper(mean), share)), precision);
}

Real pow(const Real& base, const Integer& exponent) {
  using namespace real;
  if (exponent.sign() < 0) return pow(1 / base, -exponent);
  if (exponent.bits() > 64 && lower(base).mantissa != 0) {
    const bool is_negative = base.mantissa().sign() < 0;
    const Real size = pow(is_negative ? -base : base, Real(exponent, base.precision()));
    return is_negative && test_bit(exponent, 0) ? -size : size;
  }
  const Real x = with_precision(base, base.precision() + kGuardBits);
  Real power(1, x.precision());
  for (Word bit = exponent.bits(); bit-- != 0;) {
    power = power * power;
    if (test_bit(exponent, bit)) power = power * x;
  }
  return with_precision(power, base.precision());
}

Real pow(const Real& base, const Real& exponent) {
  using namespace real;
  require_positive(base, "the base of the power");
  const Word precision = std::max(base.precision(), exponent.precision());
  return with_precision(exp(exponent * log(with_precision(base, precision + kGuardBits))),
                        precision);
}

Real root(const Real& x, std::uint64_t n) {
  using namespace real;
  if (n == 0) reject("there is no root of degree 0");
  if (n == 1 || is_zero(x)) return x;
  if (n == 2) return sqrt(x);
  if (sign_of(x, "the number under the root") < 0) {
    if (n % 2 == 0) reject("a negative number has no root of even degree");
    return -root(-x, n);
  }
  if (n == 4 || n == 8) return root(sqrt(x), n / 2);
  const Word precision = x.precision() + kGuardBits;
  constexpr Word kLeastNewtonBits = 1024;
  if (precision < kLeastNewtonBits || magnitude(over(x.radius(), lower(x))) > -4)
    return with_precision(exp(log(with_precision(x, precision)) / n), x.precision());
  // A step of Newton's: (1 + d)^(1/n) is within d^2 of 1 + d/n.
  const Real rough = midpoint(root(midpoint(x, precision / 2 + kGuardBits), n), precision);
  const Real d =
      expected(x / pow(rough, n) - 1, -static_cast<std::int64_t>(precision / 2), precision / 2);
  return with_precision(rough + rough * widened(d / n, squared(upper(d))), x.precision());
}

}  // namespace teralimb
