#include "src/natural/products.hpp"

#include <algorithm>
#include <bit>

#include "src/natural/planned_products.hpp"
#include "src/natural/sharded_products.hpp"
#include "src/natural/simulated.hpp"

namespace teralimb::natural {
namespace {

/// A GPU's schoolbook does this many products of limbs in the time of its shortest transform: for
/// each of a batch that fills it, and for a few items.
constexpr Word kGpuBatchProducts = 700'000;
constexpr Word kGpuShortProducts = 150'000;
/// In a second, by one thread and by a GPU.
constexpr double kCpuLimbProductRate = 2e9;
constexpr double kGpuLimbProductRate = 2e12;
constexpr Word kPieceLimbs = 128;
constexpr Word kLeastPiecedLimbs = 1 << 14;

bool is_short(const Context& context, Word longer, Word shorter, Word items) {
  if (context.tier() == Tier::gpu) {
    return longer <= kernels::kMaxShortLimbs &&
           longer * shorter <= (items >= 512 ? kGpuBatchProducts : kGpuShortProducts);
  }
  return context.state().selector.profile().cpu.gmp_is_faster(longer, shorter);
}

/// A wrapping shape that is shorter than a plain one, if the product's loose limbs allow one.
std::optional<Shape> loose_wrapping(const Context& context, Word written, Word longer, Word shorter,
                                    Word loose_limbs) {
  const Word whole = longer + shorter;
  const Word unwrapped = std::max(written, whole - std::min(whole, loose_limbs));
  const Shape wrapping = Shape::wrapping(log_to_hold(context, unwrapped), shorter);
  const std::optional<Shape> plain =
      Shape::holding(std::max(whole, written), shorter, context.machine().processor);
  const bool gains = plain && wrapping.limbs() >= unwrapped && wrapping.points() < plain->points();
  return gains ? std::optional(wrapping) : std::nullopt;
}

bool multiply_resident(Context& context, const Slice& out, const Slice& a, const Slice& b,
                       const Factor& factor, const Extras& extras) {
  const auto [shorter, longer] = std::minmax(a.limbs, b.limbs);
  // A kept transform spares a third of the work, and so pays from a shorter length.
  const auto weighted = [&](Word limbs) {
    return factor.reused && !context.on_gpu() ? limbs * 3 / 2 : limbs;
  };
  if (is_short(context, weighted(longer), weighted(shorter), out.items) &&
      !is_forced(context.state().options.strategy, shorter)) {
    if (context.simulation() != nullptr) {
      const double rate =
          context.on_gpu()
              ? kGpuLimbProductRate
              : kCpuLimbProductRate * static_cast<double>(std::min(context.threads(), out.items));
      context.simulation()->wait(static_cast<double>(longer * shorter * out.items) / rate);
    }
    return context.try_run(context.tier(), {{a, b, extras.addend}, {out}}, [&](const Call& call) {
      call.kernels.multiply_short(call.pins.target(out), call.pins.limbs(a), call.pins.limbs(b),
                                  call.pins.limbs(extras.addend));
    });
  }
  if (out.items == 1 && is_planned(context, a, b)) return false;
  if (context.tier() == Tier::ram && out.items == 1 && longer / kLopsided >= shorter) return false;

  const Word whole = longer + shorter;
  const Word written = extras.addend.limbs != 0 ? out.limbs : std::min(out.limbs, whole);
  std::optional<Shape> shape =
      Shape::holding(std::max(whole, written), shorter, context.machine().processor);
  if (!shape) return false;
  shape = loose_wrapping(context, written, longer, shorter, extras.loose_limbs).value_or(*shape);
  if (!convolve(context, {*shape, out.low(written), a, b, factor, extras.addend})) return false;
  sum(context, out.above(written), {});
  return true;
}

bool goes_by_pieces(const Context& context, const Slice& longer, const Slice& shorter) {
  return context.on_gpu() && shorter.limbs <= kPieceLimbs && longer.limbs >= kLeastPiecedLimbs &&
         8 * longer.block->limbs <= context.room_limbs();
}

/// A GPU's schoolbook takes a long operand as a batch of pieces. The products of every other piece
/// do not overlap, so they already form one number.
void multiply_by_pieces(Context& context, const Slice& out, const Slice& longer,
                        const Slice& shorter) {
  const Word pairs = longer.limbs / (2 * kPieceLimbs);
  const Word paired = pairs * 2 * kPieceLimbs;
  const Slice pieces{longer.block, longer.first, kPieceLimbs, kPieceLimbs, 2 * pairs};
  const auto product_of = [&](const Slice& some) {
    const Slice products = context.allocate(2 * kPieceLimbs, pairs);
    multiply(context, products, some, shorter);
    return Term(Slice{products.block, 0, paired});
  };
  sum(context, out,
      {product_of(pieces.evens()), product_of(pieces.odds()) << 64 * kPieceLimbs,
       Term(multiply(context, longer.above(paired), shorter)) << 64 * paired});
}

/// Whether a GPU does better to take the longer operand in halves. Down to a quarter of the length,
/// the extra transforms take less time than moving numbers out of their way would.
bool goes_by_halves(const Context& context, const Slice& out, const Slice& longer,
                    const Slice& shorter, const Slice& addend) {
  const Word whole = longer.limbs + shorter.limbs;
  if (!context.on_gpu() || out.items != 1 || addend.limbs > longer.limbs + 2 ||
      3 * whole <= out.block->limbs || is_short(context, longer.limbs, shorter.limbs, 1) ||
      is_planned(context, longer, shorter))
    return false;
  // Four planes, with their padding.
  const auto workspace = [](Word limbs) { return limbs / 2 * 9; };
  const Needs needs{{longer, shorter}, {out}, workspace(whole)};
  const Word least = longer.block->limbs + shorter.block->limbs + out.block->limbs +
                     workspace(out.block->limbs / 4);
  return needs.missing_bytes(Tier::gpu) > context.pool().spare_bytes(Tier::gpu) &&
         least <= context.room_limbs();
}

void multiply_by_halves(Context& context, const Slice& out, const Slice& longer,
                        const Slice& shorter, const Slice& addend) {
  const Word half = longer.limbs / 2;
  const Slice low = out.low(std::max(half + shorter.limbs, addend.limbs) + 1);
  multiply(context, low, longer.low(half), shorter, {addend});
  multiply(context, out.above(half), longer.above(half), shorter, {low.above(half)});
}

void multiply_elsewhere(Context& context, const Slice& out, const Slice& a, const Slice& b,
                        product::Transformed* kept, Word loose_limbs) {
  const Slice& longer = a.limbs < b.limbs ? b : a;
  const Slice& shorter = a.limbs < b.limbs ? a : b;
  const Word whole = longer.limbs + shorter.limbs;
  const std::optional<Shape> shape =
      loose_wrapping(context, std::min(out.limbs, whole), longer.limbs, shorter.limbs, loose_limbs);
  if ((shape && wrap_by_plan(context, *shape, out.low(whole), a, b, kept)) ||
      multiply_by_plan(context, out.low(whole), a, b, kept)) {
    return sum(context, out.above(whole), {});
  }
  multiply_in_parts(context, out, longer, shorter,
                    has_transform(longer.limbs, shorter.limbs)       ? Parts::halves
                    : takes_three_parts(longer.limbs, shorter.limbs) ? Parts::kept_karatsuba
                                                                     : Parts::kept_halves);
}

/// The shape for a sum of two products, if that saves more than padding both to one length costs.
std::optional<Shape> shape_to_sum(const Context& context, const Slice& a, const Scaled& b,
                                  const Slice& c, const Scaled& d) {
  // An inverse transform, with its CRT and carries, is this share of a product.
  constexpr double kInverseShare = 0.4;
  Word whole = 0;
  Word terms = 0;
  double apart = 0;
  for (const auto& [x, y] : {std::pair(a, b), std::pair(c, d)}) {
    const Word limbs = y.significant().limbs;
    const Word shorter = std::min(x.limbs, limbs);
    const std::optional<Shape> own =
        Shape::holding(x.limbs + limbs, shorter, context.machine().processor);
    if (!own || shorter == 0 || is_short(context, std::max(x.limbs, limbs), shorter, x.items) ||
        is_planned(context, x, y.value))
      return std::nullopt;
    whole = std::max(whole, x.limbs + y.value.limbs);
    // A shift may spread the limbs over one more coefficient.
    terms += shorter + 2;
    apart += static_cast<double>(own->points());
  }
  const std::optional<Shape> shape = Shape::holding(whole + 1, terms, context.machine().processor);
  const bool pays = shape && 20 * shape->points() <= context.room_limbs() &&
                    (2 - kInverseShare) * static_cast<double>(shape->points()) < apart;
  return pays ? shape : std::nullopt;
}

}  // namespace

unsigned log_to_hold(const Context& context, Word limbs) {
  return std::max(static_cast<unsigned>(std::bit_width(limbs - 1)),
                  plan::length_for(1, context.machine().processor)->log);
}

void multiply(Context& context, const Slice& out, const Slice& a, const Factor& b,
              const Extras& extras) {
  const Slice x = a.low(out.limbs);
  const Slice y = b.value.low(out.limbs);
  if (x.limbs == 0 || y.limbs == 0 || out.items == 0) {
    if (extras.addend != out) sum(context, out, {extras.addend});
    return;
  }
  const Slice& longer = x.limbs < y.limbs ? y : x;
  const Slice& shorter = x.limbs < y.limbs ? x : y;
  if (context.has_ranks()) {
    if (out.items > 1 || !context.shards(out.limbs))
      return sharded::multiply_whole(context, out, a, b, extras.addend);
  } else if (out.items == 1 && extras.addend.limbs == 0 &&
             goes_by_pieces(context, longer, shorter)) {
    return multiply_by_pieces(context, out, longer, shorter);
  } else if (goes_by_halves(context, out, longer, shorter, extras.addend)) {
    return multiply_by_halves(context, out, longer, shorter, extras.addend);
  } else if (multiply_resident(context, out, x, y, b, extras)) {
    return context.tick(static_cast<double>((x.limbs + y.limbs) * out.items));
  }

  if (out.items > 1) {
    for (Word i = 0; i < out.items; ++i) {
      multiply(context, out.item(i), x.item(i), y.item(i),
               {extras.addend.item(i), extras.loose_limbs});
    }
  } else if (extras.addend.limbs != 0) {
    sum(context, out, {sum(context, out.limbs, {multiply(context, x, y), extras.addend})});
  } else {
    multiply_elsewhere(context, out, x, y, b.kept_for(y), extras.loose_limbs);
  }
}

void multiply_in_parts(Context& context, const Slice& out, const Slice& longer,
                       const Slice& shorter, Parts parts) {
  const Word half = kernels::ceil_div(longer.limbs, 2);
  std::vector<job::Name> names;
  // The low limbs of x * y, as far as they reach `out` from limb `first`.
  const auto part = [&](Word first, const std::function<std::pair<Slice, Slice>()>& factors) {
    const auto compute = [&] {
      const auto [x, y] = factors();
      const Slice product = context.allocate(std::min(x.limbs + y.limbs, out.above(first).limbs));
      const auto steps = [&, x = x, y = y] { multiply(context, product, x, y); };
      if (context.simulation() == nullptr ||
          (parts == Parts::halves && !context.would_shard(product.limbs))) {
        steps();
      } else if (!context.simulation()->subtree("part", x.limbs + y.limbs, false, steps)) {
        return std::vector{placeholder(context, product.limbs).slice};
      }
      return std::vector{product};
    };
    if (parts == Parts::halves) return compute()[0];
    names.push_back({"part of a product",
                     {context.name_of(longer), context.name_of(shorter), out.limbs,
                      parts == Parts::kept_karatsuba ? Word{3} : 2, names.size()}});
    return context.memo(names.back(), compute)[0];
  };
  if (parts == Parts::kept_karatsuba) {
    const auto folded = [&](const Slice& x) {
      return sum(context, half + 1, {x.low(half), x.above(half)});
    };
    const Slice middle = part(half, [&] {
      const Slice x = folded(longer);
      return std::pair(x, longer == shorter ? x : folded(shorter));
    });
    const Slice high =
        part(half, [&] { return std::pair(longer.above(half), shorter.above(half)); });
    const Slice low = part(0, [&] { return std::pair(longer.low(half), shorter.low(half)); });
    sum(context, out,
        {low, Term(middle) << 64 * half, -Term(low) << 64 * half, -Term(high) << 64 * half,
         Term(high) << 128 * half});
  } else {
    const Slice high = part(half, [&] { return std::pair(longer.above(half), shorter); });
    const Slice low = part(0, [&] { return std::pair(longer.low(half), shorter); });
    sum(context, out, {low, Term(high) << 64 * half});
  }
  for (const job::Name& name : names) context.job().drop(name);
}

Slice multiply(Context& context, const Slice& a, const Factor& b) {
  Slice out = context.allocate(a.limbs + b.value.limbs, a.items);
  multiply(context, out, a, b);
  return out;
}

void multiply_scaled(Context& context, const Slice& out, const Scaled& a, const Scaled& b) {
  const Word zero_limbs = a.zero_limbs + b.zero_limbs;
  sum(context, out.low(zero_limbs), {});
  multiply(context, out.above(zero_limbs), a.significant(), b.significant());
}

void sum_products(Context& context, const Slice& out, const Slice& a, const Scaled& b,
                  const Slice& c, const Scaled& d) {
  if (const std::optional<Shape> shape = shape_to_sum(context, a, b, c, d)) {
    const Slice written = out.low(shape->limbs());
    if (convolve(context, {*shape, written, a, b.value, b.value, {}, c, d.value})) {
      sum(context, out.above(written.limbs), {});
      return context.tick(static_cast<double>(2 * out.limbs * out.items));
    }
  }
  multiply_scaled(context, out, {c}, d);
  const Slice shifted = out.above(b.zero_limbs);
  multiply(context, shifted, a, b.significant(), {.addend = shifted});
}

}  // namespace teralimb::natural
