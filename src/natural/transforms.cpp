#include "src/natural/transforms.hpp"

#include <algorithm>
#include <utility>

#include "src/natural/scans.hpp"
#include "src/plan/cost.hpp"
#include "src/plan/layout.hpp"

namespace teralimb::natural {
namespace {

using kernels::ceil_div;
using kernels::kPrimes;
using Kind = kernels::Factor::Kind;

/// About half a second of one thread, which is too long to go without a word of progress.
constexpr Word kLongPoints = Word{1} << 23;

/// How the items go through the transform, and the working memory for that.
struct Lots {
  kernels::Matrix matrix;
  Kind kind = Kind::fresh;
  bool prime_by_prime = false;
  unsigned threads = 1;
  bool is_sum = false;

  [[nodiscard]] Word plane_words() const { return coefficients(matrix) * matrix.items; }
  [[nodiscard]] Word planes() const {
    return (is_sum ? 2 : 1) * kPrimes + (kind != Kind::fresh ? 0 : prime_by_prime ? 1 : kPrimes);
  }
  [[nodiscard]] Word words(plan::Processor processor) const {
    return planes() * plane_words() + plan::workspace_words(processor, matrix, threads);
  }
};

Lots choose_lots(const Context& context, const Convolution& job, Word operand_bytes) {
  const plan::Machine& machine = context.machine();
  const bool gpu = machine.processor == plan::Processor::gpu;
  const Word limit_bytes = context.pool().limit_bytes(context.tier());
  const Word free_words = (limit_bytes - std::min(limit_bytes, operand_bytes)) / kLimbBytes;
  const Word points = job.shape.points();

  Lots lots{plan::resident_matrix(job.shape.length, job.shape.bits, machine)};
  if (!gpu) {
    const Word each = plan::workspace_words(machine.processor, lots.matrix, 1);
    lots.threads =
        static_cast<unsigned>(std::clamp<Word>(free_words / 8 / each, 1, machine.threads));
  }
  // A transform that is kept must leave room for its like, or it would only be dropped.
  const Word spare_words = context.pool().spare_bytes(context.tier()) / kLimbBytes;
  const bool is_kept = job.factor.transformed.is_computed();
  const bool keeps = job.out.items > 1 ? job.b.items == 1 && 7 * points <= free_words
                                       : job.factor.reused && 12 * points <= free_words &&
                                             (!gpu || is_kept || 8 * points <= spare_words);
  lots.is_sum = job.c.limbs != 0;
  if (!lots.is_sum)
    lots.kind = job.a == job.b ? Kind::square : keeps ? Kind::transformed : Kind::fresh;

  // As many points as fill a GPU, or stay in the threads' caches.
  const Word ample_points = gpu ? Word{1} << 26 : Word{lots.threads} << 16;
  const Word most =
      std::clamp<Word>(std::min(ample_points, free_words / 16) / points, 1, job.out.items);
  lots.matrix.items = ceil_div(job.out.items, ceil_div(job.out.items, most));
  lots.prime_by_prime = most == 1 && (!gpu || 10 * points > spare_words);
  return lots;
}

/// `is_new` says whether a kept transform had to be computed first.
double seconds_for(const Context& context, const Convolution& job, const Lots& lots, bool is_new) {
  const double transforms = lots.is_sum ? 5 : lots.kind == Kind::fresh ? 3 : 2;
  const auto items = static_cast<double>(job.out.items);
  const double share = 1 - kCyclotomicSaving[context.on_gpu() ? 1 : 0] * (16 - job.shape.kept) / 16;
  const double seconds = plan::transform_seconds(lots.matrix, transforms + (is_new ? 1 / items : 0),
                                                 context.machine(), lots.threads);
  return (share * seconds + context.machine().speed.fixed_seconds) * items /
         static_cast<double>(lots.matrix.items);
}

}  // namespace

product::Transformed* Factor::kept_for(const Slice& part) const {
  if (!reused) return nullptr;
  if (std::exchange(transformed_part, part) != part) transformed.drop();
  return &transformed;
}

bool convolve(Context& context, const Convolution& job) {
  Slice bias;
  if (job.shape.kept != 16) {
    bias = context.allocate(1, kernels::kColumnUnit);
    sum(context, bias, {Term(sum(context, 1, {}, 1)) << job.shape.log_bias()});
  }
  Needs needs{{job.a, job.b, job.addend, job.c, job.d, bias}, {job.out}};
  const Lots lots = choose_lots(context, job, needs.bytes());
  needs.workspace_words = lots.words(context.machine().processor);

  product::Transformed for_these_items;
  product::Transformed& kept = job.factor.reused ? *job.factor.kept_for(job.b) : for_these_items;
  if (lots.kind == Kind::transformed) {
    const kernels::Matrix one{lots.matrix.rows, lots.matrix.columns, lots.matrix.bits};
    kept.lay_out(context.pool(), {one, job.shape.kept}, kPrimes * coefficients(one));
    needs.out.push_back(kept.planes());
  } else if (!kept.is_packed()) {
    kept.drop();
  }

  const bool is_new = lots.kind == Kind::transformed && !kept.is_computed();
  const bool fits = context.try_run(context.tier(), needs, [&](const Call& call) {
    const Pins& pins = call.pins;
    Word* const planes = pins.workspace();
    call.transforms.bind(
        {planes + lots.planes() * lots.plane_words(), lots.threads, call.launch.stream});
    product::Resident resident{&call.transforms, lots.matrix, planes,
                               planes + kPrimes * lots.plane_words(), lots.prime_by_prime};
    resident.kept = job.shape.kept;
    resident.bias = pins.at(bias);
    if (lots.is_sum)
      resident.addend_planes = planes + (lots.planes() - kPrimes) * lots.plane_words();
    if (context.tier() == Tier::ram && job.shape.points() >= kLongPoints * lots.threads) {
      resident.tick = [&](double) { context.tick(); };
    }
    if (lots.kind == Kind::transformed) kept.attach(resident, pins.limbs(job.b));
    for (Word first = 0; first < job.out.items; first += lots.matrix.items) {
      const Word items = std::min(lots.matrix.items, job.out.items - first);
      const auto lot = [&](const Slice& slice) { return pins.limbs(slice.pick(first, items)); };
      kernels::Merge merge;
      merge.multiplier = 1U << job.shape.log_scale();
      merge.out = pins.at(job.out.pick(first, items));
      merge.limbs = std::min(job.out.limbs, job.shape.limbs());
      merge.stride = job.out.stride;
      merge.addend = lot(job.addend);
      if (job.out.limbs > merge.limbs) merge.carries_out = merge.out + merge.limbs;
      resident.matrix.items = items;
      if (lots.is_sum) resident.begin_sum(lot(job.c), lot(job.d));
      resident.multiply(lot(job.a), lot(job.b), lots.kind, merge);
    }
  });
  if (fits && context.simulation() != nullptr)
    context.simulation()->compute(seconds_for(context, job, lots, is_new));
  return fits;
}

}  // namespace teralimb::natural
