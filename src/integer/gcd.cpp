#include "src/integer/euclid.hpp"
#include "src/integer/in_ram.hpp"
#include "src/integer/modulus.hpp"
#include "teralimb/number_theory.hpp"

// What Euclid's algorithm gives.

namespace teralimb {
namespace {

using integer::Access;
using integer::Euclid;
using integer::least_residue;
using integer::low_limb;
using integer::Pair;

/// Up to this size, GMP's own steps lose nothing by their slower products.
constexpr std::uint64_t kMostGmpGcdLimbs = 8192;

/// Both magnitudes, on the current engine.
Pair magnitudes(const Integer& a, const Integer& b) {
  return {integer::on(current_engine(), abs(a)), integer::on(current_engine(), abs(b))};
}

/// For what `Euclid` leaves.
Bezout last_steps(const Pair& x) {
  if (x[0].sign() == 0 || x[1].sign() == 0) return {x[0] + x[1], x[0].sign(), x[1].sign()};
  Bezout found;
  mpz_gcdext(Access::mpz(found.gcd), Access::mpz(found.s), Access::mpz(found.t), Access::mpz(x[0]),
             Access::mpz(x[1]));
  return found;
}

/// The gcd, and some cofactor of |a|.
Pair gcd_and_cofactor(const Integer& a, const Integer& b) {
  const Euclid euclid(magnitudes(a, b), Euclid::Keeps::cofactors);
  const Bezout last = last_steps(euclid.numbers());
  return {last.gcd, last.s * euclid.row()[1] - last.t * euclid.row()[0]};
}

}  // namespace

Integer gcd(const Integer& a, const Integer& b) {
  if (std::optional<Integer> found = integer::try_gmp(kMostGmpGcdLimbs, mpz_gcd, a, b))
    return std::move(*found);
  const EngineScope scope(integer::engine_of(a, b));
  const Pair x = Euclid(magnitudes(a, b), Euclid::Keeps::nothing).numbers();
  return x[0].sign() == 0 || x[1].sign() == 0 ? x[0] + x[1] : gcd(x[0], x[1]);
}

Integer lcm(const Integer& a, const Integer& b) {
  if (a.sign() == 0 || b.sign() == 0) return 0;
  const EngineScope scope(integer::engine_of(a, b));
  return abs(a * (b / gcd(a, b)));
}

Bezout gcdext(const Integer& a, const Integer& b) {
  if (Access::is_small(a) && Access::is_small(b)) {
    Bezout found;
    mpz_gcdext(Access::mpz(found.gcd), Access::mpz(found.s), Access::mpz(found.t), Access::mpz(a),
               Access::mpz(b));
    return found;
  }
  if (b.sign() == 0) return {abs(a), a.sign(), 0};
  const EngineScope scope(integer::engine_of(a, b));
  auto [divisor, s] = gcd_and_cofactor(a, b);
  const Integer period = abs(b) / divisor;
  s = least_residue(s, period);
  if (s << 1 > period) s -= period;
  s *= a.sign();
  Integer t = (divisor - a * s) / b;
  return {std::move(divisor), std::move(s), std::move(t)};
}

Integer invert(const Integer& a, const Integer& modulus) {
  if (modulus.sign() == 0) throw Error(ErrorCode::invalid_argument, "the modulus is zero");
  bool exists = false;
  const auto by_gmp = [&](mpz_ptr x, mpz_srcptr y, mpz_srcptr m) {
    exists = mpz_invert(x, y, m) != 0;
    if (!exists) mpz_set_ui(x, 0);
  };
  std::optional<Integer> inverse = integer::try_gmp(kMostGmpGcdLimbs, by_gmp, a, modulus);
  if (!inverse) {
    const EngineScope scope(integer::engine_of(a, modulus));
    const auto [divisor, s] = gcd_and_cofactor(a, modulus);
    exists = divisor == 1;
    inverse = least_residue(s * a.sign(), abs(modulus));
  }
  if (exists) return std::move(*inverse);
  throw Error(ErrorCode::invalid_argument,
              "there is no inverse, as the number shares a factor with the modulus");
}

// The symbol is that of the first column of the matrix of all the steps, so the congruence behind
// `alternating_sum` gives it from the sum of the quotients.
int jacobi(const Integer& a, const Integer& n) {
  if (n.sign() <= 0 || !test_bit(n, 0))
    throw Error(ErrorCode::invalid_argument,
                "a Jacobi symbol's second argument is odd and positive");
  const auto by_gmp = [](mpz_ptr x, mpz_srcptr top, mpz_srcptr bottom) {
    mpz_set_si(x, mpz_jacobi(top, bottom));
  };
  if (const auto symbol = integer::try_gmp(kMostGmpGcdLimbs, by_gmp, a, n)) return symbol->sign();
  const EngineScope scope(integer::engine_of(a, n));
  const Integer top = least_residue(a, n);
  if (Access::is_small(n)) return jacobi(top, n);

  const Euclid euclid(magnitudes(top, n), Euclid::Keeps::symbol);
  const Pair& x = euclid.numbers();
  const Bezout last = last_steps(x);
  if (last.gcd != 1) return 0;
  // The steps that take what is left to (1, 0).
  Pair column = {-last.t, last.s};
  if (column[1].sign() <= 0) column = {column[0] + x[0], column[1] + x[1]};
  const std::uint64_t sum =
      euclid.alternating_sum() +
      integer::alternating_sum({Pair{x[0], column[0]}, Pair{x[1], column[1]}});
  const std::uint64_t d =
      low_limb((euclid.row()[0] * (column[0] & 7) + euclid.row()[1] * (column[1] & 7)));
  const std::uint64_t c = low_limb(n);
  return (c * (sum + 3) - low_limb(top) - d + c + 1) % 8 == 2 ? 1 : -1;
}

}  // namespace teralimb
