#include "src/natural/cost.hpp"

#include <algorithm>
#include <tuple>

#include "src/job/shortage.hpp"
#include "src/plan/planner.hpp"
#include "src/product/multiply.hpp"
#include "storage/system.hpp"

namespace teralimb::natural {
namespace {

using kernels::Word;
using storage::format_bytes;
using storage::kLimbBytes;
using storage::Tier;

/// A product's working memory in operands: six planes, a kept transform, padding, and the gaps
/// between pieces.
constexpr double kWorkingNumbers = 17;
/// Tables, threads' tiles, text on its way out and small pieces.
constexpr Word kFixedBytes = 48 << 20;
/// Scratch is planned with this much more for checksums and gaps, and so many bytes for short
/// numbers.
constexpr double kScratchSlack = 1.04;
constexpr double kScratchFixedBytes = 256 << 10;
/// A job needs so many times its numbers' own space, which leaves its products enough, and no
/// less than its cost's bound on them.
constexpr double kLeastScratchShare = 1.6;
/// Ranks have no way to go prime by prime, so they cut their products more often.
constexpr double kLeastShardedShare = 2;
/// The values that a job with checkpoints holds on to until they are saved, in operands.
constexpr double kKeptNumbers = 3;
/// Less than this leaves no room for the smallest steps.
constexpr Word kLeastRamBytes = 512 << 10;
constexpr Word kMostRamBytes = Word{1} << 62;

Word times(double factor, Word bytes) {
  return static_cast<Word>(std::min(factor * static_cast<double>(bytes), 0x1p62));
}

Word bytes_of_numbers(const Cost& cost) { return times(cost.numbers, cost.limbs * kLimbBytes); }

/// What is held outside the pool's blocks and workspace, such as an input read from a pipe.
Word unmovable_bytes(storage::Pool& pool) {
  return pool.holds_blocks() ? 0 : pool.ram().used_bytes() - pool.workspace().held_bytes(Tier::ram);
}

bool has_room(const Options& options, const Cost& cost, Word gpu_bytes, Word beside_bytes) {
  if (options.allow_scratch) {
    // Short buffers fit the part of the least budget that blocks leave.
    return options.memory >=
           std::max(kLeastRamBytes, storage::Pool::ram_limit_bytes(kLeastRamBytes) + beside_bytes);
  }
  const double numbers = std::min(kUnspilledSlack * cost.numbers, cost.numbers + kWorkingNumbers);
  const Word number_bytes = times(numbers, cost.limbs * kLimbBytes);
  const Word in_ram_bytes = number_bytes - std::min(number_bytes, gpu_bytes);
  return storage::Pool::ram_limit_bytes(options.memory) >=
         kLeastRamBytes + in_ram_bytes + beside_bytes;
}

/// The options, with the least RAM budget from theirs up that has room.
Options with_room(Options options, const std::function<Cost(const Options&)>& cost_with,
                  Word gpu_bytes, Word beside_bytes) {
  while (options.memory < kMostRamBytes &&
         !has_room(options, cost_with(options), gpu_bytes, beside_bytes))
    options.memory = storage::printable_bytes(options.memory + options.memory / 64 + 1);
  return options;
}

bool has_room_but_for_margin(const Options& options, const Cost& cost, Word gpu_bytes) {
  return options.memory >= kLeastRamBytes &&
         (options.allow_scratch ||
          bytes_of_numbers(cost) <= storage::Pool::ram_limit_bytes(options.memory) + gpu_bytes);
}

[[noreturn]] void refuse_memory(const Options& options, const Cost& cost, Word least_bytes) {
  const bool lacks_scratch = !options.allow_scratch && bytes_of_numbers(cost) > kLeastRamBytes;
  throw Error(ErrorCode::memory, "the RAM budget is " + format_bytes(options.memory) +
                                     " and this needs at least " + format_bytes(least_bytes) +
                                     "; raise --memory" +
                                     (lacks_scratch ? " or allow a --scratch folder" : ""));
}

/// What numbers can count on of RAM, which on the CPU a product may want for itself.
double kept_ram_bytes(const plan::Machine& machine) {
  const bool keeps = machine.processor == plan::Processor::gpu && machine.ranks == 1;
  return keeps ? 0.75 * static_cast<double>(storage::Pool::ram_limit_bytes(machine.ram_bytes)) : 0;
}

struct Account {
  Ledger::Totals totals;
  /// Of scratch: what the job will hold itself to, and what it has to have.
  double planned_bytes = 0;
  double needed_bytes = 0;
};

/// Follows the steps, with their products held to the scratch space that there is, if that is not
/// too little.
Account account_within(product::EngineState& state, const plan::Machine& machine, const Cost& cost,
                       Word output_bytes) {
  const auto limbs = static_cast<double>(cost.limbs);
  const double kept = machine.restartable ? kKeptNumbers : 0;
  const auto within = [&](double scratch_bytes) {
    Ledger ledger(machine, state.options.strategy,
                  (scratch_bytes - kScratchFixedBytes) / kScratchSlack);
    const auto held = ledger.hold(kept * limbs * static_cast<double>(machine.ranks));
    cost.account(ledger);
    return ledger.totals();
  };
  Ledger::Totals ample =
      within((cost.scratch_numbers + kept) * limbs * kLimbBytes + kScratchFixedBytes);
  const double ample_bytes = kScratchSlack * ample.scratch_bytes + kScratchFixedBytes;
  const double least_bytes =
      std::max((machine.ranks > 1 ? kLeastShardedShare : kLeastScratchShare) * ample.number_bytes,
               static_cast<double>(bytes_of_numbers(cost)) - kept_ram_bytes(machine)) +
      kScratchFixedBytes;
  const auto free_bytes = static_cast<double>(product::free_scratch_bytes(state, output_bytes));
  if (least_bytes >= ample_bytes)
    return {std::move(ample), free_bytes < least_bytes ? least_bytes : ample_bytes, least_bytes};
  const double bytes = std::clamp(free_bytes, least_bytes, ample_bytes);
  return {bytes == ample_bytes ? std::move(ample) : within(bytes), bytes, bytes};
}

/// `options` are the engine's, or those with a larger RAM budget.
Estimate plan_within(product::EngineState& state, const Options& options, plan::Processor processor,
                     const Cost& cost, Word output_bytes) {
  const bool gpu = processor == plan::Processor::gpu;
  const Word ram_room = storage::Pool::ram_limit_bytes(options.memory);
  const Word number_bytes = bytes_of_numbers(cost);
  const Word all_bytes = resident_bytes(cost);
  plan::Machine machine = state.selector.machine(processor, {});
  machine.ram_bytes = options.memory;
  machine.ranks = state.planned_ranks;
  const auto [totals, planned_bytes, needed_bytes] =
      account_within(state, machine, cost, output_bytes);
  // The selector names the budget that is short.
  if (totals.unplanned && options.memory == state.options.memory)
    std::ignore = product::estimate(state, *totals.unplanned, {.has_scratch = true});

  Report report;
  report.backend = gpu ? "cuda" : "cpu";
  report.strategy = "memory";
  for (const job::Schedule::Phase& phase : totals.schedule.phases) {
    report.predicted_seconds += phase.seconds;
    report.predicted_phases.push_back({std::string(phase.name), phase.seconds});
  }
  Usage& planned = report.planned;
  if (!options.checkpoint.empty()) planned.checkpoint = job::planned_bytes(number_bytes);
  const auto ranks = static_cast<double>(machine.ranks);
  planned.bytes_sent = times(totals.bytes_sent * ranks, 1);
  const bool forced = is_forced(options.strategy, cost.limbs * machine.ranks);
  if (machine.ranks > 1) {
    report.description =
        "each of " + std::to_string(machine.ranks) +
        " ranks holds a shard of every long number, and the peaks are one rank's\n";
  }
  // Shards lie in RAM, beside their columns and the buffers of the exchange.
  if (machine.ranks > 1 && options.strategy != Strategy::two_pass && 2 * all_bytes <= ram_room) {
    planned.memory = 2 * all_bytes;
    planned.gpu_memory = machine.gpu_bytes;
    return {report, totals.schedule};
  }
  if (machine.ranks == 1 && !forced &&
      all_bytes + kernels::cuda::kTableBytes <= (gpu ? machine.gpu_bytes : ram_room)) {
    report.description = std::string("every number stays in ") + (gpu ? "GPU memory\n" : "RAM\n");
    const Word beside = options.memory - ram_room;
    planned.memory = std::min(options.memory,
                              std::min(beside, 2 * kFixedBytes) + (gpu ? kFixedBytes : all_bytes));
    planned.gpu_memory = gpu ? std::min(machine.gpu_bytes, all_bytes + kFixedBytes) : 0;
    return {report, totals.schedule};
  }

  const bool spills = options.allow_scratch &&
                      (forced || static_cast<double>(number_bytes) > kept_ram_bytes(machine));
  if (spills) {
    planned.scratch = times(planned_bytes, 1);
    if (number_bytes > ram_room || options.scratch_limit != 0 ||
        (output_bytes != 0 && planned.scratch > options.memory))
      product::require_scratch(state, times(needed_bytes, 1), output_bytes);
  }
  report.description +=
      std::string("numbers move to ") + (spills ? "scratch" : "RAM") + " as memory fills";
  if (totals.longest) {
    const Report product = product::report_of(state, *totals.longest);
    report.strategy = product.strategy;
    report.description += "; the largest products:\n" + product.description;
  } else {
    report.description += '\n';
  }
  planned.memory = options.memory;
  planned.gpu_memory = machine.gpu_bytes;
  planned.bytes_read = times(totals.bytes_read * ranks, 1);
  planned.bytes_written = times(totals.bytes_written * ranks, 1);
  return {report, totals.schedule};
}

}  // namespace

void Cost::account(Ledger& ledger) const {
  if (steps) return steps(ledger);
  const auto size = static_cast<double>(limbs);
  const auto held = ledger.hold(std::max(numbers - 2, 0.0) * size);
  ledger.repeat(products, [&] { ledger.product(size, size); });
}

double cpu_seconds(const product::EngineState& state, const Cost& cost) {
  if (cost.products == 0) return 0;
  const plan::Machine cpu =
      plan::machine_of(state.selector.profile(), plan::Processor::cpu, state.options.threads);
  return cost.products * product_seconds(cpu, cost.limbs);
}

Word resident_bytes(const Cost& cost) {
  return times(cost.numbers + kWorkingNumbers, cost.limbs * kLimbBytes) + kFixedBytes;
}

Estimate estimate(product::EngineState& state, const Cost& cost, Word output_bytes, Word ram_bytes,
                  Margin margin) {
  return estimate(
      state, [&](const Options&) { return cost; }, output_bytes, ram_bytes, margin);
}

Estimate estimate(product::EngineState& state, const std::function<Cost(const Options&)>& cost_with,
                  Word output_bytes, Word ram_bytes, Margin margin) {
  const auto lock = state.lock();
  const Options& options = state.options;
  const auto cost_for = [&](const Options& budgets) {
    Cost cost = cost_with(budgets);
    cost.limbs = std::clamp<Word>(cost.limbs, 1, plan::kMaxLimbs);
    if (state.planned_ranks > 1) {
      cost.steps = [whole = cost](Ledger& ledger) { whole.account(ledger); };
      cost.limbs = kernels::ceil_div(cost.limbs, state.planned_ranks);
    }
    if (!budgets.checkpoint.empty()) cost.numbers += kKeptNumbers;
    return cost;
  };
  const Cost asked = cost_for(options);
  const plan::Processor processor = state.selector.planned_processor_for(cpu_seconds(state, asked));
  const Word gpu_bytes =
      state.planned_ranks > 1 ? 0 : state.selector.machine(processor, {}).gpu_bytes;
  const Options least =
      with_room(options, cost_for, gpu_bytes, ram_bytes + unmovable_bytes(state.pool));
  if (least.memory != options.memory) {
    if (margin == Margin::required || !has_room_but_for_margin(options, asked, gpu_bytes)) {
      const Cost cost = cost_for(least);
      job::require(state, [&] { refuse_memory(options, cost, least.memory); });
      return plan_within(state, least, processor, cost, output_bytes);
    }
    if (state.speaks())
      job::warn(options, "this may run out of RAM; --memory " + format_bytes(least.memory) +
                             " would be enough");
  }
  return plan_within(state, options, processor, asked, output_bytes);
}

}  // namespace teralimb::natural
