#include "src/plan/batch.hpp"

#include <algorithm>
#include <cmath>

#include "src/plan/candidates.hpp"

namespace teralimb::plan {
namespace {

/// Points at once past which more gain nothing: what fills a GPU, or each thread's cache.
Word ample_points(const BatchJob& job, const Plan& plan) {
  const Word all = job.items * job.points;
  if (job.planes == 0 && !plan.moves) return std::min(all, Word{1} << 36);
  if (plan.processor == Processor::cpu) return Word{plan.threads} << 16;
  // Staged items overlap with their transfers only if there are several lots.
  return plan.moves ? std::clamp(all / 8, Word{1} << 21, Word{1} << 26) : Word{1} << 26;
}

void price(const BatchJob& job, Plan& plan, const Machine& machine) {
  plan.arena_bytes = batch_layout(job, plan).bytes;
  plan.usage = {};
  add_holdings(plan);

  const auto items = static_cast<double>(job.items);
  const double lots = std::ceil(items / static_cast<double>(plan.matrix.items));
  const double transforms = static_cast<double>(job.plane_transforms) / kernels::kPrimes;
  plan.seconds = transform_seconds(plan.matrix, transforms, machine, plan.threads) * items /
                     static_cast<double>(plan.matrix.items) +
                 lots * machine.speed.fixed_seconds;
  if (plan.moves) {
    const Word words = job.in_words[0] + job.in_words[1] + job.out_words * (job.in_place ? 2 : 1);
    plan.seconds += items * static_cast<double>(words * sizeof(Word)) / machine.gpu.pageable_rate +
                    2 * lots * machine.gpu.batch_seconds;
  }
}

}  // namespace

std::optional<Plan> choose(const BatchJob& job, const Machine& machine) {
  kernels::Matrix matrix{1, job.points, 0};
  if (job.bits != 0) matrix = resident_matrix(length_for(job.points).value(), job.bits, machine);
  Plan plan = outline({}, machine, Strategy::memory, matrix);
  plan.moves = job.tier != home(machine.processor);
  Word items = std::clamp<Word>(ample_points(job, plan) / job.points, 1, job.items);
  for (; items != 0; items /= 2) {
    plan.matrix.items = kernels::ceil_div(job.items, kernels::ceil_div(job.items, items));
    price(job, plan, machine);
    if (fits(plan, machine)) return plan;
  }
  return std::nullopt;
}

BatchLayout batch_layout(const BatchJob& job, const Plan& plan) {
  const Word items = plan.matrix.items;
  Carver carver;
  BatchLayout layout;
  layout.planes = carver.take(job.planes * job.points * items);
  if (job.bits != 0)
    layout.workspace = carver.take(workspace_words(plan.processor, plan.matrix, plan.threads));
  if (plan.moves) {
    layout.second_offset = job.in_words[0] * items * sizeof(Word);
    carver.take_pair(layout.in, (job.in_words[0] + job.in_words[1]) * items, items < job.items);
    carver.take_pair(layout.out, job.out_words * items, items < job.items);
  }
  layout.bytes = carver.bytes();
  return layout;
}

}  // namespace teralimb::plan
