#include "src/product/selector.hpp"

#include <algorithm>

#include "kernels/cpu/cpu_kernels.hpp"
#include "src/job/job.hpp"
#include "src/job/shortage.hpp"
#include "src/job/tuning_files.hpp"
#include "src/plan/assumed.hpp"
#include "storage/gpu.hpp"
#include "storage/system.hpp"

namespace teralimb::product {
namespace {

using plan::Machine;
using plan::Plan;
using plan::Processor;
using storage::format_bytes;
using storage::Tier;

/// About what a CUDA context takes to start. The GPU is left alone until the CPU has had as much
/// work as that, so no run of products loses more than that twice over.
constexpr double kGpuStartSeconds = 0.4;

/// For a processor without vector FMA, whose transforms take about four times as long.
plan::CpuProfile scalar_profile() {
  plan::CpuProfile profile;
  profile.gmp_limbs = 16'000;
  profile.gmp_short_limbs = 8000;
  for (plan::Curve* curve : {&profile.speed.serial, &profile.speed.parallel}) {
    for (double& seconds : *curve) seconds *= 4;
  }
  return profile;
}

std::string at_least(std::uint64_t bytes) { return format_bytes(storage::printable_bytes(bytes)); }

/// Raises whichever budget of a machine is short to the least that has a plan.
std::optional<Plan> with_least_budget(const plan::Planner& planner, Machine& on) {
  for (const auto budget : {&Machine::ram_bytes, &Machine::gpu_bytes}) {
    if (const auto bytes = plan::smallest_budget(planner, on, budget)) {
      on.*budget = *bytes;
      break;
    }
  }
  return planner(on);
}

}  // namespace

Selector::Selector(job::Resources& resources, const std::optional<plan::Profile>& profile,
                   std::uint64_t assumed_gpu_bytes)
    : resources_(resources), options_(resources.options), assumed_gpu_bytes_(assumed_gpu_bytes) {
  if (profile) {
    profile_ = *profile;
    return;
  }
  if (kernels::cpu::instruction_sets().size() == 1) profile_.cpu = scalar_profile();
  profile_.cpu = job::load_tuning<plan::CpuProfile>(options_).value_or(profile_.cpu);
  profile_.disk = resources.disk;
  if (const auto gpu = options_.assume ? plan::assumed_gpu(*options_.assume) : std::nullopt) {
    profile_.gpu = gpu->profile;
    assumed_gpu_bytes_ = options_.gpu_memory != 0 ? options_.gpu_memory : gpu->budget_bytes;
  }
}

Reserved Selector::reserved() const {
  storage::Pool& pool = resources_.pool;
  const auto beside_workspace = [&](Tier tier) {
    return pool.budget(tier).used_bytes() - pool.workspace().held_bytes(tier);
  };
  return {.ram_bytes = beside_workspace(Tier::ram),
          .gpu_bytes = gpu_ ? beside_workspace(Tier::gpu) - gpu_->table_bytes() : 0,
          .is_for_cpu = resources_.job != nullptr && resources_.job->processor() == Processor::cpu};
}

const Plan& Selector::select(const plan::Job& job, const Reserved& reserved) {
  const bool has_gpu_run = gpu_ && gpu_->has_run();
  if (std::exchange(had_gpu_run_, has_gpu_run) != has_gpu_run) latest_reserved_.reset();
  if (latest_reserved_ == reserved && latest_.job == job) return latest_;
  if (job.a_limbs > plan::kMaxLimbs) {
    throw Error(ErrorCode::invalid_argument, "an operand of " + std::to_string(job.a_limbs) +
                                                 " limbs is beyond the limit of 2^52");
  }
  latest_reserved_.reset();
  latest_ = choose(job, reserved);
  // Free disk space changes, so a plan that could depend on it is not kept.
  // Nor is one that may have fallen short.
  if ((latest_.strategy == Strategy::memory || !latest_.moves) && resources_.shortages == nullptr)
    latest_reserved_ = reserved;
  return latest_;
}

Plan Selector::resume(const Plan& begun, const plan::Job& job, const Reserved& reserved) {
  // Stored residues are the same from every back end, so a GPU that has gone stops nothing.
  const bool on_gpu = begun.processor == Processor::gpu && options_.backend != Backend::cpu &&
                      start_gpu(options_.backend == Backend::cuda);
  Machine on = machine(on_gpu ? Processor::gpu : Processor::cpu, reserved);
  on.scratch = true;
  const plan::Planner planner = [&](const Machine& any) { return plan::resume(begun, job, any); };
  if (const std::optional<Plan> plan = planner(on)) return *plan;
  refuse(planner, on, reserved, kToResume);
}

std::optional<Plan> Selector::select(const plan::BatchJob& job, bool must,
                                     std::optional<Processor> processor) {
  const plan::Planner planner = [&](const Machine& on) { return plan::choose(job, on); };
  const Reserved held = reserved();
  const Choice choice = processor
                            ? Choice{machine(*processor, held), planner(machine(*processor, held))}
                            : compare(planner, job.tier == Tier::gpu, held);
  if (!choice.plan && must) refuse(planner, choice.machine, held, "");
  return choice.plan;
}

void Selector::spent(double cpu_seconds) {
  if (cpu_seconds_ >= kGpuStartSeconds) return;
  cpu_seconds_ += cpu_seconds;
  if (cpu_seconds_ >= kGpuStartSeconds) latest_reserved_.reset();
}

bool Selector::is_worth_starting(double cpu_seconds) const {
  return (gpu_ && gpu_->has_run()) || cpu_seconds_ + cpu_seconds >= kGpuStartSeconds;
}

Processor Selector::processor_for(double cpu_seconds) {
  if (options_.backend == Backend::cpu) return Processor::cpu;
  const bool required = options_.backend == Backend::cuda;
  return (required || is_worth_starting(cpu_seconds)) && start_gpu(required) ? Processor::gpu
                                                                             : Processor::cpu;
}

Machine Selector::machine(Processor processor, const Reserved& reserved) const {
  Machine on = plan::machine_of(profile_, processor, options_.threads);
  on.ram_bytes = options_.memory - std::min(options_.memory, reserved.ram_bytes);
  on.scratch = options_.allow_scratch;
  on.restartable = !options_.checkpoint.empty();
  on.network_rate = resources_.network_rate;
  if (processor == Processor::gpu)
    on.gpu_bytes =
        (gpu_ ? resources_.pool.gpu()->limit_bytes() : assumed_gpu_bytes_) - reserved.gpu_bytes;
  return on;
}

bool Selector::start_gpu(bool required) {
  if (gpu_ || (gpu_failed_ && !required)) return gpu_ != nullptr;
  try {
    gpu_ = std::make_unique<Gpu>(resources_, profile_.gpu);
    profile_.gpu = gpu_->profile();
    latest_reserved_.reset();
  } catch (const Error& error) {
    gpu_failed_ = true;
    if (required) throw;
    if (const storage::GpuList& found = storage::find_gpus();
        found.is_faulty || !found.gpus.empty())
      job::warn(options_, std::string("computing on the CPU, as ") + error.what());
  }
  return gpu_ != nullptr;
}

Selector::Choice Selector::compare(const plan::Planner& planner, bool on_gpu,
                                   const Reserved& reserved) {
  const auto on = [&](Processor processor) {
    const Machine which = machine(processor, reserved);
    return Choice{which, planner(which)};
  };
  if (reserved.is_estimate && assumed_gpu_bytes_ != 0) return on(Processor::gpu);
  if ((on_gpu || options_.backend == Backend::cuda) && start_gpu(true)) return on(Processor::gpu);
  Choice cpu = on(Processor::cpu);
  const bool worth_starting =
      !cpu.plan || (!reserved.is_for_cpu && is_worth_starting(cpu.plan->seconds));
  if (options_.backend == Backend::automatic && worth_starting && start_gpu(false)) {
    Choice gpu = on(Processor::gpu);
    if (gpu.plan && (!cpu.plan || gpu.plan->seconds < cpu.plan->seconds)) return gpu;
  }
  return cpu;
}

Plan Selector::choose(const plan::Job& job, const Reserved& reserved) {
  const bool automatic = options_.strategy == Strategy::automatic;
  const bool on_gpu =
      job.a_tier == Tier::gpu || job.b_tier == Tier::gpu || job.product_tier == Tier::gpu;
  const plan::Planner planner = [&](const Machine& on) {
    return plan::choose(job, on, options_.strategy);
  };
  if (!on_gpu && automatic && profile_.cpu.gmp_is_faster(job.a_limbs, job.b_limbs)) {
    if (const auto small = planner(machine(Processor::gmp, reserved))) return *small;
  }

  Choice choice = compare(planner, on_gpu, reserved);
  Machine& on = choice.machine;
  if (!choice.plan) {
    // What is reserved may be copies that scratch could take.
    const char* const scratch_remedy =
        reserved.ram_bytes != 0 && !options_.allow_scratch ? " or allow a --scratch folder" : "";
    job::require(resources_, [&] {
      refuse(planner, on, reserved,
             automatic ? scratch_remedy : ", or let the planner choose the strategy");
    });
    choice.plan = with_least_budget(planner, on);
  }
  const std::optional<Plan>& best = choice.plan;
  if (!best) refuse(planner, on, reserved, "");
  return best->usage.scratch == 0 ? *best : within_scratch(*best, planner, on, reserved);
}

Plan Selector::within_scratch(const Plan& best, const plan::Planner& planner, Machine on,
                              const Reserved& reserved) {
  storage::Scratch& scratch = resources_.pool.scratch();
  const std::uint64_t free_bytes = reserved.has_scratch ? scratch.budget().limit_bytes()
                                                        : scratch.free_bytes(reserved.output_bytes);
  const std::uint64_t room_bytes = std::min(
      reserved.most_scratch_bytes, free_bytes - std::min(free_bytes, reserved.scratch_bytes));
  const bool is_short = best.usage.scratch > room_bytes;
  Plan plan = is_short ? plan::with_least_scratch(best, on) : best;
  if (is_short && options_.strategy == Strategy::automatic) {
    // Doing without is quadratic. Where that is far slower, the user had better hear of it.
    const double most_seconds =
        plan.usage.scratch <= room_bytes ? plan.seconds : std::max(10 * plan.seconds, 60.0);
    on.scratch = false;
    const std::optional<Plan> without = planner(on);
    if (without && without->seconds < most_seconds) return *without;
  }
  if (!reserved.has_scratch) {
    job::require(resources_, [&] {
      scratch.require(plan.usage.scratch + reserved.scratch_bytes, reserved.output_bytes);
    });
  }
  return plan;
}

void Selector::refuse(const plan::Planner& planner, const Machine& on, const Reserved& reserved,
                      const char* remedy) const {
  Machine ample = on;
  ample.ram_bytes = plan::kMaxLimbs;
  if (on.processor == Processor::gpu && !planner(ample)) {
    if (const auto bytes = plan::smallest_budget(planner, ample, &Machine::gpu_bytes)) {
      throw Error(ErrorCode::memory,
                  "the GPU memory budget is " + format_bytes(on.gpu_bytes + reserved.gpu_bytes) +
                      " and this needs at least " + at_least(*bytes + reserved.gpu_bytes) +
                      "; raise --gpu-memory" + remedy);
    }
  } else if (const auto bytes = plan::smallest_budget(planner, on, &Machine::ram_bytes)) {
    throw Error(ErrorCode::memory,
                "the RAM budget is " + format_bytes(options_.memory) + " and this needs at least " +
                    at_least(*bytes + reserved.ram_bytes) + "; raise --memory" + remedy);
  }
  throw Error(ErrorCode::invalid_argument,
              "this product is too long for one transform; use --strategy blocks");
}

}  // namespace teralimb::product
