#pragma once

#include <memory>
#include <optional>

#include "src/engine/gpu_context.hpp"
#include "src/plan/profile.hpp"
#include "storage/scratch.hpp"

namespace teralimb::engine {

/// Picks the processor and the plan for each job, and starts the GPU once that pays.
class Selector {
 public:
  Selector(const Options& options, const plan::Profile& profile, const storage::Scratch& scratch)
      : options_(options), profile_(profile), scratch_(scratch) {}

  /// What the caller has taken, or will, out of the RAM budget and the scratch space.
  struct Reserved {
    std::uint64_t ram_bytes = 0;
    std::uint64_t scratch_bytes = 0;
  };

  /// Throws, with the remedy, if no plan fits. The plan lasts until the next call.
  const plan::Plan& select(const plan::Job& job, const Reserved& reserved);

  /// Counts a finished product toward starting the GPU.
  void spent(const plan::Plan& plan);

  /// Null until the GPU is started.
  [[nodiscard]] GpuContext* gpu() const { return gpu_.get(); }

 private:
  [[nodiscard]] plan::Machine machine(plan::Processor processor, const Reserved& reserved) const;
  [[nodiscard]] std::optional<plan::Plan> within_scratch(const plan::Job& job, plan::Machine on,
                                                         const Reserved& reserved) const;
  plan::Plan choose(const plan::Job& job, const Reserved& reserved);
  bool start_gpu(bool required);
  [[noreturn]] void refuse(const plan::Job& job, const plan::Machine& on,
                           const Reserved& reserved) const;

  const Options& options_;
  const plan::Profile& profile_;
  const storage::Scratch& scratch_;
  std::unique_ptr<GpuContext> gpu_;
  bool gpu_failed_ = false;
  double cpu_seconds_ = 0;

  plan::Plan latest_;
  /// The RAM reserved for `latest_`, while it holds for the same job again.
  std::optional<std::uint64_t> latest_reserved_;
};

}  // namespace teralimb::engine
