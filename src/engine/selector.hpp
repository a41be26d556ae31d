#pragma once

#include <memory>
#include <optional>

#include "src/engine/gpu_context.hpp"
#include "src/plan/batch.hpp"
#include "src/plan/planner.hpp"
#include "src/plan/profile.hpp"
#include "storage/scratch.hpp"

namespace teralimb::engine {

/// What the caller has taken, or will, out of the budgets and the scratch space.
struct Reserved {
  std::uint64_t ram_bytes = 0;
  std::uint64_t gpu_bytes = 0;
  std::uint64_t scratch_bytes = 0;
  /// Whether a checkpoint holds the product's scratch space, which then need not be free.
  bool has_scratch = false;

  bool operator==(const Reserved&) const = default;
};

/// Picks the processor and the plan for each job, and starts the GPU once that pays.
class Selector {
 public:
  Selector(const Options& options, const plan::Profile& profile, const storage::Scratch& scratch)
      : options_(options), profile_(profile), scratch_(scratch) {}

  /// Throws, with the remedy, if no plan fits. The plan lasts until the next call.
  const plan::Plan& select(const plan::Job& job, const Reserved& reserved);

  /// The plan that goes on with one that was begun. Throws, with the remedy, if it does not fit.
  plan::Plan resume(const plan::Plan& begun, const plan::Job& job, const Reserved& reserved);

  /// The same as `select` for a batch, on `processor` if one is given.
  plan::Plan select(const plan::BatchJob& job, const Reserved& reserved,
                    std::optional<plan::Processor> processor = {});
  bool can_run(const plan::BatchJob& job, const Reserved& reserved);

  /// Counts a finished plan toward starting the GPU.
  void spent(const plan::Plan& plan);

  /// For work of many steps that would take the CPU so long. Once it is the GPU, it stays so.
  plan::Processor processor_for(double cpu_seconds);

  /// What is left of a processor that has been chosen.
  [[nodiscard]] plan::Machine machine(plan::Processor processor, const Reserved& reserved) const;
  /// Throws, naming the budget that `planner` needs more of.
  [[noreturn]] void refuse(const plan::Planner& planner, const plan::Machine& on,
                           const Reserved& reserved, const char* remedy) const;

  /// Its `cpu` never changes.
  [[nodiscard]] const plan::Profile& profile() const { return profile_; }

  /// Null until the GPU is started.
  [[nodiscard]] GpuContext* gpu() const { return gpu_.get(); }

 private:
  /// The faster processor, and its plan if it has one.
  struct Choice {
    plan::Machine machine;
    std::optional<plan::Plan> plan;
  };

  Choice compare(const plan::Planner& planner, bool on_gpu, const Reserved& reserved);
  plan::Plan choose(const plan::Job& job, const Reserved& reserved);
  bool start_gpu(bool required);

  const Options& options_;
  plan::Profile profile_;
  const storage::Scratch& scratch_;
  std::unique_ptr<GpuContext> gpu_;
  bool gpu_failed_ = false;
  double cpu_seconds_ = 0;

  plan::Plan latest_;
  /// What was reserved for `latest_`, while it holds for the same job again.
  std::optional<Reserved> latest_reserved_;
};

}  // namespace teralimb::engine
