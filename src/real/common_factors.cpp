#include "src/real/common_factors.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "kernels/common/check_prime.hpp"
#include "kernels/common/odd_divisor.hpp"
#include "src/integer/primes.hpp"

namespace teralimb::real {
namespace {

/// How often a prime divides the product over any `count` consecutive terms, at least.
Word multiplicity(const kernels::Factors& factors, Word prime, Word count) {
  const auto magnitude = [](std::int64_t x) {
    return x < 0 ? 0 - static_cast<Word>(x) : static_cast<Word>(x);
  };
  Word in_factorial = 0;
  for (Word multiples = count; multiples >= prime;) in_factorial += multiples /= prime;
  Word total = 0;
  for (const kernels::Linear& factor : std::span(factors.of, factors.count)) {
    Word slope = magnitude(factor.slope);
    Word offset = magnitude(factor.offset);
    const auto divides_slope = [&] { return slope == 0 || (slope >= prime && slope % prime == 0); };
    for (; (slope | offset) != 0 && divides_slope() && offset % prime == 0; total += count) {
      slope /= prime;
      offset /= prime;
    }
    if (!divides_slope()) total += in_factorial;
  }
  return total;
}

}  // namespace

double CommonFactors::bits_each(const Terms& terms, Word count) {
  // Those of count! over count, less a level or two and what the smallest primes would give.
  constexpr double kLackingBits = 5;
  const auto varying = [](const kernels::Factors& factors) {
    return std::ranges::count_if(std::span(factors.of, factors.count),
                                 [](const kernels::Linear& factor) { return factor.slope != 0; });
  };
  return static_cast<double>(std::min(varying(terms.p), varying(terms.q))) *
         std::max(std::log2(static_cast<double>(count + 1)) - kLackingBits, 0.0);
}

Word CommonFactors::p_zero_limbs(Word count) const {
  return (multiplicity(terms_.p, 2, count) - twos_) / 64;
}

Word CommonFactors::q_zero_limbs(Word count) const {
  const Word shift = terms_.polynomials != nullptr ? terms_.polynomials->shift : 0;
  return (multiplicity(terms_.q, 2, count) + count * shift - twos_) / 64;
}

Divisor CommonFactors::merge(Word count, Word zero_limbs, double least_bits) {
  std::vector<Word> shared;
  Divisor divisor;
  if (std::isfinite(least_bits)) {
    const Word end = std::max(sieved_, count + 1);
    for (const Word prime : integer::primes_between(std::exchange(sieved_, end), end))
      powers_.push_back({prime, std::log2(static_cast<double>(prime)) * (1 - 0x1p-34)});
    for (const Power& power : powers_) {
      shared.push_back(std::min(multiplicity(terms_.p, power.prime, count),
                                multiplicity(terms_.q, power.prime, count)) -
                       power.exponent);
      divisor.bits += static_cast<double>(shared.back()) * power.prime_bits;
    }
  }
  for (Power& power : powers_) power.exponent *= 2;
  if (divisor.bits < least_bits) {
    divisor = {};
  } else {
    divisor.words = {1};
    for (std::size_t i = 0; i < powers_.size(); ++i) {
      powers_[i].exponent += shared[i];
      for (Word left = shared[i]; left != 0; --left) {
        if (kernels::Wide{divisor.words.back()} * powers_[i].prime >> 64 != 0)
          divisor.words.push_back(1);
        divisor.words.back() *= powers_[i].prime;
      }
    }
  }

  twos_ = 2 * twos_ + 64 * zero_limbs;
  bits_ = 2 * bits_ + divisor.bits + 64 * static_cast<double>(zero_limbs);
  residue_ = kernels::check_multiply_add(residue_, residue_, 0);
  for (const Word word : divisor.words) residue_ = kernels::check_multiply_add(residue_, word, 0);
  residue_ = kernels::mul_mod(residue_, kernels::limb_weight(zero_limbs), kernels::kCheckPrime);
  return divisor;
}

// Hensel's lifting of z = -1 / d: if 1 + d z is e times a power of two, z gains e z times that.
storage::Slice inverse_of(natural::Context& context, const Divisor& divisor, Word limbs) {
  using storage::Slice;
  Word low = 1;
  for (const Word word : divisor.words) low *= word;

  std::vector<Word> words = divisor.words;
  const Word count = std::bit_ceil(words.size());
  words.resize(count + 1, 1);
  words.push_back(0 - kernels::OddDivisor(low).inverse());
  const Slice uploaded = context.upload(words);
  Slice d{uploaded.block, 0, 1, 1, count};
  while (d.items > 1) d = multiply(context, d.evens(), d.odds());
  d = d.item(0).low(static_cast<Word>(divisor.bits / 64) + 2);

  const Slice z = context.allocate(limbs);
  sum(context, z.low(1), {uploaded.top(1)});
  for (int steps = std::bit_width(limbs - 1); steps != 0; --steps) {
    const Word known = kernels::ceil_div(limbs, Word{1} << steps);
    const Word next = kernels::ceil_div(limbs, Word{1} << (steps - 1));
    const Slice error = context.allocate(std::min(next, known + d.limbs));
    multiply(context, error, d, z.low(known), {.addend = uploaded.part(count, 1)});
    multiply(context, z.part(known, next - known), z.low(known), error.above(known));
  }
  return sum(context, limbs, {-natural::Term(z)});
}

}  // namespace teralimb::real
