// c - a * b where the high limbs cancel, from a product modulo a number just above the result.

#include <algorithm>
#include <bit>

#include "src/natural/planned_products.hpp"
#include "src/natural/products.hpp"
#include "src/natural/sharded_products.hpp"

namespace teralimb::natural {
namespace {

using kernels::kCarryLimbs;

constexpr Word kLongPassLimbs = 1 << 21;

/// Congruent modulo 2^(64 * limbs) - 1, and no longer than that. `x` is at most twice as long.
Slice fold(Context& context, const Slice& x, Word limbs) {
  if (x.limbs <= limbs) return x;
  const Slice halves = sum(context, limbs + 1, {x.low(limbs), x.above(limbs)});
  // Waiting for the carry is quicker than a second pass only over a long number.
  if (limbs > kLongPassLimbs && context.download(halves.top(1))[0] == 0) return halves.low(limbs);
  return sum(context, limbs, {halves.low(limbs), halves.above(limbs)});
}

/// The low limbs of a residual that its value modulo a wrapping shape leaves open.
Word open_limbs(const Shape& shape, Word limbs) {
  return std::max(limbs, shape.limbs() + kCarryLimbs) - shape.limbs() + 1;
}

/// Out of core, the sums that follow a cyclotomic transform would move all that it saves.
std::optional<Shape> best_wrapping(const Context& context, Word limbs, Word c_limbs, Word a_limbs,
                                   Word b_limbs, bool in_memory) {
  const auto [shorter, longer] = std::minmax(a_limbs, b_limbs);
  // The extra launches cost a GPU as much as this many points, unless each goes to disk and back.
  const Word overhead = context.on_gpu() && in_memory ? 200'000 : 250;
  const double saving = kCyclotomicSaving[context.on_gpu() ? 1 : 0];
  const auto plain = Shape::holding(std::min(a_limbs, limbs) + std::min(b_limbs, limbs), shorter,
                                    context.machine().processor);
  Word least = plain ? plain->points() : 0;
  std::optional<Shape> best;
  for (unsigned log = log_to_hold(context, limbs / 2);
       log <= std::min(log_to_hold(context, limbs), kernels::kMaxLogLength); ++log) {
    for (unsigned kept = 16; kept > (in_memory ? 8 : 15); --kept) {
      const Shape shape = Shape::wrapping(log, shorter, kept);
      const Word open = open_limbs(shape, limbs);
      const bool holds = kept == 16
                             ? open <= shape.limbs() && c_limbs <= 3 * shape.limbs()
                             : limbs < shape.limbs() / 16 * kept && c_limbs <= 2 * shape.limbs();
      const auto points = static_cast<double>(shape.points());
      const Word cost = static_cast<Word>(points * (1 - saving * (16 - kept) / 16)) +
                        (kept == 16 ? open / 2 * 5 + overhead : 4 * overhead);
      const bool fits = !in_memory || 4 * shape.points() + 3 * limbs < context.room_limbs();
      if (holds && cost < least && fits && longer <= 2 * shape.limbs()) {
        least = cost;
        best = shape;
      }
    }
  }
  return best;
}

/// The product as `shape` gives it, with its carries. Nothing if it does not fit.
std::optional<Slice> wrap(Context& context, const Shape& shape, const Slice& a, const Factor& b,
                          const Slice& addend = {}) {
  const Word length = shape.limbs();
  if (b.folded.limbs != length) b.folded = fold(context, b.value, length);
  const Slice a_folded = a == b.value ? b.folded : fold(context, a, length);
  Slice wrapped = context.allocate(length + kCarryLimbs);
  if (!is_planned(context, a, b.value) &&
      convolve(context, {shape, wrapped, a_folded, b.folded, b, addend})) {
    context.tick(static_cast<double>(length) * shape.kept / 16);
  } else if (!wrap_by_plan(context, shape, wrapped, a_folded, b.folded, b.kept_for(b.folded))) {
    return std::nullopt;
  }
  return wrapped;
}

/// With W = 2^(64 * L) - 1, the residual is (c folded) - (a * b wrapped) + t * W for some small
/// t, at least -3, which the low limbs of a * b give away.
bool cyclic_residual(Context& context, const Shape& shape, const Slice& out, const Term& c,
                     const Slice& a, const Factor& b) {
  const Word length = shape.limbs();
  const std::optional<Slice> wrapped = wrap(context, shape, a, b);
  if (!wrapped) return false;

  const Slice low = context.allocate(open_limbs(shape, out.limbs));
  multiply(context, low, a, b.value);
  const auto third = [&](Word index) { return c.window(index * length, length); };
  const Slice t = sum(context, low.limbs, {third(1), third(2), -Term(*wrapped), low});
  const Slice t_plus_3 = sum(context, low.limbs, {t}, 3);
  sum(context, out,
      {third(0), third(1), third(2), -Term(*wrapped), Term(t) << 64 * length, -Term(t_plus_3)}, 3);
  return true;
}

/// With `Shape::kept`'s Y, modulus M and scale s, let S be s * (c folded) - (a * b wrapped), made
/// positive by adding (Y^16 - 1) * 2^128. Then s times the residual is S - q * M, and is so far
/// below M that the top limbs of S give q.
bool cyclotomic_residual(Context& context, const Shape& shape, const Slice& out, const Term& c,
                         const Slice& a, const Factor& b) {
  constexpr Word kGuardLimbs = 2;
  const Word length = shape.limbs();
  const Word y_bits = 4 * length;
  const Word scale = shape.log_scale();
  const Term one = sum(context, 1, {}, 1);
  // With s - 1 more, it rounds up where q * M rounds down, and their sum is divided exactly.
  const auto wrapped = wrap(context, shape, a, b, sum(context, 1, {one << scale}, -1));
  if (!wrapped) return false;
  const Term c_low = c.window(0, length);
  const Term c_high = c.window(length, length);

  // 1 / M is the product of the other factors of Y^16 - 1, over that.
  const Word cut = shape.kept * y_bits - 64 * kGuardLimbs;
  Slice top = sum(context, length + kCarryLimbs + 1 - cut / 64,
                  {c_low << scale >> cut, c_high << scale >> cut, -Term(*wrapped) >> cut,
                   one << (64 * (length + kCarryLimbs) - cut), one << 64});
  const Word lowest = Word{1} << std::countr_zero(shape.kept);
  top = sum(context, top.limbs, {top, -Term(top) >> lowest * y_bits});
  for (Word power = lowest; power < 8; power *= 2) {
    if ((shape.kept & power) == 0)
      top = sum(context, top.limbs, {top, Term(top) >> power * y_bits});
  }

  // q * M, but for the factor Y^8 + 1.
  Slice multiple = top.above(kGuardLimbs);
  for (Word power = lowest; power < 8; power *= 2) {
    if ((shape.kept & power) == 0) continue;
    multiple = sum(context, multiple.limbs + power * y_bits / 64,
                   {multiple, Term(multiple) << power * y_bits});
  }
  sum(context, out,
      {c_low, c_high, -Term(*wrapped) >> scale, -Term(multiple) >> scale,
       -Term(multiple) << (8 * y_bits - scale), -one << (64 * kCarryLimbs - scale)});
  return true;
}

}  // namespace

bool wrapped_residual(Context& context, const Shape& shape, const Slice& out, const Term& c,
                      const Slice& a, const Factor& b) {
  return (shape.kept == 16 ? cyclic_residual : cyclotomic_residual)(context, shape, out, c, a, b);
}

void residual(Context& context, const Slice& out, const Term& c, const Slice& a, const Factor& b) {
  const Word c_limbs = c.in.limbs + static_cast<Word>(-c.first_bit) / 64;
  if (context.has_ranks() &&
      !context.shards(std::max({out.limbs, c.in.limbs, a.limbs, b.value.limbs})))
    return sharded::residual_whole(context, out, c, a, b);
  std::optional<Shape> shape;
  if (!is_planned(context, a, b.value))
    shape = best_wrapping(context, out.limbs, c_limbs, a.limbs, b.value.limbs, true);
  if (!shape && (is_planned(context, a, b.value) || 7 * out.limbs > context.room_limbs())) {
    shape = best_wrapping(context, out.limbs, c_limbs, a.limbs, b.value.limbs, false);
    if (shape && !wraps_by_plan(context, *shape, a, b.value)) shape.reset();
  }
  if (shape && wrapped_residual(context, *shape, out, c, a, b)) return;
  const Slice product = context.allocate(std::min(out.limbs, a.limbs + b.value.limbs));
  multiply(context, product, a, b);
  sum(context, out, {c, -Term(product)});
}

}  // namespace teralimb::natural
