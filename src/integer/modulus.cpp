#include "teralimb/modulus.hpp"

#include <cstdlib>
#include <vector>

#include "src/integer/large.hpp"
#include "src/integer/modulus.hpp"
#include "src/natural/modulus.hpp"

namespace teralimb {
namespace {

using integer::Access;
using integer::least_residue;
using integer::Word;

/// From this size on, kept transforms are quicker than GMP's division.
constexpr Word kLeastPreparedLimbs = 272;
/// The same for the engine's fold beside one by GMP, for that beside a division, and for a power by
/// folds beside GMP's own.
constexpr Word kLeastEngineFoldLimbs = 1024;
constexpr Word kLeastFoldedLimbs = 6;
constexpr Word kLeastOwnPowerLimbs = 256;
/// And for a power by kept transforms.
constexpr Word kLeastPreparedPowerLimbs = 384;
/// GMP's modular power cannot be cancelled, so it gets none of more than about a second's work.
constexpr double kMostGmpPowerWork = 2e8;

std::optional<natural::SpecialForm> special_form(const Integer& value) {
  const auto c = static_cast<std::int64_t>(integer::low_limb(value));
  if (Integer(c).bits() > natural::SpecialForm::kMostBits) return std::nullopt;
  const Integer multiple = value - c;
  const Word n = integer::trailing_zeros(multiple);
  if (multiple.bits() - n > 64) return std::nullopt;
  return natural::SpecialForm{integer::low_limb(multiple >> n), n, c};
}

/// `natural::Modulus::fold` of a small number, which leaves a quotient of at most a limb or two.
void fold(Integer& number, const natural::SpecialForm& form) {
  const mpz_ptr x = Access::mpz(number);
  Integer high = number >> form.n;
  const mpz_ptr quotient = Access::mpz(high);
  mpz_fdiv_r_2exp(x, x, form.n);
  if (form.k != 1) number += Integer(mpz_fdiv_q_ui(quotient, quotient, form.k)) << form.n;
  if (std::abs(form.c) == 1) return (form.c < 0 ? mpz_add : mpz_sub)(x, x, quotient);
  (form.c < 0 ? mpz_addmul_ui : mpz_submul_ui)(x, quotient, std::abs(form.c));
}

void require_power(const Integer& exponent, const Integer& modulus) {
  if (modulus.sign() == 0) throw Error(ErrorCode::invalid_argument, "the modulus is zero");
  if (exponent.sign() < 0) throw Error(ErrorCode::invalid_argument, "the exponent is negative");
}

bool is_power_for_gmp(const Integer& exponent, const Integer& modulus) {
  const auto limbs = static_cast<double>(modulus.limbs());
  // On short moduli, the calls of any other way would cost more than the arithmetic.
  return Access::is_small(exponent) &&
         (modulus.limbs() < kLeastOwnPowerLimbs ||
          (modulus.limbs() < kLeastPreparedPowerLimbs &&
           static_cast<double>(exponent.bits()) * limbs * limbs < kMostGmpPowerWork));
}

Integer power_by_gmp(const Integer& base, const Integer& exponent, const Integer& modulus) {
  if (!Access::is_small(base)) return power_by_gmp(base % modulus, exponent, modulus);
  return Access::from_gmp([&](mpz_ptr x) {
    mpz_powm(x, Access::mpz(base), Access::mpz(exponent), Access::mpz(modulus));
  });
}

}  // namespace

struct Modulus::State {
  /// First, so that the pool outlives what is prepared.
  Engine engine;
  Integer value;
  std::optional<natural::SpecialForm> form = {};
  /// Used within the engine's lock.
  std::optional<natural::Modulus> prepared = {};
};

Modulus::Modulus(const Integer& value)
    : state_(std::make_shared<State>(State{integer::engine_of(value), abs(value)})) {
  require_power(0, value);
  if (value.limbs() >= kLeastFoldedLimbs) state_->form = special_form(state_->value);
  if (value.limbs() < (state_->form ? kLeastEngineFoldLimbs : kLeastPreparedLimbs)) return;
  integer::Calculation c(natural::modular_product_cost(value.limbs()), value);
  state_->prepared.emplace(c.context(), c.a(), state_->form);
}

const Integer& Modulus::value() const { return state_->value; }

Integer Modulus::reduce(const Integer& x) const {
  const EngineScope scope(state_->engine);
  return least_residue(integer::on(state_->engine, x), value());
}

Integer Modulus::multiply(const Integer& a, const Integer& b) const {
  if (!state_->prepared) {
    Integer product = a * b;
    if (state_->form && product.limbs() <= 2 * value().limbs()) fold(product, *state_->form);
    return Access::is_small(product) ? least_residue(std::move(product), value()) : reduce(product);
  }
  const EngineScope scope(state_->engine);
  const auto factor = [&](const Integer& x) {
    return x.sign() < 0 || x.bits() > value().bits() ? reduce(x) : integer::on(state_->engine, x);
  };
  const Integer x = factor(a);
  const std::optional<Integer> y = &a == &b ? std::nullopt : std::optional(factor(b));
  if (x.sign() == 0 || (y && y->sign() == 0)) return 0;
  integer::Calculation c(natural::modular_product_cost(value().limbs()), x, y ? *y : x);
  return c.checked([&] { return c.result(state_->prepared->multiply(c.context(), c.a(), c.b())); });
}

// By sliding windows.
Integer Modulus::pow(const Integer& base, const Integer& exponent) const {
  require_power(exponent, value());
  const bool folds = state_->form && value().limbs() >= kLeastOwnPowerLimbs;
  if (!folds && is_power_for_gmp(exponent, value())) return power_by_gmp(base, exponent, value());
  const EngineScope scope(state_->engine);
  // A window of w bits keeps 2^(w - 1) residues, so wider ones would save little for their room.
  const Word size = exponent.bits();
  const Word width = size > 240 ? 5 : size > 80 ? 4 : size > 24 ? 3 : size > 7 ? 2 : 1;
  // A negative base is left for last, since a short one has short powers.
  std::vector<Integer> odd_powers = {reduce(abs(base))};
  const Integer squared = width > 1 ? square(odd_powers[0]) : 0;
  while (odd_powers.size() < Word{1} << (width - 1))
    odd_powers.push_back(multiply(odd_powers.back(), squared));

  Integer power = reduce(1);
  for (Word end = size; end != 0;) {
    Word first = test_bit(exponent, end - 1) ? end - std::min(end, width) : end - 1;
    while (first + 1 != end && !test_bit(exponent, first)) ++first;
    unsigned window = 0;
    while (end != first) {
      window = 2 * window + (test_bit(exponent, --end) ? 1 : 0);
      power = square(power);
      if (end % 256 == 0) integer::poll();
    }
    if (window != 0) power = multiply(power, odd_powers[window / 2]);
  }
  return base.sign() < 0 && test_bit(exponent, 0) ? reduce(-power) : power;
}

Integer pow_mod(const Integer& base, const Integer& exponent, const Integer& modulus) {
  require_power(exponent, modulus);
  if (modulus.limbs() < kLeastOwnPowerLimbs && Access::is_small(exponent))
    return power_by_gmp(base, exponent, modulus);
  const Engine engine = integer::engine_of(base, Access::is_small(exponent) ? modulus : exponent);
  const EngineScope scope(engine);
  return Modulus(integer::on(engine, modulus)).pow(base, exponent);
}

}  // namespace teralimb
