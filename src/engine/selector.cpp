#include "src/engine/selector.hpp"

#include <algorithm>

#include "storage/system.hpp"

namespace teralimb::engine {
namespace {

using plan::Machine;
using plan::Plan;
using plan::Processor;
using storage::format_bytes;
using storage::Tier;

/// About what a CUDA context takes to start. The GPU is left alone until the CPU has had as much
/// work as that, so no run of products loses more than that twice over.
constexpr double kGpuStartSeconds = 0.4;

/// Rounded up to what `format_bytes` prints exactly.
std::string at_least(std::uint64_t bytes) {
  std::uint64_t unit = 1 << 10;
  while (bytes > unit * 999) unit <<= 10;
  return format_bytes(kernels::round_up(bytes, unit));
}

}  // namespace

const Plan& Selector::select(const plan::Job& job, const Reserved& reserved) {
  if (latest_reserved_ == reserved && latest_.job == job) return latest_;
  if (job.a_limbs > plan::kMaxLimbs) {
    throw Error(ErrorCode::invalid_argument, "an operand of " + std::to_string(job.a_limbs) +
                                                 " limbs is beyond the limit of 2^52");
  }
  latest_reserved_.reset();
  latest_ = choose(job, reserved);
  // Free disk space changes, so a plan that could depend on it is not kept.
  if (latest_.strategy == Strategy::memory || !latest_.moves) latest_reserved_ = reserved;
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
  refuse(planner, on, reserved, " to go on from the checkpoint, or empty its folder");
}

Plan Selector::select(const plan::BatchJob& job, const Reserved& reserved,
                      std::optional<Processor> processor) {
  const plan::Planner planner = [&](const Machine& on) { return plan::choose(job, on); };
  const Choice choice =
      processor ? Choice{machine(*processor, reserved), planner(machine(*processor, reserved))}
                : compare(planner, job.tier == Tier::gpu, reserved);
  if (!choice.plan) refuse(planner, choice.machine, reserved, "");
  return *choice.plan;
}

bool Selector::can_run(const plan::BatchJob& job, const Reserved& reserved) {
  const plan::Planner planner = [&](const Machine& on) { return plan::choose(job, on); };
  return compare(planner, job.tier == Tier::gpu, reserved).plan.has_value();
}

void Selector::spent(const Plan& plan) {
  if (plan.processor != Processor::cpu || cpu_seconds_ >= kGpuStartSeconds) return;
  cpu_seconds_ += plan.seconds;
  if (cpu_seconds_ >= kGpuStartSeconds) latest_reserved_.reset();
}

Processor Selector::processor_for(double cpu_seconds) {
  if (options_.backend == Backend::cpu) return Processor::cpu;
  const bool required = options_.backend == Backend::cuda;
  cpu_seconds_ += cpu_seconds;
  const bool worth_starting = required || gpu_ || cpu_seconds_ >= kGpuStartSeconds;
  return worth_starting && start_gpu(required) ? Processor::gpu : Processor::cpu;
}

Machine Selector::machine(Processor processor, const Reserved& reserved) const {
  Machine on = plan::machine_of(profile_, processor, options_.threads);
  on.ram_bytes = options_.memory - std::min(options_.memory, reserved.ram_bytes);
  on.scratch = options_.allow_scratch;
  on.restartable = !options_.checkpoint.empty();
  if (processor == Processor::gpu) on.gpu_bytes = gpu_->budget().limit_bytes() - reserved.gpu_bytes;
  return on;
}

bool Selector::start_gpu(bool required) {
  if (gpu_ || (gpu_failed_ && !required)) return gpu_ != nullptr;
  try {
    gpu_ = std::make_unique<GpuContext>(options_, profile_.gpu);
    profile_.gpu = gpu_->profile();
    latest_reserved_.reset();
  } catch (const Error&) {
    gpu_failed_ = true;
    if (required) throw;
  }
  return gpu_ != nullptr;
}

Selector::Choice Selector::compare(const plan::Planner& planner, bool on_gpu,
                                   const Reserved& reserved) {
  const auto on = [&](Processor processor) {
    const Machine which = machine(processor, reserved);
    return Choice{which, planner(which)};
  };
  if ((on_gpu || options_.backend == Backend::cuda) && start_gpu(true)) return on(Processor::gpu);
  Choice cpu = on(Processor::cpu);
  const bool worth_starting =
      !cpu.plan || gpu_ || cpu_seconds_ + cpu.plan->seconds >= kGpuStartSeconds;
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

  auto [on, best] = compare(planner, on_gpu, reserved);
  if (!best)
    refuse(planner, on, reserved, automatic ? "" : ", or let the planner choose the strategy");
  if (best->usage.scratch == 0 || reserved.has_scratch) return *best;
  const std::uint64_t needed = best->usage.scratch + reserved.scratch_bytes;
  if (automatic && needed > scratch_.free_bytes()) {
    // Doing without is quadratic. Where that is far slower, the user had better hear of it.
    on.scratch = false;
    const std::optional<Plan> without = planner(on);
    if (without && without->seconds < std::max(10 * best->seconds, 60.0)) return *without;
  }
  scratch_.require(needed);
  return *best;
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

}  // namespace teralimb::engine
