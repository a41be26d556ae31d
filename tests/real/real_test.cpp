#include "teralimb/real.hpp"

#include <gtest/gtest.h>
#include <mpfr.h>

#include <functional>
#include <map>

#include "src/real/named_constants.hpp"
#include "tests/integer/values.hpp"
#include "tests/support/errors.hpp"

namespace teralimb {
namespace {

using test::fails_with;

class Mpfr {
 public:
  explicit Mpfr(std::uint64_t bits) { mpfr_init2(x_, static_cast<mpfr_prec_t>(bits)); }
  /// Exactly the midpoint plus `side` times the radius.
  Mpfr(const Real& x, int side)
      : Mpfr(x.mantissa().bits() + 128 +
             (x.radius().mantissa == 0 ? 0 : std::abs(x.exponent() - x.radius().exponent))) {
    mpfr_set_z_2exp(x_, test::to_mpz(x.mantissa()).get_mpz_t(), x.exponent(), MPFR_RNDN);
    Mpfr radius(64);
    mpfr_set_si_2exp(*radius, side * static_cast<long>(x.radius().mantissa), x.radius().exponent,
                     MPFR_RNDN);
    EXPECT_EQ(mpfr_add(x_, x_, *radius, MPFR_RNDN), 0);
  }
  Mpfr(const Mpfr&) = delete;
  Mpfr& operator=(const Mpfr&) = delete;
  ~Mpfr() { mpfr_clear(x_); }

  mpfr_ptr operator*() { return x_; }

