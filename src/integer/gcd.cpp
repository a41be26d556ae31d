#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "src/integer/large.hpp"
#include "teralimb/integer.hpp"

// Schönhage's half-gcd, with the stopping rule of N. Möller, "On Schönhage's algorithm and
// subquadratic integer gcd computation" (2008). It is made of `Integer` operations, so it keeps to
// the budgets and can be cancelled.

namespace teralimb {
namespace {

using integer::Access;
using integer::Word;
using kernels::Wide;

constexpr Word kWideBits = 128;
/// Up to this size, steps are found two limbs at a time, as by Lehmer.
constexpr Word kLehmerBits = 8192;

using Pair = std::array<Integer, 2>;

/// The numbers as they were are this times the numbers as they are. Its determinant is 1, and no
/// entry is negative.
using Matrix = std::array<Pair, 2>;

Word bits_of(const Pair& x) { return std::max(x[0].bits(), x[1].bits()); }

void append(std::optional<Matrix>& steps, Matrix later) {
  if (!steps) return void(steps = std::move(later));
  for (Pair& row : *steps) {
    row = {row[0] * later[0][0] + row[1] * later[1][0],
           row[0] * later[0][1] + row[1] * later[1][1]};
  }
}

Wide to_wide(const Integer& x) {
  std::array<Word, 2> limbs{};
  x.to_limbs(limbs);
  return Wide{limbs[1]} << 64 | limbs[0];
}

Integer from_wide(Wide x) {
  return Integer::from_limbs(std::array{static_cast<Word>(x), static_cast<Word>(x >> 64)});
}

/// `halve` for numbers of two limbs, whose matrix has entries of one.
std::optional<Matrix> halve_wide(Pair& numbers, Word floor_bits) {
  const Wide floor = Wide{1} << floor_bits;
  std::array<Wide, 2> x = {to_wide(numbers[0]), to_wide(numbers[1])};
  std::array<std::array<Word, 2>, 2> steps = {{{1, 0}, {0, 1}}};
  for (int i = x[0] < x[1] ? 1 : 0; x[i] - x[1 - i] >= floor; i = 1 - i) {
    const auto quotient = static_cast<Word>((x[i] - floor) / x[1 - i]);
    x[i] -= quotient * x[1 - i];
    for (auto& row : steps) row[1 - i] += quotient * row[i];
    if (x[i] >= x[1 - i]) break;
  }
  if (steps[0][1] == 0 && steps[1][0] == 0) return std::nullopt;
  numbers = {from_wide(x[0]), from_wide(x[1])};
  return Matrix{Pair{steps[0][0], steps[0][1]}, Pair{steps[1][0], steps[1][1]}};
}

/// Takes the smaller from the larger as often as leaves it more than `floor_bits` bits.
std::optional<Matrix> subtract_multiple(Pair& x, Word floor_bits) {
  const int i = x[0] < x[1] ? 1 : 0;
  if ((x[i] - x[1 - i]).bits() <= floor_bits) return std::nullopt;
  Division step = divide(x[i], x[1 - i]);
  if (step.remainder.bits() <= floor_bits) {
    step.quotient -= 1;
    step.remainder += x[1 - i];
  }
  x[i] = std::move(step.remainder);
  Matrix matrix = {Pair{1, 0}, Pair{0, 1}};
  matrix[i][1 - i] = std::move(step.quotient);
  return matrix;
}

std::optional<Matrix> halve(Pair& x);

/// Takes the steps that halve the numbers' bits from `bit` up. They hold for the whole numbers.
std::optional<Matrix> halve_above(Pair& x, Word bit) {
  Pair high = {x[0] >> bit, x[1] >> bit};
  std::optional<Matrix> steps = halve(high);
  if (!steps) return std::nullopt;
  const Matrix& m = *steps;
  x = {low_bits(x[0], bit), low_bits(x[1], bit)};
  x = {(high[0] << bit) + (m[1][1] * x[0] - m[0][1] * x[1]),
       (high[1] << bit) + (m[0][0] * x[1] - m[1][0] * x[0])};
  return steps;
}

/// Euclid's steps on two numbers of n bits, for as long as both keep more than n / 2 + 1 bits.
/// Empty if there are none.
std::optional<Matrix> halve(Pair& x) {
  const Word bits = bits_of(x);
  const Word floor_bits = bits / 2 + 1;
  if (std::min(x[0].bits(), x[1].bits()) <= floor_bits) return std::nullopt;
  if (bits <= kWideBits) return halve_wide(x, floor_bits);

  const Word window_bits = bits <= kLehmerBits ? kWideBits : bits - bits / 2;
  std::optional<Matrix> steps;
  for (;;) {
    // Halving any more of the top would take the numbers below the floor.
    const Word top_bits = std::min(window_bits, 2 * (bits_of(x) - floor_bits) - 1);
    std::optional<Matrix> next = halve_above(x, bits_of(x) - top_bits);
    if (!next) next = subtract_multiple(x, floor_bits);
    if (!next) return steps;
    append(steps, std::move(*next));
  }
}

}  // namespace

Integer gcd(const Integer& a, const Integer& b) {
  if (Access::is_small(a) && Access::is_small(b)) {
    return Access::from_gmp([&](mpz_ptr x) { mpz_gcd(x, Access::mpz(a), Access::mpz(b)); });
  }
  const Engine engine = integer::engine_of(a, b);
  const EngineScope scope(engine);
  Pair x = {abs(a), integer::on(engine, abs(b))};
  for (;;) {
    if (x[0] < x[1]) std::swap(x[0], x[1]);
    if (x[1].sign() == 0) return x[0];
    x[0] %= x[1];
    if (Access::is_small(x[1])) return gcd(x[0], x[1]);
    halve_above(x, bits_of(x) / 2);
  }
}

Integer lcm(const Integer& a, const Integer& b) {
  if (a.sign() == 0 || b.sign() == 0) return 0;
  const EngineScope scope(integer::engine_of(a, b));
  return abs(a * (b / gcd(a, b)));
}

}  // namespace teralimb
