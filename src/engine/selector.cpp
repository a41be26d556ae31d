#include "src/engine/selector.hpp"

#include <algorithm>

#include "src/plan/planner.hpp"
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
  if (latest_reserved_ == reserved.ram_bytes && latest_.job == job) return latest_;
  if (job.a_limbs > plan::kMaxLimbs) {
    throw Error(ErrorCode::invalid_argument, "an operand of " + std::to_string(job.a_limbs) +
                                                 " limbs is beyond the limit of 2^52");
  }
  latest_reserved_.reset();
  latest_ = choose(job, reserved);
  // Free disk space changes, so only a plan that could not depend on it is kept.
  if (latest_.strategy == Strategy::memory ||
      (job.product_tier != Tier::file && latest_.seconds < 1 && latest_.usage.scratch == 0)) {
    latest_reserved_ = reserved.ram_bytes;
  }
  return latest_;
}

void Selector::spent(const Plan& plan) {
  if (plan.processor != Processor::cpu || cpu_seconds_ >= kGpuStartSeconds) return;
  cpu_seconds_ += plan.seconds;
  if (cpu_seconds_ >= kGpuStartSeconds) latest_reserved_.reset();
}

Machine Selector::machine(Processor processor, const Reserved& reserved) const {
  Machine on;
  on.processor = processor;
  on.ram_bytes = options_.memory - std::min(options_.memory, reserved.ram_bytes);
  on.scratch = options_.allow_scratch;
  on.threads = options_.threads;
  on.speed = profile_.cpu;
  on.links = profile_.links;
  if (processor == Processor::gpu) {
    on.gpu_bytes = gpu_->budget().limit_bytes();
    on.speed = gpu_->speed();
  }
  return on;
}

std::optional<Plan> Selector::within_scratch(const plan::Job& job, Machine on,
                                             const Reserved& reserved) const {
  std::optional<Plan> best = plan::choose(job, on, options_.strategy);
  if (!best || best->usage.scratch == 0) return best;
  const std::uint64_t needed = best->usage.scratch + reserved.scratch_bytes;
  if (options_.strategy == Strategy::automatic && needed > scratch_.free_bytes()) {
    // Doing without is quadratic. Where that is far slower, the user had better hear of it.
    on.scratch = false;
    std::optional<Plan> without = plan::choose(job, on, options_.strategy);
    if (without && without->seconds < std::max(10 * best->seconds, 60.0)) return without;
  }
  scratch_.require(needed);
  return best;
}

bool Selector::start_gpu(bool required) {
  if (gpu_ || (gpu_failed_ && !required)) return gpu_ != nullptr;
  try {
    gpu_ = std::make_unique<GpuContext>(options_, profile_);
  } catch (const Error&) {
    gpu_failed_ = true;
    if (required) throw;
  }
  return gpu_ != nullptr;
}

Plan Selector::choose(const plan::Job& job, const Reserved& reserved) {
  const bool on_gpu =
      job.a_tier == Tier::gpu || job.b_tier == Tier::gpu || job.product_tier == Tier::gpu;
  if (!on_gpu && options_.strategy == Strategy::automatic &&
      profile_.gmp_is_faster(job.a_limbs, job.b_limbs)) {
    if (auto small = plan::choose(job, machine(Processor::gmp, reserved), Strategy::memory)) {
      return *small;
    }
  }

  const bool gpu_only = on_gpu || options_.backend == Backend::cuda;
  Processor processor = Processor::gpu;
  if (gpu_only) {
    start_gpu(true);
  } else {
    processor = Processor::cpu;
    const std::optional<Plan> cpu =
        plan::choose(job, machine(processor, reserved), options_.strategy);
    const bool worth_starting = !cpu || gpu_ || cpu_seconds_ + cpu->seconds >= kGpuStartSeconds;
    if (options_.backend == Backend::automatic && worth_starting && start_gpu(false)) {
      const std::optional<Plan> gpu =
          plan::choose(job, machine(Processor::gpu, reserved), options_.strategy);
      if (gpu && (!cpu || gpu->seconds < cpu->seconds)) processor = Processor::gpu;
    }
    if (processor == Processor::cpu && cpu && cpu->usage.scratch == 0) return *cpu;
  }
  const Machine on = machine(processor, reserved);
  std::optional<Plan> best = within_scratch(job, on, reserved);
  if (!best) refuse(job, on, reserved);
  return *best;
}

void Selector::refuse(const plan::Job& job, const Machine& on, const Reserved& reserved) const {
  const Strategy strategy = options_.strategy;
  const std::string remedy =
      strategy == Strategy::automatic ? "" : ", or let the planner choose the strategy";
  Machine ample = on;
  ample.ram_bytes = plan::kMaxLimbs;
  if (on.processor == Processor::gpu && !plan::choose(job, ample, strategy)) {
    if (const auto bytes = plan::smallest_budget(job, ample, strategy, &Machine::gpu_bytes)) {
      throw Error(ErrorCode::memory, "the GPU memory budget is " + format_bytes(on.gpu_bytes) +
                                         " and this product needs at least " + at_least(*bytes) +
                                         "; raise --gpu-memory" + remedy);
    }
  } else if (const auto bytes = plan::smallest_budget(job, on, strategy, &Machine::ram_bytes)) {
    throw Error(ErrorCode::memory, "the RAM budget is " + format_bytes(options_.memory) +
                                       " and this product needs at least " +
                                       at_least(*bytes + reserved.ram_bytes) + "; raise --memory" +
                                       remedy);
  }
  throw Error(ErrorCode::invalid_argument,
              "this product is too long for one transform; use --strategy blocks");
}

}  // namespace teralimb::engine