 private:
  mpfr_t x_;
};

testing::AssertionResult holds(const Real& x, Mpfr& value) {
  if (mpfr_lessequal_p(*Mpfr(x, -1), *value) != 0 && mpfr_lessequal_p(*value, *Mpfr(x, 1)) != 0)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it misses " << mpfr_get_d(*value, MPFR_RNDN);
}

/// Those of the fraction, or of the whole number if it is over 1.
std::int64_t sure_bits(const Real& x) {
  return std::max<std::int64_t>(real::magnitude(x), 0) - real::magnitude(x.radius());
}

struct Function {
  std::function<Real(const Real&, const Real&)> ours;
  std::function<int(mpfr_ptr, mpfr_ptr, mpfr_ptr)> theirs;
  bool is_for_positives = false;
  /// Operands are below 2 to this.
  int most_magnitude = 300;
};

template <class Ours, class Theirs>
Function of_one(Ours ours, Theirs theirs, bool is_for_positives = false, int most_magnitude = 300) {
  return {[=](const Real& x, const Real&) { return ours(x); },
          [=](mpfr_ptr y, mpfr_ptr x, mpfr_ptr) { return theirs(y, x, MPFR_RNDN); },
          is_for_positives, most_magnitude};
}

template <class Ours, class Theirs>
Function of_two(Ours ours, Theirs theirs, bool is_for_positives = false, int most_magnitude = 300) {
  return {ours, [=](mpfr_ptr y, mpfr_ptr a, mpfr_ptr b) { return theirs(y, a, b, MPFR_RNDN); },
          is_for_positives, most_magnitude};
}

std::map<std::string, Function> functions() {
  const auto root_of = [](unsigned n) {
    return of_one(
        [n](const Real& x) { return root(x, n); },
        [n](mpfr_ptr y, mpfr_ptr x, mpfr_rnd_t way) { return mpfr_rootn_ui(y, x, n, way); },
        n % 2 == 0);
  };
  const auto power_of = [](int n) {
    return of_one(
        [n](const Real& x) { return pow(x, n); },
        [n](mpfr_ptr y, mpfr_ptr x, mpfr_rnd_t way) { return mpfr_pow_si(y, x, n, way); });
  };
  return {
      {"+", of_two(std::plus(), mpfr_add)},
      {"-", of_two(std::minus(), mpfr_sub)},
      {"*", of_two(std::multiplies(), mpfr_mul)},
      {"/", of_two(std::divides(), mpfr_div)},
      {"agm", of_two(agm, mpfr_agm, true)},
      {"pow", of_two([](const Real& a, const Real& b) { return pow(a, b); }, mpfr_pow, true, 8)},
      {"sqrt", of_one([](const Real& x) { return sqrt(x); }, mpfr_sqrt, true)},
      {"root 3", root_of(3)},
      {"root 1000", root_of(1000)},
      {"power 13", power_of(13)},
      {"power -6", power_of(-6)},
      {"log", of_one(log, mpfr_log, true)},
      {"exp", of_one(exp, mpfr_exp, false, 16)},
      {"sin", of_one(sin, mpfr_sin)},
      {"cos", of_one(cos, mpfr_cos)},
      {"atan", of_one(atan, mpfr_atan)}};
}

/// Of random bits or long runs, often near 1, and with a radius under a quarter of it if `is_wide`.
Real draw(std::mt19937_64& random, const Function& function, std::uint64_t precision,
          bool is_wide) {
  const std::uint64_t limbs = precision / 64 + 1;
  Integer mantissa = Integer::from_limbs(random() % 2 == 0 ? test::random_limbs(limbs, random)
                                                           : test::long_runs(limbs, random));
  mantissa = low_bits(mantissa, random() % 4 == 0 ? random() % precision : precision - 2) + 1;
  const auto bits = static_cast<std::int64_t>(mantissa.bits());
  const auto below = [&](std::uint64_t end) { return static_cast<std::int64_t>(random() % end); };
  std::int64_t magnitude =
      random() % 2 == 0
          ? below(7) - 3
          : function.most_magnitude - below(2 * std::min<std::uint64_t>(precision, 10'000));
  std::int64_t exponent = magnitude - bits;
  if (random() % 8 == 0) {
    exponent = 1 - static_cast<std::int64_t>(precision);
    mantissa = (Integer(1) << -exponent) + (mantissa >> below(bits)) * (below(3) - 1);
    magnitude = 0;
  }
  if (!function.is_for_positives && random() % 2 == 0) mantissa = -mantissa;
  const Real::Radius radius{is_wide ? random() % 1024 : 0,
                            magnitude - 13 - below(random() % 2 == 0 ? 8 : precision)};
  return Real(mantissa, exponent, radius, precision);
}

void expect_holds_mpfr(std::mt19937_64& random, const Function& function, std::uint64_t precision,
                       bool is_wide) {
  const Real a = draw(random, function, precision, is_wide);
  const Real b = draw(random, function, precision, is_wide);
  const Real result = function.ours(a, b);
  EXPECT_LE(result.mantissa().bits(), precision);
  if (!is_wide) {
    EXPECT_GE(sure_bits(result), precision - 8);
  }
  for (const auto& [left, right] : {std::pair(0, 0), {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}) {
    Mpfr expected(precision + 5 * std::min<std::uint64_t>(precision, 10'000) + 1000);
    function.theirs(*expected, *Mpfr(a, left), *Mpfr(b, right));
    EXPECT_TRUE(holds(result, expected));
    if (!is_wide) break;
  }
}

TEST(Real, EachFunctionHoldsMpfrsValueAcrossItsOperandsAndLosesFewBits) {
  std::mt19937_64 random(1);
  for (const auto& [name, function] : functions()) {
    for (int trial = 0; trial < 120 && !HasFailure(); ++trial) {
      SCOPED_TRACE(name + ", trial " + std::to_string(trial));
      expect_holds_mpfr(random, function, 64 + random() % (trial % 10 < 2 ? 2500 : 200),
                        trial % 2 == 0);
    }
  }
}

class LongReals : public test::UnderBudgets {};

TEST_P(LongReals, HoldMpfrsValue) {
  std::mt19937_64 random(4);
  for (const auto& [name, function] : functions()) {
    // The last is too long for GMP to keep.
    for (const std::uint64_t precision : {9000, 9001, 9002, 9003, 140'000}) {
      SCOPED_TRACE(name + " to " + std::to_string(precision));
      expect_holds_mpfr(random, function, precision, precision == 9001);
    }
  }
}

// From here on a quotient comes without its remainder.
TEST_P(LongReals, QuotientsOfEitherSignHoldMpfrsValue) {
  constexpr std::uint64_t kPrecision = 300'000;
  std::mt19937_64 random(5);
  const auto number = [&](int sign) {
    return Real(Integer::from_limbs(test::random_limbs(kPrecision / 64, random), sign < 0),
                kPrecision);
  };
  for (const auto& [left, right] : {std::pair(1, 1), {-1, 1}, {1, -1}, {-1, -1}}) {
    const Real a = number(left);
    const Real b = number(right);
    Mpfr expected(2 * kPrecision);
    mpfr_div(*expected, *Mpfr(a, 0), *Mpfr(b, 0), MPFR_RNDN);
    EXPECT_TRUE(holds(a / b, expected)) << left << " over " << right;
    EXPECT_GE(sure_bits(a / b), kPrecision - 8);
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, LongReals, testing::Values(test::cpu_budgets()[0]),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Gpu, LongReals, testing::Values(test::gpu_budgets()[0]),
                         testing::PrintToStringParamName());

TEST(Real, BothFormulasOfEachConstantHoldMpfrsValue) {
  const auto lemniscate = [](mpfr_ptr x, mpfr_rnd_t way) {
    Mpfr pi(mpfr_get_prec(x));
    mpfr_const_pi(*pi, way);
    mpfr_sqrt_ui(x, 2, way);
    mpfr_agm(x, x, *Mpfr(Real(1, 64), 0), way);
    mpfr_div(x, *pi, x, way);
    return mpfr_mul_ui(x, x, 2, way);
  };
  const std::map<std::string_view, std::function<int(mpfr_ptr, mpfr_rnd_t)>> theirs = {
      {"pi", mpfr_const_pi},
      {"e", [](mpfr_ptr x, mpfr_rnd_t way) { return mpfr_exp(x, *Mpfr(Real(1, 64), 0), way); }},
      {"phi",
       [](mpfr_ptr x, mpfr_rnd_t way) {
         mpfr_sqrt_ui(x, 5, way);
         mpfr_add_ui(x, x, 1, way);
         return mpfr_div_ui(x, x, 2, way);
       }},
      {"catalan", mpfr_const_catalan},
      {"euler", mpfr_const_euler},
      {"lemniscate", lemniscate},
      {"sqrt(2)", [](mpfr_ptr x, mpfr_rnd_t way) { return mpfr_sqrt_ui(x, 2, way); }},
      {"log(2)", mpfr_const_log2},
      {"zeta(3)", [](mpfr_ptr x, mpfr_rnd_t way) { return mpfr_zeta_ui(x, 3, way); }},
      {"zeta(5)", [](mpfr_ptr x, mpfr_rnd_t way) { return mpfr_zeta_ui(x, 5, way); }},
      {"gamma(1/4)", [](mpfr_ptr x, mpfr_rnd_t way) {
         return mpfr_gamma(x, *Mpfr(Real(1, -2, {}, 64), 0), way);
       }}};
  for (const real::NamedConstant& row : real::named_constants()) {
    for (const std::uint64_t bits : {128, 200, 333, 1700, 4001}) {
      Mpfr expected(bits + 200);
      theirs.at(row.name)(*expected, MPFR_RNDN);
      for (const real::Method& method : {row.first, row.second}) {
        const Real value = method.compute(bits);
        EXPECT_TRUE(holds(value, expected)) << row.name << " by " << method.name;
        EXPECT_GE(sure_bits(value), bits - 16) << row.name << " by " << method.name;
      }
    }
  }
}

TEST(Real, GammaOfAFractionHoldsMpfrsValue) {
  for (const int eighths : {1, 3, 7, 9, 803, -1, -13, -805}) {
    Mpfr expected(900);
    mpfr_gamma(*expected, *Mpfr(Real(eighths, -3, {}, 64), 0), MPFR_RNDN);
    const Real value = real::gamma({eighths, 8}, 700);
    EXPECT_TRUE(holds(value, expected)) << eighths;
    EXPECT_GE(sure_bits(value), 690) << eighths;
  }
}

TEST(Real, ASeriesOfAnyPolynomialsHoldsItsSumTermByTerm) {
  std::mt19937_64 random(2);
  const auto polynomial = [&](std::size_t size, bool is_positive) {
    std::vector<Integer> f(size);
    for (Integer& c : f)
      c = Integer(random() >> 4 | 1ULL << 59) * (is_positive || random() % 2 == 0 ? 1 : -1);
    return f;
  };
  for (int trial = 0; trial < 30; ++trial) {
    const std::size_t size = 1 + random() % 5;
    PolynomialSeries series{polynomial(1 + random() % 10, false),
                            polynomial(1 + random() % size, false), polynomial(size, true)};
    series.q.back() *= 5;
    // So that q is still far from its leading term when the sum ends.
    if (trial % 3 == 0) series.q.front() <<= 50;
    Mpfr sum(3000);
    Mpfr weight(3000);
    Mpfr term(3000);
    mpfr_set_z(*sum, test::to_mpz(series.a[0]).get_mpz_t(), MPFR_RNDN);
    mpfr_set_ui(*weight, 1, MPFR_RNDN);
    for (std::uint64_t k = 1; mpfr_get_exp(*weight) > -2000; ++k) {
      const auto at = [k](const std::vector<Integer>& f) {
        mpz_class value = 0;
        for (std::size_t i = f.size(); i-- != 0;) value = value * k + test::to_mpz(f[i]);
        return value;
      };
      mpfr_mul_z(*weight, *weight, at(series.p).get_mpz_t(), MPFR_RNDN);
      mpfr_div_z(*weight, *weight, at(series.q).get_mpz_t(), MPFR_RNDN);
      mpfr_mul_z(*term, *weight, at(series.a).get_mpz_t(), MPFR_RNDN);
      mpfr_add(*sum, *sum, *term, MPFR_RNDN);
    }
    const Real value = sum_series(series, 1000);
    EXPECT_TRUE(holds(value, sum)) << trial;
    EXPECT_GE(sure_bits(value), 970) << trial;
  }
}

TEST(Real, ABadSeriesIsRefusedWithTheReason) {
  const auto expect_refusal = [](const PolynomialSeries& series, const std::string& reason) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, reason,
                           [&] { sum_series(series, 1'000'000'000); }));
  };
  expect_refusal({.p = {0, 1}}, "diverges");
  expect_refusal({.p = {0, -3}, .q = {1, 2}}, "diverges");
  expect_refusal({.p = {0, 0, 1}, .q = {1, 2, 1}}, "too slowly");
  expect_refusal({.p = {1'000'000}, .q = {1'000'001}}, "too slowly");
  expect_refusal({.p = {Integer(1) << 62}, .q = {0, 1}}, "too slowly");
  expect_refusal({.q = {-49'000'000, 0, 1}}, "q is zero at term 7000");
  expect_refusal({.q = {0, 0}}, "q is zero");
}

TEST(Real, AnOperandThatReachesOutsideTheDomainIsRefused) {
  const Real one(1, 100);
  const Real doubtful(1, -10, {1, -9}, 100);
  const auto refuses = [](const std::string& words, const std::function<void()>& action) {
    return fails_with(ErrorCode::invalid_argument, words, action);
  };
  EXPECT_TRUE(refuses("division by zero", [&] { return one / 0; }));
  EXPECT_TRUE(refuses("cannot be told from zero", [&] { return one / doubtful; }));
  EXPECT_TRUE(refuses("cannot be told from zero", [&] { return sqrt(doubtful); }));
  EXPECT_TRUE(refuses("negative", [&] { return log(-one); }));
  EXPECT_TRUE(refuses("negative", [&] { return agm(one, -one); }));
  EXPECT_TRUE(refuses("even degree", [&] { return root(-one, 4); }));
  EXPECT_TRUE(refuses("too large", [&] { return pow(one * 3, Integer(1) << 62); }));
  EXPECT_TRUE(refuses("no constant", [&] { return Real::constant("tau", 100); }));
  EXPECT_TRUE(refuses("does not settle", [&] { return (one / 3).to_string(40); }));
  EXPECT_EQ((-one / 3).to_string(20), "-0.33333333333333333333");
  EXPECT_EQ(doubtful.to_string(2), "0.00");
}

}  // namespace
}  // namespace teralimb
