#include "src/plan/planner.hpp"

#include <algorithm>
#include <bit>

#include "src/plan/candidates.hpp"
#include "src/plan/layout.hpp"

namespace teralimb::plan {
namespace {

/// Staging takes at most a quarter of the RAM budget. It depends on the machine alone, so that a
/// warm engine keeps its movers from one product to the next.
storage::Mover::Settings mover_settings(const Machine& machine) {
  const Word share = machine.ram_bytes / 8;
  if (machine.processor != Processor::gpu) {
    return {static_cast<unsigned>(std::clamp<Word>(share >> 16, 1, 4)), storage::kPageBytes, false};
  }
  const Word threads = std::clamp<Word>(share >> 19, 1, std::clamp(machine.threads, 4U, 16U));
  const Word staging =
      std::clamp<Word>(std::bit_floor(share / threads), storage::kPageBytes, 4 << 20);
  return {static_cast<unsigned>(threads), staging, true};
}

}  // namespace

Plan outline(const Job& job, const Machine& machine, Strategy strategy,
             const kernels::Matrix& matrix) {
  Plan plan;
  plan.job = job;
  plan.processor = machine.processor;
  plan.strategy = strategy;
  plan.matrix = matrix;
  plan.movers = mover_settings(machine);
  if (machine.processor == Processor::cpu) {
    // Tiles get a share of the budget, a small one where batches need it for the disk's sake. So
    // few threads' stacks stay within a few MiB.
    const Word share = machine.ram_bytes / (strategy == Strategy::two_pass ? 16 : 4);
    constexpr unsigned kMaxThreads = 256;
    const Word each = workspace_words(Processor::cpu, matrix, 1) * sizeof(Word);
    plan.threads = static_cast<unsigned>(
        std::clamp<Word>(share / each, 1, std::min(machine.threads, kMaxThreads)));
  }
  return plan;
}

std::optional<Plan> choose(const Job& job, const Machine& machine, Strategy strategy) {
  if (machine.processor == Processor::gmp) {
    Plan plan = outline(job, machine, Strategy::memory, {});
    plan.blocks = {job.a_limbs, job.b_limbs};
    price(plan, machine);
    return fits(plan, machine) ? std::optional(plan) : std::nullopt;
  }
  if (strategy == Strategy::two_pass) {
    return best_two_pass(job, machine, machine.scratch ? Tier::file : Tier::ram);
  }
  std::optional<Plan> whole = best_in_memory(job, machine);
  if (strategy == Strategy::memory) return whole;
  if (strategy == Strategy::blocks) {
    if (std::optional<Plan> blocks = best_blocks(job, machine)) return blocks;
    if (whole) whole->strategy = Strategy::blocks;
    return whole;
  }

  // Only a very short second operand makes anything beat one transform that fits.
  if (whole && job.a_limbs < 2 * job.b_limbs) return whole;
  Best best(machine);
  best.offer(whole);
  best.offer(best_blocks(job, machine));
  if (!whole) {
    if (machine.processor == Processor::gpu) best.offer(best_two_pass(job, machine, Tier::ram));
    if (machine.scratch) best.offer(best_two_pass(job, machine, Tier::file));
  }
  return best.plan();
}

std::optional<Plan> choose_share(const Job& job, const Machine& machine, Strategy strategy,
                                 const kernels::Matrix& matrix, const Share& share,
                                 Word batch_columns) {
  Plan plan = outline(job, machine, Strategy::two_pass, matrix);
  plan.share = share;
  plan.two_pass.batch_columns = batch_columns;
  Best best(machine);
  for (const Tier tier : {Tier::ram, Tier::file}) {
    if (tier == Tier::ram ? strategy == Strategy::two_pass && machine.scratch
                          : strategy == Strategy::memory || !machine.scratch) {
      continue;
    }
    plan.two_pass.tier = tier;
    // A rank's one thread would only take turns with its movers.
    constexpr Word kShortLimbs = 1 << 19;
    const bool is_all_in_ram = job.is_sharded && job.a_tier == Tier::ram && is_tiled(plan);
    plan.movers =
        is_all_in_ram && (plan.threads == 1 || product_limbs(job) / share.ranks < kShortLimbs)
            ? storage::Mover::Settings{.is_inline = true}
            : mover_settings(machine);
    best.offer(best_recursions({plan}, machine));
  }
  return best.plan();
}

std::optional<Plan> choose_among_equals(const Job& job, const Machine& machine, Strategy strategy,
                                        Word ranks) {
  Best best(machine);
  for (const kernels::Matrix& matrix : shared_matrices(job, ranks))
    best.offer(choose_share(job, machine, strategy, matrix, {0, ranks}));
  return best.plan();
}

std::optional<Plan> resume(const Plan& begun, const Job& job, const Machine& machine) {
  std::optional<Plan> plan = outline(job, machine, begun.strategy, begun.matrix);
  plan->blocks = {begun.blocks.a_limbs, begun.blocks.b_limbs, 0, 0, begun.blocks.prime_by_prime};
  plan->two_pass = begun.two_pass;
  plan->single_buffered = begun.single_buffered;
  plan->share = begun.share;
  price(*plan, machine);
  if (begun.strategy != Strategy::two_pass) {
    add_cache(*plan, machine);
  } else if (!fits(*plan, machine)) {
    plan = resize_batches(*plan, machine);
  }
  return plan && fits(*plan, machine) ? plan : std::nullopt;
}

std::optional<Word> smallest_budget(const Planner& planner, Machine machine,
                                    Word Machine::*budget) {
  const auto enough = [&](Word bytes) {
    machine.*budget = bytes;
    return planner(machine).has_value();
  };
  Word high = 1 << 16;
  for (; !enough(high); high *= 2) {
    if (high >= Word{1} << 58) return std::nullopt;
  }
  for (Word low = 0; high - low > 1;) {
    const Word middle = low + (high - low) / 2;
    (enough(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace teralimb::plan
