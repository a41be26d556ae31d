#include "src/natural/modulus.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "src/natural/products.hpp"
#include "src/natural/residues.hpp"

// A GPU takes longer to hand back a word than to pass over a short number, so a modular product
// waits for it only twice: for the top limbs, and for the residues.

namespace teralimb::natural {
namespace {

using residues::minus, residues::shifted, residues::times;

/// Of the modulus, which give a quotient of one limb to within one.
constexpr Word kTopLimbs = 3;

mpz_class value_of(const std::vector<Word>& limbs) {
  mpz_class value;
  mpz_import(value.get_mpz_t(), limbs.size(), -1, sizeof(Word), 0, 0, limbs.data());
  return value;
}

Word bits_of(const mpz_class& x) { return mpz_sizeinbase(x.get_mpz_t(), 2); }

Slice multiple_of(Context& context, const Slice& x, Word factor) {
  return factor == 1 ? x : multiply(context, x, context.upload({&factor, 1}));
}

/// The bits of `x` from `bit` up, by an odd limb.
WithRemainder divide_high_part(Context& context, const Slice& x, Word bit, Word divisor) {
  const Term high = Term(x.above(bit / 64)) >> bit % 64;
  const Word limbs = high.in.limbs;
  if (divisor == 1) return {sum(context, limbs, {high}), {}};
  WithRemainder result{context.allocate(limbs), context.allocate(1)};
  const Needs needs{
      {high.in}, {result.value, result.remainder}, kernels::division_workspace_words(limbs)};
  const bool fits = context.try_run(context.tier(), needs, [&](const Call& call) {
    call.kernels.divide_by_limb(call.pins.target(result.value), call.pins.at(result.remainder),
                                {call.pins.limbs(high.in), high.first_bit}, divisor);
  });
  if (fits) return result;
  return divide(context, sum(context, limbs, {high}), context.upload({&divisor, 1}));
}

/// A sum from limb `first` up, to within one for each term. It fits `limbs` with its sign.
mpz_class top_of(Context& context, std::vector<Term> terms, Word first, Word limbs) {
  for (Term& term : terms) term = term >> 64 * first;
  mpz_class top = value_of(short_sum(context, limbs, terms));
  if (bits_of(top) == 64 * limbs) top -= mpz_class(1) << 64 * limbs;
  return top;
}

}  // namespace

Modulus::Modulus(Context& context, Magnitude value, const std::optional<SpecialForm>& form)
    : value_(std::move(value)),
      top_(value_of(context.download(value_.slice.top(kTopLimbs)))),
      form_(form) {}

Magnitude Modulus::multiply(Context& context, const Magnitude& a, const Magnitude& b) try {
  const Slice product = natural::multiply(context, a.slice, b.slice);
  return finish(context,
                product.limbs <= value_.slice.limbs ? Partial{{product}}
                : form_                             ? fold(context, product)
                                                    : divide(context, product),
                times(a.residue, b.residue));
} catch (const Error&) {
  divisor_.reset();  // a fault may lie in what it keeps
  throw;
}

// With x = (q k + r) 2^n + low, that is r 2^n + low - q c.
Modulus::Partial Modulus::fold(Context& context, const Slice& x) const {
  const auto [k, n, c] = *form_;
  const Word low_limbs = n / 64 + 1;
  const Slice beyond_low = sum(context, 1, {Term(x.low(low_limbs)) >> n});
  Partial rest{{x.low(low_limbs), -Term(beyond_low) << n},
               {beyond_low, Term(x.above(low_limbs)) << (64 - n % 64)}};
  Term multiple = Term(x) >> n;
  if (k != 1 || std::abs(c) > 1) {
    const WithRemainder by_k = divide_high_part(context, x, n, k);
    rest.value.push_back(Term(by_k.remainder) << n);
    rest.multiplier = {by_k.value};
    if (c != 0) multiple = multiple_of(context, by_k.value, std::abs(c));
  }
  if (c != 0) rest.value.push_back(c < 0 ? multiple : -multiple);
  return rest;
}

Modulus::Partial Modulus::divide(Context& context, const Slice& x) {
  if (!divisor_) divisor_.emplace(context, value_.slice, value_.slice.limbs, true);
  const Slice quotient = divisor_->digit(context, x);
  const Slice rest = context.allocate(value_.slice.limbs + 1);
  residual(context, rest, x, quotient, divisor_->value());
  return {{rest}, {quotient}};
}

Magnitude Modulus::finish(Context& context, Partial x, Word residue) const {
  const Slice& modulus = value_.slice;
  const Word unseen = modulus.limbs - kTopLimbs;
  // The true top is no less, and the multiple that it gives is the right one or one less.
  const mpz_class top = top_of(context, x.value, unseen, kTopLimbs + 2) -
                        std::ranges::count(x.value, true, &Term::negative);
  mpz_class multiple = top >= 0 ? mpz_class(top / (top_ + 1)) : (top + 1) / top_ - 1;
  const mpz_class size = abs(multiple);
  require_check(size.fits_ulong_p(), "modular product");
  if (multiple != 0) {
    const Term term = multiple_of(context, modulus, size.get_ui());
    x.value.push_back(multiple < 0 ? term : -term);
  }
  Magnitude result{x.value.size() == 1 ? x.value[0].in : sum(context, modulus.limbs + 1, x.value)};

  const mpz_class least = top - multiple * top_ - size;
  const mpz_class most = least + 2 * size + kernels::kMaxTerms;
  if (most >= top_ && compare(context, result.slice, modulus) >= 0) {
    result.slice = sum(context, modulus.limbs, {result.slice, -Term(modulus)});
    ++multiple;
  }
  const bool has_known_size = least > 0 && most < top_ && bits_of(least) == bits_of(most);
  if (has_known_size) {
    result.bits = 64 * unseen + bits_of(least);
    result.slice = result.slice.low(kernels::ceil_div(result.bits, 64));
  } else {
    result = measure(context, result.slice);
  }

  std::vector<Slice> numbers;
  numbers.reserve(x.multiplier.size() + 1);
  for (const Term& term : x.multiplier) numbers.push_back(term.in);
  if (has_known_size) numbers.push_back(result.slice);
  const std::vector<Word> found = residues_of(context, numbers);
  if (has_known_size) result.residue = found.back();
  Word multiplier = mpz_fdiv_ui(multiple.get_mpz_t(), residues::kCheckPrime);
  for (std::size_t i = 0; i < x.multiplier.size(); ++i)
    multiplier = residues::plus(multiplier, shifted(found[i], -x.multiplier[i].first_bit));
  require_check(result.residue == minus(residue, times(multiplier, value_.residue)),
                "modular product");
  return result;
}

}  // namespace teralimb::natural
