#include "src/natural/magnitude.hpp"

#include <string>

#include "kernels/cpu/limb_residue.hpp"
#include "src/natural/newton.hpp"
#include "src/natural/products.hpp"
#include "src/natural/residues.hpp"
#include "src/natural/scans.hpp"
#include "src/product/check.hpp"

namespace teralimb::natural {
namespace {

using kernels::ceil_div;
using residues::kCheckPrime, residues::minus, residues::plus, residues::shifted, residues::times;

/// The residue of the bits of `x` from `bit` up, in their places.
Word high_residue(Context& context, const Slice& x, Word bit) {
  const Word limb = bit / 64;
  const std::vector<Word> shared = context.download(x.part(limb, 1));
  const Word cut = shared.empty() ? 0 : shared[0] & ((Word{1} << bit % 64) - 1);
  return shifted(minus(residue(context, x.above(limb)), cut % kCheckPrime), 64 * limb);
}

Word low_residue(Context& context, const Slice& x, Word bit) {
  const Word limbs = ceil_div(bit, 64);
  return minus(residue(context, x.low(limbs)), high_residue(context, x.low(limbs), bit));
}

/// A placeholder has all the bits of its limbs, so in a simulation a result is given the `bits`
/// that are likely. It has limbs enough for them.
Magnitude with_likely_bits(const Context& context, Magnitude x, Word bits) {
  if (context.simulation() == nullptr) return x;
  x.slice = x.slice.low(ceil_div(bits, 64));
  x.bits = std::min(bits, 64 * x.slice.limbs);
  return x;
}

}  // namespace

Magnitude measure(Context& context, const Slice& slice) {
  const auto [bits, found] = extent_of(context, slice);
  Slice kept = slice.low(ceil_div(bits, 64));
  const bool is_copied = 2 * kept.limbs < slice.block->limbs;
  if (is_copied) kept = sum(context, kept.limbs, {kept});
  const std::optional<Word> known =
      found && !is_copied ? found : context.noted_residue(is_copied ? kept : slice);
  return {kept, bits, known ? *known : residue(context, kept)};
}

void require_check(bool passed, const char* operation) {
  if (passed) return;
  throw Error(ErrorCode::wrong_result,
              std::string("a ") + operation +
                  " failed its residue check, which points to faulty RAM, disk or GPU, or to an "
                  "input that changed meanwhile; run it again, and report it if it recurs");
}

void require_intact(Context& context, const Magnitude& x) {
  context.job().retry(
      "it", [&] { require_check(context, residue(context, x.slice) == x.residue, "number"); });
}

Magnitude accept(Context& context, const Slice& slice, Word residue, const char* operation) {
  Magnitude result = measure(context, slice);
  require_check(context, result.residue == residue, operation);
  return result;
}

int compare(Context& context, const Magnitude& a, const Magnitude& b) {
  if (a.bits != b.bits) return a.bits < b.bits ? -1 : 1;
  const int order = a.slice == b.slice ? 0 : compare(context, a.slice, b.slice);
  require_check(context, order != 0 || a.residue == b.residue, "comparison");
  return order;
}

Magnitude add(Context& context, const Magnitude& a, const Magnitude& b) {
  const Slice total = sum(context, std::max(a.bits, b.bits) / 64 + 1, {a.slice, b.slice});
  return with_likely_bits(context, accept(context, total, plus(a.residue, b.residue), "sum"),
                          std::max(a.bits, b.bits) + (a.bits == b.bits ? 1 : 0));
}

Magnitude subtract(Context& context, const Magnitude& a, const Magnitude& b) {
  const Slice difference = sum(context, a.slice.limbs, {a.slice, -Term(b.slice)});
  return with_likely_bits(
      context, accept(context, difference, minus(a.residue, b.residue), "difference"), a.bits);
}

Magnitude shift_left(Context& context, const Magnitude& x, Word bits) {
  const Slice moved = sum(context, ceil_div(x.bits + bits, 64), {Term(x.slice) << bits});
  return with_likely_bits(context, accept(context, moved, shifted(x.residue, bits), "shift"),
                          x.bits + bits);
}

Magnitude high_part(Context& context, const Magnitude& x, Word bit) {
  if (bit >= x.bits) return {};
  Magnitude high =
      measure(context, sum(context, ceil_div(x.bits - bit, 64), {Term(x.slice) >> bit}));
  require_check(context,
                plus(shifted(high.residue, bit), low_residue(context, x.slice, bit)) == x.residue,
                "shift");
  return with_likely_bits(context, high, x.bits - bit);
}

Magnitude low_part(Context& context, const Magnitude& x, Word bit) {
  if (bit >= x.bits) return x;
  const Slice low = sum(context, ceil_div(bit, 64),
                        {x.slice, -Term(sum(context, 1, {Term(x.slice) >> bit})) << bit});
  const Word expected = minus(x.residue, high_residue(context, x.slice, bit));
  return with_likely_bits(context, accept(context, low, expected, "truncation"), bit);
}

BitField bit_field(Context& context, const Magnitude& x, Word bit, Word limbs) {
  const Word end = bit + 64 * limbs;
  const Slice slice = sum(context, limbs, {Term(x.slice) >> bit});
  const Magnitude field{slice, 64 * limbs, residue(context, slice)};
  const Word above = high_residue(context, x.slice, end);
  require_check(context,
                plus(plus(low_residue(context, x.slice, bit), shifted(field.residue, bit)),
                     above) == x.residue,
                "shift");
  return {field, residues::unshifted(above, end)};
}

Signed add_shifted(Context& context, const Shifted& a, const Shifted& b, Word cut, Word bits) {
  constexpr Word kGlanceLimbs = 3;
  const Word pad = (0 - cut) % 64;
  const Word low_limbs = (cut + pad) / 64;
  const Word limbs = bits / 64 + 1;
  const auto terms = [&](bool negated, Word first_limb) {
    std::vector<Term> all;
    for (const Shifted* x : {&a, &b}) {
      const Term term = Term(x->magnitude.slice) << (x->bits + pad) >> 64 * first_limb;
      all.push_back(x->negative != negated ? -term : term);
    }
    return all;
  };
  const auto is_negative = [&](const Slice& x) { return context.download(x.top(1))[0] >> 63 != 0; };

  // As a rule the top limbs give the sign. Otherwise the sum shows it, and is taken again.
  const Word glanced = std::min(kGlanceLimbs, low_limbs + limbs);
  bool negative =
      a.negative == b.negative
          ? a.negative
          : is_negative(sum(context, glanced, terms(false, low_limbs + limbs - glanced), 2));
  HighLimbs high = sum_above(context, low_limbs, limbs, terms(negative, 0));
  if (is_negative(high.slice))
    high = sum_above(context, low_limbs, limbs, terms(negative = !negative, 0));

  const Magnitude result = measure(context, high.slice);
  Word expected = 0;
  for (const Shifted* x : {&a, &b}) {
    const Word part = shifted(x->magnitude.residue, x->bits + pad);
    expected = x->negative != negative ? minus(expected, part) : plus(expected, part);
  }
  require_check(context,
                result.bits <= bits &&
                    plus(high.low_residue, shifted(result.residue, 64 * low_limbs)) == expected,
                "sum");
  return {with_likely_bits(context, result, bits - std::min<Word>(bits, 1)), negative};
}

Magnitude multiply(Context& context, const Magnitude& a, const Magnitude& b) {
  const Slice product = multiply(context, a.slice, b.slice);
  return with_likely_bits(context, accept(context, product, times(a.residue, b.residue), "product"),
                          a.bits + b.bits);
}

std::pair<Magnitude, Magnitude> divide(Context& context, const Magnitude& a, const Magnitude& b) {
  const WithRemainder result = divide(context, a.slice, b.slice);
  const Magnitude quotient = measure(context, result.value);
  const Word left = minus(a.residue, times(quotient.residue, b.residue));
  return {with_likely_bits(context, quotient, a.bits - b.bits + 1),
          with_likely_bits(context, accept(context, result.remainder, left, "division"), b.bits)};
}

// Two digits from one reciprocal, by Karp and Markstein. The first is the longer, and the check
// that it leaves so little vouches for the reciprocal too.
Magnitude approximate_quotient(Context& context, const Magnitude& a, Word shift,
                               const Magnitude& b) {
  const Word limbs = ceil_div(a.bits + shift + 1 - b.bits, 64);
  const Word low_limbs = limbs / 2 - 1;
  const Word precision = limbs - low_limbs + 2;
  const Word point = 64 * (b.slice.limbs + precision);
  const Magnitude inverse = measure(context, reciprocal(context, b.slice, precision));
  const Word cut = b.bits - std::min<Word>(b.bits, 127);

  const std::vector<job::Limbs> parts =
      context.job()
          .memo({"high digit and rest", {a.residue, shift, b.residue, low_limbs}},
                [&] {
                  const Slice top = a.slice.top(precision + 1);
                  const Magnitude digit = measure(
                      context,
                      context.memo({"high digit", {a.residue, shift, b.residue, low_limbs}}, [&] {
                        return std::vector{
                            sum(context, limbs - low_limbs,
                                {Term(multiply(context, top, inverse.slice)) >>
                                 (point + 64 * (low_limbs + top.limbs - a.slice.limbs) - shift)})};
                      })[0]);
                  const Signed rest = add_shifted(
                      context, {a, shift}, {multiply(context, b, digit), 64 * low_limbs, true}, cut,
                      b.bits + 64 * low_limbs + 1 - cut);
                  require_check(context, !rest.negative, "division");
                  return job::Value{{},
                                    {{digit.slice, digit.residue},
                                     {rest.magnitude.slice, rest.magnitude.residue}}};
                })
          .limbs;
  const auto part = [&](Word i) {
    return Magnitude{parts[i].slice, 64 * parts[i].slice.limbs, parts[i].residue.value()};
  };
  const Magnitude low = part(1).bits == 0 ? Magnitude{} : multiply(context, part(1), inverse);
  const Signed quotient =
      add_shifted(context, {part(0), 64 * low_limbs + point - cut}, {low}, point - cut, 64 * limbs);
  return with_likely_bits(context, quotient.magnitude, a.bits + shift + 1 - b.bits);
}

Magnitude remainder(Context& context, const Magnitude& a, const Magnitude& b) {
  if (!is_short_divisor(context, a.slice, b.slice)) return divide(context, a, b).second;
  product::Residue of_quotient;
  const Slice left = divide_by_short(context, a.slice, b.slice, [&](Word first, auto digits) {
    of_quotient.add(kernels::cpu::limb_residue(digits.data(), digits.size()), first);
  });
  return accept(context, left, minus(a.residue, times(of_quotient.value(), b.residue)), "division");
}

std::pair<Magnitude, Magnitude> square_root(Context& context, const Magnitude& a) {
  const WithRemainder result = square_root(context, a.slice);
  const Magnitude root = measure(context, result.value);
  const Word left = minus(a.residue, times(root.residue, root.residue));
  return {with_likely_bits(context, root, ceil_div(a.bits, 2)),
          accept(context, result.remainder, left, "square root")};
}

}  // namespace teralimb::natural
