#include <bit>
#include <cmath>
#include <numeric>

#include "src/integer/exchange.hpp"
#include "src/integer/in_ram.hpp"
#include "src/integer/powers.hpp"
#include "teralimb/number_theory.hpp"

namespace teralimb {
namespace {

using integer::Word;

/// Up to this size, GMP's own steps lose nothing by their slower products.
constexpr Word kMostGmpRootLimbs = 1 << 15;
/// A double gives a root of so many bits to well within one.
constexpr Word kDoubleRootBits = 40;

Integer newton_step(const Integer& x, Word n, const Integer& y, const Integer& lower_power) {
  return (y * (n - 1) + x / lower_power) / n;
}

/// Of a positive number: no less than its root rounded down, and as a rule at most 2 more.
Integer rough_root(const Integer& x, Word n) {
  const auto by_gmp = [n](mpz_ptr y, mpz_srcptr power, mpz_srcptr) { mpz_root(y, power, n); };
  if (std::optional<Integer> y = integer::try_gmp(kMostGmpRootLimbs, by_gmp, x))
    return std::move(*y);
  const Word bits = kernels::ceil_div(x.bits(), n);
  if (bits <= kDoubleRootBits)
    return Integer::from_double(std::exp2(integer::log2_magnitude(x) / static_cast<double>(n)) +
                                0.25);
  // A step squares the relative error and multiplies it by about n / 2, and never ends too low.
  const Word low_bits = std::max<Word>((bits - std::min<Word>(bits, std::bit_width(n) + 6)) / 2, 1);
  const Integer y = rough_root(x >> n * low_bits, n) + 1;
  return newton_step(x >> (n - 1) * low_bits, n, y << low_bits, pow(y, n - 1));
}

}  // namespace

Integer root(const Integer& x, std::uint64_t n) {
  if (n == 0) throw Error(ErrorCode::invalid_argument, "there is no root of degree 0");
  if (x.sign() < 0 && n % 2 == 0)
    throw Error(ErrorCode::invalid_argument, "a negative number has no root of even degree");
  if (x.sign() < 0) return -root(-x, n);
  if (n <= 2) return n == 1 ? x : sqrt(x);
  if (n >= x.bits()) return x.sign();
  const auto by_gmp = [n](mpz_ptr y, mpz_srcptr power, mpz_srcptr) { mpz_root(y, power, n); };
  if (std::optional<Integer> y = integer::try_gmp(kMostGmpRootLimbs, by_gmp, x))
    return std::move(*y);
  const EngineScope scope(integer::engine_of(x));
  for (Integer y = rough_root(x, n);;) {
    const Integer lower_power = pow(y, n - 1);
    if (lower_power * y <= x || integer::is_simulated()) return y;
    y = newton_step(x, n, y, lower_power);
  }
}

bool is_square(const Integer& x) {
  if (x.sign() < 0 || integer::Access::is_small(x))
    return x.sign() >= 0 && mpz_perfect_square_p(integer::Access::mpz(x)) != 0;
  // Residues rule out nearly every other number, and the first two take no pass over it.
  const auto is_residue = [](const Integer& residue, Word prime) {
    return jacobi(residue, prime) != -1;
  };
  const Word zeros = integer::trailing_zeros(x);
  if (zeros % 2 != 0 || test_bit(x, zeros + 1) || test_bit(x, zeros + 2)) return false;
  if (!is_residue(integer::residue_of(x), kernels::kCheckPrime)) return false;
  constexpr std::array<Word, 14> kPrimes = {3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47};
  const Integer residue =
      x % std::reduce(kPrimes.begin(), kPrimes.end(), Word{1}, std::multiplies());
  return std::ranges::all_of(kPrimes, [&](Word prime) { return is_residue(residue, prime); }) &&
         sqrt_remainder(x).remainder.sign() == 0;
}

}  // namespace teralimb
