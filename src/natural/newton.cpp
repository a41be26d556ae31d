#include "src/natural/newton.hpp"

#include <gmpxx.h>

#include <algorithm>
#include <bit>

#include "src/natural/products.hpp"
#include "src/natural/scans.hpp"
#include "src/natural/simulated.hpp"

// B is 2^64. Every estimate errs low, so no residual is negative, and no size or sign has to be
// read back before the last step.

namespace teralimb::natural {
namespace {

using kernels::ceil_div;

/// Up to these sizes the host's GMP starts the iteration.
constexpr Word kHostReciprocalLimbs = 400;
constexpr Word kHostRootLimbs = 600;
constexpr Word kHostInverseRootLimbs = 200;
/// A divisor this short goes through GMP on one thread faster than through transforms.
constexpr Word kShortDivisorLimbs = 128;
/// Below this a GPU takes longer to launch its kernels than to run them.
constexpr Word kLaunchBoundLimbs = 300'000;
/// Shorter reciprocals gain less from snug lengths than the extra step costs.
constexpr Word kLeastAlignedLimbs = 1 << 19;
/// Taken off each reciprocal, so that it errs low for a divisor up to 3 above its truncation.
constexpr int kMargin = 4;

mp_size_t size_of(const std::vector<Word>& limbs) { return static_cast<mp_size_t>(limbs.size()); }

/// GMP would stop the process over a top limb that a fault has cleared.
std::vector<Word> download_whole(Context& context, const Slice& x) {
  std::vector<Word> limbs = context.download(x);
  if (limbs.back() == 0) throw Error(ErrorCode::wrong_result, "a number changed in memory");
  return limbs;
}

Slice host_reciprocal(Context& context, const Slice& d, Word precision) {
  const std::vector<Word> divisor = download_whole(context, d);
  std::vector<Word> ones(d.limbs + precision, ~Word{0});
  std::vector<Word> quotient(precision + 1);
  mpn_tdiv_qr(quotient.data(), ones.data(), 0, ones.data(), size_of(ones), divisor.data(),
              size_of(divisor));
  mpn_sub_1(quotient.data(), quotient.data(), size_of(quotient), kMargin);
  return context.upload(quotient);
}

/// The value of `reciprocal_name`. `known` may be such a reciprocal of lower precision.
Slice reciprocal(Context& context, const Slice& d, Word precision, const Slice& one,
                 const Slice& known = {});

/// Precisions just under powers of two wrap with nothing to spare, and both products of a step then
/// have one length and share a transform.
Word aligned_length(Word precision) {
  return precision > kLeastAlignedLimbs ? std::bit_ceil(precision + precision / 64) : 0;
}
Word precision_before(Word precision) {
  return std::max(precision / 2 + 1, aligned_length(precision) / 128 * 62);
}

/// Three digits balance the cost of the reciprocal against that of the remainders.
Word digits_for(Word quotient_limbs, Word b_limbs) {
  return std::clamp<Word>((3 * quotient_limbs + b_limbs / 2) / b_limbs, 1, 4);
}

Slice newton_step(Context& context, const Slice& top, Word precision, const Slice& one,
                  const Slice& known) {
  const Word whole = aligned_length(precision);
  const Word half = precision_before(precision);
  const Factor y(reciprocal(context, top, half, one, known),
                 whole != 0 && precision > whole / 16 * 15);
  const Slice error = context.allocate(top.limbs + 1);
  residual(context, error, Term(one) << 64 * (top.limbs + half), top, y);

  const Word gain = precision - half;
  const Slice seen = error.top(gain + 2);
  const Slice product =
      y.reused ? multiply(context, seen, y) : multiply(context, seen, y.value.top(gain + 2));
  return sum(context, precision + 1, {Term(y.value) << 64 * gain, product.top(gain + 2)}, -kMargin);
}

Slice reciprocal(Context& context, const Slice& d, Word precision, const Slice& one,
                 const Slice& known) {
  if (precision < known.limbs) return known.top(precision + 1);
  const Slice top = d.top(precision + 2);
  if (precision <= kHostReciprocalLimbs) return host_reciprocal(context, top, precision);
  return context.memo(reciprocal_name(context, d, precision), [&] {
    return std::vector{newton_step(context, top, precision, one, known)};
  })[0];
}

/// Long division by a few huge digits, each from the same reciprocal. The quotient may be one
/// short.
WithRemainder divide_roughly(Context& context, const Slice& a, const Slice& b,
                             bool with_remainder) {
  context.fetch(a);
  context.fetch(b);
  const Word quotient_limbs = a.limbs - b.limbs + 1;
  const Word digits = digits_for(quotient_limbs, b.limbs);
  const Word step = ceil_div(quotient_limbs, digits);
  const Divisor divisor(context, b, step, digits > 1);

  // What is left to divide, then the digits so far.
  const job::Name name{"long division", {context.name_of(a), context.name_of(b), step}};
  const Word top = (quotient_limbs - 1) / step * step;
  std::vector<job::Limbs> state = context.job().find(name).value_or(job::Value{}).limbs;
  if (state.empty()) state = {{a.above(top)}};
  while ((state.size() - 1) * step <= top) {
    const Word position = top - (state.size() - 1) * step;
    const Slice rest = state.front().slice;
    Slice digit = divisor.digit(context, rest);
    // Where memory is short, a copy frees the low half.
    if (16 * a.limbs > context.room_limbs()) digit = sum(context, digit.limbs, {digit});
    state.push_back({digit});
    if (position == 0 && !with_remainder) break;
    const Word fresh = std::min(position, step);
    const Slice next = context.allocate(fresh + b.limbs + 1);
    residual(context, next.above(fresh), rest, digit, divisor.value());
    sum(context, next.low(fresh), {a.part(position - fresh, fresh)});
    state.front() = {next};
    context.job().keep(name, {{}, state});
  }
  std::vector<Term> quotient;
  for (Word i = 1; i < state.size(); ++i)
    quotient.push_back(Term(state[i].slice) << 64 * (top - (i - 1) * step));
  return {sum(context, quotient_limbs, quotient), state.front().slice};
}

RoughRoot host_root(Context& context, const Slice& a) {
  const std::vector<Word> square = download_whole(context, a);
  std::vector<Word> root(ceil_div(a.limbs, 2));
  std::vector<Word> remainder(a.limbs + 1);
  const mp_size_t size = mpn_sqrtrem(root.data(), remainder.data(), square.data(), size_of(square));
  remainder.resize(size);
  remainder.resize(root.size() + 1);
  return {context.upload(root), context.upload(remainder)};
}

/// The first `precision` + 3 limbs of a square as a fraction of an even number of limbs.
Slice leading(const Slice& a, Word precision) { return a.top(precision + 3 - a.limbs % 2); }

/// B^precision over the root of that fraction, less 3 to 6, in `precision` + 1 limbs.
Slice inverse_root(Context& context, const Slice& a, Word precision, const Slice& one) {
  const Slice top = leading(a, precision);
  if (precision <= kHostInverseRootLimbs) {
    std::vector<Word> limbs = download_whole(context, top);
    mpz_class y;
    mpz_import(y.get_mpz_t(), limbs.size(), -1, sizeof(Word), 0, 0, limbs.data());
    y = sqrt((mpz_class(1) << 64 * (3 * precision + 3)) / y) - kMargin;
    limbs.assign(precision + 1, 0);
    mpz_export(limbs.data(), nullptr, -1, sizeof(Word), 0, 0, y.get_mpz_t());
    return context.upload(limbs);
  }
  const Word half = precision / 2 + 1;
  const Word gain = precision - half;
  const Slice y = inverse_root(context, a, half, one);
  const Slice error = context.allocate(precision + half + 4);
  residual(context, error, Term(one) << 64 * (precision + 3 + 2 * half), top,
           multiply(context, y, y));
  const Term correction = Term(multiply(context, error.top(gain + 3), y)) >> (64 * (half + 2) + 1);
  return sum(context, precision + 1, {Term(y) << 64 * gain, correction}, -kMargin);
}

/// `step`, or a little less if that shortens the transform of a product of two such numbers.
Word snug(Word step) {
  constexpr Word kGuardLimbs = 16;
  const Word limbs = Shape::wrapping(std::bit_width(3 * step) - 1, step).limbs();
  const Word fitting = limbs / 2 - std::min(limbs / 2, kGuardLimbs);
  return fitting < step && step - fitting < step / 25 ? fitting : step;
}

/// Finds or computes the rough root of `a`.
template <class Compute>
RoughRoot kept_root(Context& context, const Slice& a, const Compute& compute) {
  const std::vector<Slice> parts = context.memo(rough_root_name(context, a), [&] {
    const RoughRoot found = compute();
    return std::vector{found.root, found.remainder, found.inverse};
  });
  return {parts[0], parts[1], parts[2]};
}

/// The top quarter, then three more from the reciprocal of that.
RoughRoot rough_root(Context& context, const Slice& a, const Slice& one) {
  const Word limbs = ceil_div(a.limbs, 2);
  if (limbs <= kHostRootLimbs) return host_root(context, a);
  if (context.on_gpu() && limbs < kLaunchBoundLimbs)
    return kept_root(context, a, [&] { return root_by_inverse(context, a); });
  const Word step = snug((limbs - 3) / 4);
  const Word precision = step + 1;
  const auto top_of_a = [&](Word root_limbs) { return a.above(2 * (limbs - root_limbs)); };

  RoughRoot now;
  std::optional<Factor> inverse;
  // The remainder over the root, to `step` places.
  const auto digit = [&](const Slice& remainder) {
    if (!inverse) {
      now.inverse = reciprocal(context, now.root, precision, one, now.inverse);
      inverse.emplace(now.inverse, true);
    }
    return multiply(context, remainder.top(step + 3), *inverse).above(precision + 2);
  };
  const auto extend = [&](Word more_limbs, std::vector<Term> terms) {
    terms.push_back(Term(now.root) << 64 * more_limbs);
    now.root = sum(context, now.root.limbs + more_limbs, terms);
    terms.clear();
    now.remainder = context.allocate(now.root.limbs + 1);
    residual(context, now.remainder, top_of_a(now.root.limbs), now.root, now.root);
    return now;
  };
  const auto first_step = [&] {
    now = rough_root(context, top_of_a(limbs - 3 * step), one);
    return extend(step, {Term(digit(now.remainder)) >> 1});
  };

  return kept_root(context, a, [&] {
    now = kept_root(context, top_of_a(limbs - 2 * step), first_step);
    // The last two quarters are one long division by the root plus 2, which is above the true one.
    const Slice first = digit(now.remainder);
    const Slice rest = context.allocate(now.root.limbs + 1);
    residual(context, rest, Term(now.remainder) << 64 * step, first, now.root);
    const Slice second = digit(sum(context, rest.limbs, {rest, -Term(first) << 1}));
    return extend(2 * step, {Term(first) << (64 * step - 1), Term(second) >> 1});
  });
}

/// Whether the remainder exceeds twice the root. As a rule their top limbs tell.
bool falls_short(Context& context, const Slice& root, const Slice& remainder) {
  const auto order_from = [&](Word limb) {
    return compare(context, remainder.above(limb),
                   sum(context, remainder.limbs - limb, {Term(root) << 1 >> 64 * limb}));
  };
  const int order = order_from(root.limbs - std::min<Word>(root.limbs, 3));
  return (order != 0 ? order : order_from(0)) > 0;
}

[[noreturn]] void fail(const char* operation) {
  throw Error(ErrorCode::wrong_result, std::string("a ") + operation + " did not converge");
}

}  // namespace

Cost divide_cost(Word a_limbs, Word b_limbs) {
  return b_limbs <= 4 ? Cost{a_limbs, 0.1, 2} : Cost{a_limbs / 2 + 1, 3, 10};
}

Cost root_cost(Word root_limbs) { return {root_limbs, 3, 10}; }

Slice reciprocal(Context& context, const Slice& d, Word precision) {
  return reciprocal(context, d, precision, sum(context, 1, {}, 1));
}

Divisor::Divisor(Context& context, const Slice& value, Word step, bool is_reused)
    : value_(value, is_reused),
      step_(step),
      inverse_(reciprocal(context, value, step + 2), is_reused) {}

Slice Divisor::digit(Context& context, const Slice& rest) const {
  const Word seen = std::min<Word>(value_.value.limbs, 2);
  return multiply(context, rest.above(value_.value.limbs - seen), inverse_)
      .part(seen + step_ + 2, step_ + 1);
}

bool is_short_divisor(const Context& context, const Slice& a, const Slice& b) {
  const bool streams = !context.on_gpu() || 8 * a.limbs > context.room_limbs();
  return streams && b.limbs <= std::max<Word>(kShortDivisorLimbs / context.threads(), 4);
}

Slice divide_by_short(Context& context, const Slice& a, const Slice& b,
                      const std::function<void(Word, std::span<const Word>)>& take) {
  const std::vector<Word> divisor = download_whole(context, b);
  const Word chunk_limbs = std::min<Word>(context.chunk_limbs(), 1 << 15);
  if (context.simulation() != nullptr) {
    constexpr double kLimbProductSeconds = 0.7e-9;
    simulate_stream(context, {a});
    context.simulation()->wait(static_cast<double>(a.limbs * (b.limbs + 2)) * kLimbProductSeconds);
    return placeholder(context, b.limbs).slice;
  }
  std::vector<Word> remainder(b.limbs);
  std::vector<Word> dividend;
  std::vector<Word> digits;
  for (Word end = a.limbs; end != 0;) {
    const Word count = std::min(end, chunk_limbs);
    end -= count;
    dividend.resize(count + b.limbs);
    digits.resize(count + 1);
    context.tick();
    context.read(a.part(end, count), dividend);
    std::copy(remainder.begin(), remainder.end(), &dividend[count]);
    mpn_tdiv_qr(digits.data(), remainder.data(), 0, dividend.data(), size_of(dividend),
                divisor.data(), size_of(divisor));
    take(end, std::span(digits).first(count));
  }
  return context.upload(remainder);
}

WithRemainder divide(Context& context, const Slice& a, const Slice& b) {
  if (is_short_divisor(context, a, b)) {
    const Slice quotient = context.allocate(a.limbs);
    if (context.simulation() != nullptr) sum(context, quotient, {});
    return {quotient, divide_by_short(context, a, b, [&](Word first, auto digits) {
              context.write(quotient.part(first, digits.size()), digits);
            })};
  }
  WithRemainder result = divide_roughly(context, a, b, true);
  if (compare(context, result.remainder, b) < 0) return result;
  result = {sum(context, result.value.limbs, {result.value}, 1),
            sum(context, result.remainder.limbs, {result.remainder, -Term(b)})};
  if (compare(context, result.remainder, b) >= 0) fail("division");
  return result;
}

Slice estimate_quotient(Context& context, const Slice& a, const Slice& b) {
  return divide_roughly(context, a, b, false).value;
}

RoughRoot root_by_inverse(Context& context, const Slice& a) {
  const Word limbs = ceil_div(a.limbs, 2);
  const Slice y = inverse_root(context, a, limbs + 1, sum(context, 1, {}, 1));
  const Slice root = multiply(context, leading(a, limbs + 1), y).part(limbs + 5, limbs);
  const Slice remainder = context.allocate(limbs + 1);
  residual(context, remainder, a, root, root);
  return {root, remainder, sum(context, limbs - 1, {y.top(limbs - 1)}, -kMargin)};
}

WithRemainder square_root(Context& context, const Slice& a) {
  context.fetch(a);
  const RoughRoot rough = rough_root(context, a, sum(context, 1, {}, 1));
  const Word limbs = rough.root.limbs;
  if (!falls_short(context, rough.root, rough.remainder)) return {rough.root, rough.remainder};
  WithRemainder result{sum(context, limbs, {rough.root}, 1),
                       sum(context, limbs + 1, {rough.remainder, -Term(rough.root) << 1}, -1)};
  if (falls_short(context, result.value, result.remainder)) fail("square root");
  return result;
}

}  // namespace teralimb::natural
