#include "src/real/graph.hpp"

#include <algorithm>
#include <cmath>

#include "src/integer/access.hpp"
#include "src/integer/powers.hpp"
#include "src/real/telescoping.hpp"
#include "teralimb/number_theory.hpp"

namespace teralimb::real {
namespace {

/// A longer rational is taken as an interval.
constexpr double kMostExactBits = 1 << 26;
constexpr std::int64_t kMostGammaArgument = 1'000'000;

Word bits_in(const Fraction& x) { return x.numerator.bits() + x.denominator.bits(); }

bool are_exact(const Operand& a, const Operand& b) {
  return a.exact && b.exact && bits_in(*a.exact) + bits_in(*b.exact) <= kMostExactBits;
}

bool equals(const Operand& x, int n) {
  return x.exact && x.exact->numerator == x.exact->denominator * n;
}

Fraction in_lowest_terms(const Fraction& x) {
  const Integer common = gcd(x.numerator, x.denominator);
  return {x.numerator / common, x.denominator / common};
}

/// None unless it is whole and fits 63 bits.
std::optional<std::int64_t> small_whole(const Operand& x) {
  if (!x.exact || x.exact->numerator % x.exact->denominator != 0) return std::nullopt;
  return to_int64(x.exact->numerator / x.exact->denominator);
}

bool is_large(const Integer& x) { return !integer::Access::is_small(x); }
bool has_large(const Polynomial& f) { return std::ranges::any_of(f, is_large); }

bool is_whole(const Operand& x) { return x.exact && x.exact->denominator == 1; }

constexpr StepCost kScanCost{0.05};
constexpr StepCost kLogCost{35, 2, 1};
constexpr StepCost kExpCost{70, 2.25, 1.2};
constexpr StepCost kPowerCost{105, 4.25, 2.2};
/// Of exp of a short number, which is one burst.
constexpr StepCost kBurstCost{10, 0, 0.4};

/// A number from 8 on is first reduced by a multiple of 2 pi.
StepCost rotation_cost(const Operand& x) {
  return is_whole(x) && abs(x.exact->numerator) < 8 ? StepCost{30, 0, 0.4} : StepCost{120, 0, 8.5};
}

}  // namespace

std::size_t Graph::step_of(const Operand& x) {
  if (!x.exact) return x.step;
  exact_bits_ += bits_in(*x.exact);
  return append({where_,
                 {is_whole(x) ? 0.0 : 1.0},
                 [x = *x.exact](const Reals&, Word bits) {
                   const Real numerator(x.numerator, bits);
                   return x.denominator == 1 ? numerator : numerator / x.denominator;
                 },
                 {},
                 nullptr,
                 is_large(x.exact->numerator) || is_large(x.exact->denominator)})
      .step;
}

Operand Graph::append(Step step, std::initializer_list<const Operand*> operands) {
  for (const Operand* x : operands) step.operands.push_back(step_of(*x));
  steps_.push_back(std::move(step));
  return {std::nullopt, steps_.size() - 1};
}

Operand Graph::constant(std::string_view name) {
  const NamedConstant* const row = find_constant(name);
  if (!constants_.contains(row)) {
    const auto compute = [row](const Reals&, Word bits) { return Real::constant(row->name, bits); };
    constants_[row] = append({where_, row->first.cost, compute, {}, row}).step;
  }
  return {std::nullopt, constants_[row]};
}

Operand Graph::series(const InfiniteSeries& series) {
  // Series grow alike, so any precision shows what this one takes beside the Chudnovskys'.
  constexpr Word kBits = 1 << 24;
  constexpr double kWorkEachProduct = 1.85;
  StepCost cost;
  try {
    cost.series = kWorkEachProduct * products_for(series, kBits) / StepCost{0, 0, 1}.work(kBits);
  } catch (const Error& refusal) {
    fail(refusal.what());
  }
  if (std::optional<Fraction> sum = telescoped_sum(series)) return {std::move(sum)};
  return append({where_,
                 cost,
                 [series](const Reals&, Word bits) { return sum_of(series, bits).value(); },
                 {},
                 nullptr,
                 has_large(series.a) || has_large(series.p) || has_large(series.q)});
}

Operand Graph::add(const Operand& a, const Operand& b) {
  if (are_exact(a, b)) {
    const auto& [p, q] = *a.exact;
    const auto& [r, s] = *b.exact;
    return {q == s ? Fraction{p + r, q} : Fraction{p * s + r * q, q * s}};
  }
  if (equals(a, 0) || equals(b, 0)) return equals(a, 0) ? b : a;
  return append({where_, kScanCost, [](const Reals& x, Word) { return x[0] + x[1]; }}, {&a, &b});
}

Operand Graph::multiply(const Operand& a, const Operand& b) {
  if (are_exact(a, b)) {
    return {Fraction{a.exact->numerator * b.exact->numerator,
                     a.exact->denominator * b.exact->denominator}};
  }
  if (equals(a, 1) || equals(b, 1)) return equals(a, 1) ? b : a;
  const StepCost cost = is_whole(a) || is_whole(b) ? kScanCost : StepCost{1};
  return append({where_, cost, [](const Reals& x, Word) { return x[0] * x[1]; }}, {&a, &b});
}

Operand Graph::divide(const Operand& a, const Operand& b) {
  if (equals(b, 0)) fail("division by zero");
  if (are_exact(a, b)) {
    const auto& [p, q] = *b.exact;
    return {Fraction{a.exact->numerator * q * p.sign(), a.exact->denominator * abs(p)}};
  }
  if (equals(b, 1)) return a;
  return append(
      {where_, {is_whole(b) ? 1.0 : 4.0}, [](const Reals& x, Word) { return x[0] / x[1]; }},
      {&a, &b});
}

Operand Graph::power(const Operand& base, const Operand& exponent) {
  if (equals(exponent, 1)) return base;
  if (!exponent.exact && !base.exact && steps_[base.step].constant == find_constant("e"))
    return exp(exponent);
  const Fraction y = exponent.exact ? in_lowest_terms(*exponent.exact) : Fraction{};
  if (!exponent.exact || !to_int64(y.denominator)) {
    return append({where_, kPowerCost, [](const Reals& x, Word) { return pow(x[0], x[1]); }},
                  {&base, &exponent});
  }
  if (y.denominator != 1) return power(root(base, whole(y.denominator)), whole(y.numerator));
  const Integer& n = y.numerator;
  if (n < 0) return power(divide(whole(1), base), whole(-n));
  if (n == 0 && base.exact) return whole(1);
  if (equals(base, 0) || equals(base, 1)) return base;
  if (equals(base, -1)) return whole(test_bit(n, 0) ? -1 : 1);
  if (base.exact) {
    const auto& [p, q] = *base.exact;
    const Word count = integer::low_limb(n);
    if (n.to_double() * (integer::log2_magnitude(p) + integer::log2_magnitude(q)) <= kMostExactBits)
      return {Fraction{pow(p, count), pow(q, count)}};
  }
  return append({where_,
                 {static_cast<double>(std::max<Word>(n.bits() + popcount(n), 2) - 2)},
                 [n](const Reals& x, Word) { return pow(x[0], n); },
                 {},
                 nullptr,
                 is_large(n)},
                {&base});
}

Operand Graph::root(const Operand& x, const Operand& degree) {
  const std::int64_t n = small_whole(degree).value_or(0);
  if (n < 1) fail("the degree of a root is a whole number from 1 to 2^63 - 1");
  if (n == 2 && equals(x, 2)) return constant("sqrt(2)");
  if (x.exact) {
    const auto [p, q] = in_lowest_terms(*x.exact);
    if (p < 0 && n % 2 == 0) fail("a negative number has no square root, nor any of even degree");
    const Fraction y{teralimb::root(p, n), teralimb::root(q, n)};
    if (pow(y.numerator, n) == p && pow(y.denominator, n) == q) return {y};
  }
  const double doublings = std::log2(static_cast<double>(n));
  return append({where_,
                 {n <= 8 && 8 % n == 0 ? 4 * doublings : 8 + 2.7 * doublings},
                 [n](const Reals& of, Word) { return teralimb::root(of[0], n); }},
                {&x});
}

Operand Graph::agm(const Operand& a, const Operand& b) {
  if (are_exact(a, b) && a.exact->numerator > 0 && equals(add(a, negate(b)), 0)) return a;
  return append({where_, {0, 1}, [](const Reals& x, Word) { return teralimb::agm(x[0], x[1]); }},
                {&a, &b});
}

Operand Graph::transcendental(Real (*function)(const Real&), const StepCost& cost, const Operand& x,
                              int point, int value) {
  if (equals(x, point)) return whole(value);
  return append({where_, cost, [function](const Reals& of, Word) { return function(of[0]); }},
                {&x});
}

Operand Graph::log(const Operand& x) {
  return equals(x, 2) ? constant("log(2)") : transcendental(teralimb::log, kLogCost, x, 1, 0);
}
Operand Graph::exp(const Operand& x) {
  return transcendental(teralimb::exp, is_whole(x) ? kBurstCost : kExpCost, x, 0, 1);
}
Operand Graph::sin(const Operand& x) {
  return transcendental(teralimb::sin, rotation_cost(x), x, 0, 0);
}
Operand Graph::cos(const Operand& x) {
  return transcendental(teralimb::cos, rotation_cost(x), x, 0, 1);
}
Operand Graph::atan(const Operand& x) {
  return transcendental(teralimb::atan, {130, 0, 9.3}, x, 0, 0);
}

Operand Graph::acoth(const Operand& x) {
  const Integer n = small_whole(x).value_or(0);
  if (abs(n) < 2) fail("acoth takes a whole number other than -1, 0 and 1");
  return divide(series(acoth_series(n)), x);
}

Operand Graph::lemniscate_arcsine(const Operand& x) {
  return multiply(series(lemniscate_arcsine_series(x.exact.value())), x);
}

Operand Graph::zeta(const Operand& x) {
  if (!equals(x, 3) && !equals(x, 5)) fail("zeta takes only 3 or 5");
  return constant(equals(x, 3) ? "zeta(3)" : "zeta(5)");
}

Operand Graph::gamma(const Operand& x) {
  if (!x.exact) fail("gamma takes only a rational number, such as 1/4");
  const Fraction s = in_lowest_terms(*x.exact);
  if (abs(s.numerator) > s.denominator * kMostGammaArgument || s.denominator.bits() > 64)
    fail("gamma takes a number from -1e6 to 1e6 whose denominator is below 2^64");
  if (s.denominator == 1) {
    if (s.numerator <= 0) fail("gamma has a pole at zero and at each negative whole number");
    return whole(factorial(integer::low_limb(s.numerator) - 1));
  }
  if (s.numerator == 1 && s.denominator == 4) return constant("gamma(1/4)");
  return append(
      {where_, {105, 4.25, 30}, [s](const Reals&, Word bits) { return real::gamma(s, bits); }});
}

}  // namespace teralimb::real
