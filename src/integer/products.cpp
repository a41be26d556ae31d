#include "src/integer/products.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "src/integer/crew.hpp"
#include "src/integer/scans.hpp"

namespace teralimb::integer {
namespace {

using kernels::kCarryLimbs;

/// A GPU's schoolbook does this many products of limbs in the time of its shortest transform.
constexpr Word kGpuShortProducts = 260'000;
/// From this ratio on, the CPU does better to cut the longer operand into blocks.
constexpr Word kLopsided = 16;
constexpr Word kLongPassLimbs = 1 << 21;
constexpr Word kPieceLimbs = 128;
constexpr Word kLeastPiecedLimbs = 1 << 14;
constexpr unsigned kLeastWrapLog = 12;

bool is_short(const Workbench& bench, Word longer, Word shorter) {
  if (bench.tier() == Tier::gpu) {
    return longer <= kernels::kMaxShortLimbs && longer * shorter <= kGpuShortProducts;
  }
  return bench.runtime().selector().profile().cpu.gmp_is_faster(longer, shorter);
}

unsigned log_to_hold(Word limbs) {
  return std::max(static_cast<unsigned>(std::bit_width(limbs - 1)), kLeastWrapLog);
}

/// Within a step, since the answer depends on the ranks of this run.
bool is_for_crew(const Workbench& bench, const Slice& a, const Slice& b) {
  return bench.home().crew != nullptr && bench.home().crew->wants(a.limbs, b.limbs);
}

bool multiply_resident(Workbench& bench, const Slice& out, const Slice& a, const Slice& b,
                       const Factor& factor, const Extras& extras) {
  const auto [shorter, longer] = std::minmax(a.limbs, b.limbs);
  if (is_short(bench, longer, shorter)) {
    return bench.try_run(bench.tier(), {{a, b, extras.addend}, {out}}, [&](const Desk& desk) {
      desk.kernels.multiply_short(desk.seats.target(out), desk.seats.limbs(a), desk.seats.limbs(b),
                                  desk.seats.limbs(extras.addend));
    });
  }
  if (out.items == 1 && is_for_crew(bench, a, b)) return false;
  if (bench.tier() == Tier::ram && out.items == 1 && longer / kLopsided >= shorter) return false;

  const Word whole = longer + shorter;
  const Word written = extras.addend.limbs != 0 ? out.limbs : std::min(out.limbs, whole);
  std::optional<Shape> shape = Shape::holding(std::max(whole, written), shorter);
  if (!shape) return false;
  const Word unwrapped = std::max(written, whole - std::min(whole, extras.loose_limbs));
  const Shape wrapping = Shape::wrapping(log_to_hold(unwrapped), shorter);
  if (wrapping.limbs() >= unwrapped && wrapping.points() < shape->points()) shape = wrapping;
  if (!convolve(bench, {*shape, out.low(written), a, b, factor, extras.addend})) return false;
  sum(bench, out.above(written), {});
  return true;
}

bool goes_by_pieces(const Workbench& bench, const Slice& longer, const Slice& shorter) {
  return bench.on_gpu() && shorter.limbs <= kPieceLimbs && longer.limbs >= kLeastPiecedLimbs &&
         8 * longer.block->limbs <= bench.room_limbs();
}

/// A GPU's schoolbook takes a long operand as a batch of pieces. The products of every other piece
/// do not overlap, so they already form one number.
void multiply_by_pieces(Workbench& bench, const Slice& out, const Slice& longer,
                        const Slice& shorter) {
  const Word pairs = longer.limbs / (2 * kPieceLimbs);
  const Word paired = pairs * 2 * kPieceLimbs;
  const Slice pieces{longer.block, longer.first, kPieceLimbs, kPieceLimbs, 2 * pairs};
  const auto product_of = [&](const Slice& some) {
    const Slice products = bench.allocate(2 * kPieceLimbs, pairs);
    multiply(bench, products, some, shorter);
    return Term(Slice{products.block, 0, paired});
  };
  sum(bench, out,
      {product_of(pieces.evens()), product_of(pieces.odds()) << 64 * kPieceLimbs,
       Term(multiply(bench, longer.above(paired), shorter)) << 64 * paired});
}

/// Frees what the planner should have, and places the product in what is left.
void make_room_for_planner(Workbench& bench, const Slice& out, const Slice& a, const Slice& b) {
  Vault& vault = bench.vault();
  const Word ram_bytes = bench.runtime().ram().limit_bytes();
  constexpr Word kPlanes = 7;
  constexpr Word kMoverBytes = 512 << 20;
  const Word ample_limbs = std::min(a.limbs + b.limbs, kLopsided * std::min(a.limbs, b.limbs));
  const Word ample_bytes = kPlanes * kLimbBytes * ample_limbs + (Word{1} << 20) * bench.threads();
  // A GPU needs RAM only for its movers, and to keep blocks that it would read from disk again.
  const auto is_in_memory = [](const Slice& x) {
    return x.block->is_in(Tier::gpu) || x.block->is_in(Tier::ram);
  };
  const bool reads_disk = !is_in_memory(a) || !is_in_memory(b);
  const Word wanted_bytes =
      bench.tier() == Tier::gpu
          ? std::max(ram_bytes / (reads_disk ? 4 : 16), std::min(ram_bytes / 4, kMoverBytes))
          : std::min(ample_bytes, ram_bytes / 8 * 7);

  vault.touch(*a.block);
  vault.touch(*b.block);
  vault.vacate(Tier::gpu, std::numeric_limits<Word>::max());
  vault.place_low(*out.block, wanted_bytes);
  vault.vacate(Tier::ram, wanted_bytes);
}

/// False, with nothing done, if it would take more scratch than the job allows itself.
bool multiply_by_plan(Workbench& bench, const Slice& out, const Slice& a, const Slice& b) {
  engine::Runtime& runtime = bench.runtime();
  make_room_for_planner(bench, out, a, b);
  Pinned a_store(a);
  Pinned b_store(b);
  Pinned out_store(out);
  const engine::Number a_number{&a_store, a.limbs};
  const engine::Number b_number{a == b ? &a_store : &b_store, b.limbs};
  Usage& peaks = bench.home().peaks;
  peaks.memory = std::max(peaks.memory, runtime.ram().peak_bytes());
  peaks.scratch = std::max(peaks.scratch, runtime.scratch().budget().peak_bytes());
  const Word allowance = bench.home().scratch_allowance_bytes;
  const Word spare_bytes = allowance - std::min(allowance, runtime.scratch().budget().used_bytes());
  if (is_for_crew(bench, a, b) &&
      bench.home().crew->multiply(out_store, a_number, b_number, spare_bytes)) {
    Vault::soil(*out.block);
    return true;
  }
  if (allowance != std::numeric_limits<Word>::max()) {
    engine::Sketch sketch{a.limbs,        b.limbs,        a == b,
                          a_store.tier(), b_store.tier(), out_store.tier()};
    sketch.has_room = sketch.has_scratch = true;
    const Word wanted = runtime.plan(sketch).planned.scratch;
    // Past a point, smaller products would save too little.
    const bool matters = wanted > allowance / 16;
    if (matters && wanted > spare_bytes) return false;
  }
  Vault::soil(*out.block);
  runtime.compute(
      out_store, a_number, b_number, [&](const Progress&) { bench.tick(); }, nullptr);
  return true;
}

void multiply_elsewhere(Workbench& bench, const Slice& out, const Slice& longer,
                        const Slice& shorter) {
  const Word whole = longer.limbs + shorter.limbs;
  if (bench.ask([&] { return multiply_by_plan(bench, out.low(whole), longer, shorter); }) != 0) {
    return sum(bench, out.above(whole), {});
  }
  const Word half = longer.limbs / 2;
  const Slice high = bench.allocate(std::min(whole, out.limbs) - half);
  multiply(bench, high, longer.above(half), shorter);
  multiply(bench, out, longer.low(half), shorter);
  sum(bench, out.above(half), {sum(bench, out.limbs - half, {out.above(half), high})});
}

/// Congruent modulo 2^(64 * limbs) - 1, and no longer than that. `x` is at most twice as long.
Slice fold(Workbench& bench, const Slice& x, Word limbs) {
  if (x.limbs <= limbs) return x;
  const Slice halves = sum(bench, limbs + 1, {x.low(limbs), x.above(limbs)});
  // Waiting for the carry is quicker than a second pass only over a long number.
  if (limbs > kLongPassLimbs && bench.download(halves.top(1))[0] == 0) return halves.low(limbs);
  return sum(bench, limbs, {halves.low(limbs), halves.above(limbs)});
}

/// The low limbs of a residual that its value modulo a wrapping shape leaves open.
Word open_limbs(const Shape& shape, Word limbs) {
  return std::max(limbs, shape.limbs() + kCarryLimbs) - shape.limbs() + 1;
}

std::optional<Shape> best_wrapping(const Workbench& bench, Word limbs, Word c_limbs, Word a_limbs,
                                   Word b_limbs) {
  const auto [shorter, longer] = std::minmax(a_limbs, b_limbs);
  // The extra launches cost a GPU as much as this many points.
  const Word overhead = bench.on_gpu() ? 200'000 : 1000;
  Word least = std::min(a_limbs, limbs) + std::min(b_limbs, limbs);
  std::optional<Shape> best;
  for (unsigned log = std::max(log_to_hold(limbs) - 1, kLeastWrapLog);
       log <= std::min(log_to_hold(limbs), kernels::kMaxLogLength); ++log) {
    const Shape shape = Shape::wrapping(log, shorter);
    const Word open = open_limbs(shape, limbs);
    const Word cost = shape.points() + 2 * open + overhead;
    const bool fits = 4 * shape.points() + 3 * limbs < bench.room_limbs();
    if (cost < least && fits && open <= shape.limbs() && longer <= 2 * shape.limbs() &&
        c_limbs <= 3 * shape.limbs()) {
      least = cost;
      best = shape;
    }
  }
  return best;
}

/// With W = 2^(64 * L) - 1, the residual is (c folded) - (a * b wrapped) + t * W for some small
/// t, at least -3, which the low limbs of a * b give away.
bool wrapped_residual(Workbench& bench, const Shape& shape, const Slice& out, const Term& c,
                      const Slice& a, const Factor& b) {
  const Word length = shape.limbs();
  if (b.folded.limbs != length) b.folded = fold(bench, b.value, length);
  const Slice a_folded = a == b.value ? b.folded : fold(bench, a, length);
  const Slice wrapped = bench.allocate(length + kCarryLimbs);
  const auto wrap = [&] {
    return !is_for_crew(bench, a, b.value) &&
           convolve(bench, {shape, wrapped, a_folded, b.folded, b});
  };
  if (bench.ask(wrap) == 0) return false;
  bench.tick(static_cast<double>(length));

  const Slice low = bench.allocate(open_limbs(shape, out.limbs));
  multiply(bench, low, a, b.value);
  const auto third = [&](Word index) { return c.window(index * length, length); };
  const Slice t = sum(bench, low.limbs, {third(1), third(2), -Term(wrapped), low});
  const Slice t_plus_3 = sum(bench, low.limbs, {t}, 3);
  sum(bench, out,
      {third(0), third(1), third(2), -Term(wrapped), Term(t) << 64 * length, -Term(t_plus_3)}, 3);
  return true;
}

}  // namespace

void multiply(Workbench& bench, const Slice& out, const Slice& a, const Factor& b,
              const Extras& extras) {
  const Slice x = a.low(out.limbs);
  const Slice y = b.value.low(out.limbs);
  if (x.limbs == 0 || y.limbs == 0 || out.items == 0) {
    if (extras.addend != out) sum(bench, out, {extras.addend});
    return;
  }
  const Slice& longer = x.limbs < y.limbs ? y : x;
  const Slice& shorter = x.limbs < y.limbs ? x : y;
  if (out.items == 1 && extras.addend.limbs == 0 && goes_by_pieces(bench, longer, shorter)) {
    return multiply_by_pieces(bench, out, longer, shorter);
  }
  if (bench.ask([&] { return multiply_resident(bench, out, x, y, b, extras); }) != 0) {
    return bench.tick(static_cast<double>((x.limbs + y.limbs) * out.items));
  }

  if (out.items > 1) {
    for (Word i = 0; i < out.items; ++i) {
      multiply(bench, out.item(i), x.item(i), y.item(i),
               {extras.addend.item(i), extras.loose_limbs});
    }
  } else if (extras.addend.limbs != 0) {
    sum(bench, out, {sum(bench, out.limbs, {multiply(bench, x, y), extras.addend})});
  } else {
    multiply_elsewhere(bench, out, longer, shorter);
    bench.tick(static_cast<double>(x.limbs + y.limbs));
  }
}

Slice multiply(Workbench& bench, const Slice& a, const Factor& b) {
  Slice out = bench.allocate(a.limbs + b.value.limbs, a.items);
  multiply(bench, out, a, b);
  return out;
}

void residual(Workbench& bench, const Slice& out, const Term& c, const Slice& a, const Factor& b) {
  const Word c_limbs = c.in.limbs + static_cast<Word>(-c.first_bit) / 64;
  const auto shape = best_wrapping(bench, out.limbs, c_limbs, a.limbs, b.value.limbs);
  if (shape && wrapped_residual(bench, *shape, out, c, a, b)) return;
  const Slice product = bench.allocate(std::min(out.limbs, a.limbs + b.value.limbs));
  multiply(bench, product, a, b);
  sum(bench, out, {c, -Term(product)});
}

}  // namespace teralimb::integer
