#include "src/natural/estimate.hpp"

#include <algorithm>
#include <tuple>

#include "src/job/shortage.hpp"
#include "src/natural/context.hpp"
#include "src/plan/planner.hpp"
#include "src/product/multiply.hpp"
#include "storage/system.hpp"

namespace teralimb::natural {
namespace {

using product::kept_ram_bytes;
using product::Simulation;
using storage::format_bytes;

/// What numbers take of a memory that they do not leave, with the gaps between them and the
/// products' working memory, as a share of their own size.
constexpr double kUnspilledSlack = 1.6;
/// Scratch is planned with this much more for gaps, and so many bytes for short numbers. Where the
/// job's cost allows, it has more again, for numbers that are longer than their estimates.
constexpr double kScratchSlack = 1.04;
constexpr double kAmpleScratchSlack = 1.12;
constexpr double kScratchFixedBytes = 256 << 10;
/// A job needs so many times its numbers' own space, which leaves its products enough, and no
/// less than its cost's bound on them.
constexpr double kLeastScratchShare = 1.6;
/// Ranks have no way to go prime by prime, so they cut their products more often.
constexpr double kLeastShardedShare = 2;
/// About the values that a job with checkpoints holds on to until they are saved, in operands.
constexpr unsigned kKeptNumbers = 3;
/// A dry run tries no further budgets once it has asked the planner so often.
constexpr Word kMostPlans = 2000;
/// Less than this leaves no room for the smallest steps.
constexpr Word kLeastRamBytes = 512 << 10;
constexpr Word kMostRamBytes = Word{1} << 62;

Word bytes_of_numbers(const Cost& cost) {
  return scaled_size(cost.numbers, cost.limbs * kLimbBytes);
}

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
  const Word number_bytes = scaled_size(numbers, cost.limbs * kLimbBytes);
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

/// Runs the steps, with their products held to so much scratch on each rank.
Simulation::Totals simulate(const product::EngineState& real, plan::Machine machine,
                            const Cost& cost, double scratch_bytes) {
  const bool is_resident =
      resident_bytes(cost) - kFixedBytes <=
      (machine.processor == plan::Processor::gpu ? machine.gpu_bytes : machine.ram_bytes);
  for (;; machine.ram_bytes *= 2, machine.gpu_bytes *= 2) {
    Simulation simulation(real, machine, is_resident);
    product::EngineState& state = product::state_of(simulation.engine());
    job::Job job(state, "compute");
    Report limits;
    limits.planned.scratch = scaled_size(
        std::max((scratch_bytes - kScratchFixedBytes) / kScratchSlack, 1.0), machine.ranks);
    job.follow(limits);
    if (machine.restartable) job.simulate_checkpoints();
    try {
      Context context(state, cost);
      cost.simulate(context);
      return simulation.totals();
    } catch (const Error& error) {
      // Budgets that are allowed to be short of their margin still get a plan.
      if (error.code() != ErrorCode::memory || machine.ram_bytes >= kMostRamBytes) throw;
    }
  }
}

struct Account {
  Simulation::Totals totals;
  /// Of each rank's scratch: what the job will hold itself to, and what it has to have.
  double planned_bytes = 0;
  double needed_bytes = 0;
};

/// Follows the steps, with their products held to the scratch space that there is, if that is not
/// too little.
Account account_within(product::EngineState& state, const plan::Machine& machine, const Cost& cost,
                       Word output_bytes) {
  const auto ranks = static_cast<double>(machine.ranks);
  double allowed_bytes = (cost.scratch_numbers + (machine.restartable ? kKeptNumbers : 0)) *
                             static_cast<double>(cost.limbs * kLimbBytes) +
                         kScratchFixedBytes;
  Simulation::Totals ample = simulate(state, machine, cost, allowed_bytes);
  // Numbers that the cost has not foreseen must not leave the products too little.
  constexpr double kTightShare = 1.25;
  if (const double bytes = kTightShare * ample.most_number_bytes / ranks + kScratchFixedBytes;
      bytes > allowed_bytes)
    ample = simulate(state, machine, cost, allowed_bytes = bytes);
  // Where RAM keeps fewer numbers than it did there, products make do with less.
  const double held_bytes =
      std::max(ample.most_number_bytes / ranks, allowed_bytes / kScratchSlack);
  const double most_bytes =
      std::max(ample.scratch_bytes / ranks, std::min(ample.most_scratch_bytes / ranks, held_bytes));
  const double ample_bytes =
      std::clamp(allowed_bytes - kScratchFixedBytes, kScratchSlack * most_bytes,
                 kAmpleScratchSlack * most_bytes) +
      kScratchFixedBytes;
  const double least_bytes =
      std::max((machine.ranks > 1 ? kLeastShardedShare : kLeastScratchShare) *
                   ample.most_number_bytes / ranks,
               static_cast<double>(bytes_of_numbers(cost)) - kept_ram_bytes(machine)) +
      kScratchFixedBytes;
  const auto free_bytes = static_cast<double>(product::free_scratch_bytes(state, output_bytes));
  if (least_bytes >= ample_bytes)
    return {std::move(ample), free_bytes < least_bytes ? least_bytes : ample_bytes, least_bytes};
  const double bytes = std::clamp(free_bytes, least_bytes, ample_bytes);
  const bool is_ample = bytes >= kScratchSlack * most_bytes + kScratchFixedBytes;
  return {is_ample ? std::move(ample) : simulate(state, machine, cost, bytes), bytes, bytes};
}

plan::Machine machine_with(const product::EngineState& state, plan::Processor processor,
                           Word ram_bytes) {
  plan::Machine machine = state.selector.machine(processor, {});
  machine.ram_bytes = ram_bytes;
  machine.ranks = state.planned_ranks;
  return machine;
}

/// Whole blocks and lengths make a run's time rise by a few percent here and there as RAM grows.
/// This one never does: it is interpolated between two budgets of a fixed series, each of which
/// takes the least time of those up to it. `seconds_with` gives nothing where the series ends.
double monotone_seconds(Word ram_bytes,
                        const std::function<std::optional<double>(Word)>& seconds_with) {
  constexpr double kStepsEachDoubling = 2;
  // Below a budget that is so much slower, none is quicker.
  constexpr double kClearlySlower = 1.1;
  const auto at = [&](int step) {
    return seconds_with(scaled_size(std::exp2(step / kStepsEachDoubling), 1));
  };
  const double place = kStepsEachDoubling * std::log2(static_cast<double>(ram_bytes));
  const auto below = static_cast<int>(place);
  const double high = at(below + 1).value_or(0);
  double low = HUGE_VAL;
  for (int step = below;; --step) {
    const std::optional<double> seconds = at(step);
    if (!seconds || *seconds > kClearlySlower * low) break;
    low = std::min(low, *seconds);
  }
  return low == HUGE_VAL ? high : std::lerp(low, std::min(low, high), place - below);
}

/// Its phases keep their shares.
void set_seconds(Report& report, double seconds) {
  if (seconds == 0 || report.predicted_seconds == 0) return;
  for (PhaseTime& phase : report.predicted_phases)
    phase.seconds *= seconds / report.predicted_seconds;
  report.predicted_seconds = seconds;
}

/// An assumed GPU is null.
void add_start(Report& report, const product::Gpu* gpu) {
  if (gpu == nullptr || gpu->has_run()) return;
  report.predicted_seconds += gpu->profile().start_seconds;
  report.predicted_phases.insert(report.predicted_phases.begin(),
                                 {"prepare", gpu->profile().start_seconds});
}

/// `options` are the engine's, or those with a larger RAM budget.
Estimate plan_within(product::EngineState& state, const Options& options, plan::Processor processor,
                     const Cost& cost, Word output_bytes) {
  const bool gpu = processor == plan::Processor::gpu;
  const Word ram_room = storage::Pool::ram_limit_bytes(options.memory);
  const Word number_bytes = bytes_of_numbers(cost);
  const Word all_bytes = resident_bytes(cost);
  const plan::Machine machine = machine_with(state, processor, options.memory);
  const auto [totals, planned_bytes, needed_bytes] =
      account_within(state, machine, cost, output_bytes);
  // The selector names the budget that is short.
  if (totals.unplanned && options.memory == state.options.memory)
    std::ignore = product::estimate(state, *totals.unplanned, {.has_scratch = true});

  Report report;
  report.backend = gpu ? "cuda" : "cpu";
  report.strategy = "memory";
  for (const job::Schedule::Phase& phase : totals.schedule.phases) {
    if (phase.seconds == 0) continue;
    report.predicted_seconds += phase.seconds;
    report.predicted_phases.push_back({std::string(phase.name), phase.seconds});
  }
  Usage& planned = report.planned;
  if (!options.checkpoint.empty()) planned.checkpoint = job::planned_bytes(number_bytes);
  const auto ranks = static_cast<double>(machine.ranks);
  planned.bytes_sent = scaled_size(totals.bytes_sent, 1);
  planned.bytes_read = scaled_size(totals.bytes_read, 1);
  planned.bytes_written = scaled_size(totals.bytes_written, 1);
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
    planned.scratch = scaled_size(planned_bytes, 1);
    report.scratch_margin =
        planned.scratch - std::min(planned.scratch, scaled_size(totals.scratch_bytes / ranks, 1));
    if (number_bytes > ram_room || options.scratch_limit != 0 ||
        (output_bytes != 0 && planned.scratch > options.memory))
      product::require_scratch(state, scaled_size(needed_bytes, 1), output_bytes);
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
  return {report, totals.schedule};
}

}  // namespace

Estimate estimate(product::EngineState& state, const Cost& cost, const Request& request) {
  return estimate(
      state, [&](const Options&) { return cost; }, request);
}

Estimate estimate(product::EngineState& state, const std::function<Cost(const Options&)>& cost_with,
                  const Request& request) {
  const auto lock = state.lock();
  const Options& options = state.options;
  const auto cost_for = [&](const Options& budgets) {
    Cost cost = cost_with(budgets);
    cost.limbs = std::clamp<Word>(cost.limbs, 1, plan::kMaxLimbs);
    if (state.planned_ranks > 1) {
      cost.steps = [whole = cost](Context& context) { whole.simulate(context); };
      cost.limbs = kernels::ceil_div(cost.limbs, state.planned_ranks);
    }
    if (!budgets.checkpoint.empty()) cost.numbers += kKeptNumbers;
    return cost;
  };
  const Cost asked = cost_for(options);
  const plan::Processor processor = state.selector.planned_processor_for(cpu_seconds(state, asked));
  const Word gpu_bytes =
      state.planned_ranks > 1 ? 0 : state.selector.machine(processor, {}).gpu_bytes;
  const Word beside_bytes = request.ram_bytes + unmovable_bytes(state.pool);
  Word plans_left = kMostPlans;
  const auto seconds_with = [&](Word ram_bytes) -> std::optional<double> {
    Options budgets = options;
    budgets.memory = ram_bytes;
    const Cost cost = cost_for(budgets);
    if (plans_left == 0 || !has_room(budgets, cost, gpu_bytes, beside_bytes)) return std::nullopt;
    const plan::Machine machine = machine_with(state, processor, ram_bytes);
    const Simulation::Totals totals =
        account_within(state, machine, cost, request.output_bytes).totals;
    plans_left -= std::min({plans_left, totals.plans, kMostPlans / 2});
    return totals.schedule.seconds();
  };
  const auto plan = [&](const Options& budgets) {
    const Cost cost = cost_for(budgets);
    Estimate found = plan_within(state, budgets, processor, cost, request.output_bytes);
    // More than this makes no difference.
    const Word ram_bytes = std::min(budgets.memory, scaled_size(8, resident_bytes(cost)));
    if (request.action == Action::plan)
      set_seconds(found.report, monotone_seconds(ram_bytes, seconds_with));
    if (processor == plan::Processor::gpu) add_start(found.report, state.selector.gpu());
    return found;
  };
  const Options least = with_room(options, cost_for, gpu_bytes, beside_bytes);
  if (least.memory != options.memory) {
    if (request.margin == Margin::required || !has_room_but_for_margin(options, asked, gpu_bytes)) {
      job::require(state, [&] { refuse_memory(options, cost_for(least), least.memory); });
      return plan(least);
    }
    if (state.speaks())
      job::warn(options, "this may run out of RAM; --memory " + format_bytes(least.memory) +
                             " would be enough");
  }
  return plan(options);
}

}  // namespace teralimb::natural
