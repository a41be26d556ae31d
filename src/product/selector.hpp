#pragma once

#include <memory>
#include <optional>

#include "src/plan/batch.hpp"
#include "src/plan/planner.hpp"
#include "src/plan/profile.hpp"
#include "src/product/gpu.hpp"

namespace teralimb::product {

/// What the caller has taken, or will, out of the budgets and the scratch space.
struct Reserved {
  std::uint64_t ram_bytes = 0;
  std::uint64_t gpu_bytes = 0;
  std::uint64_t scratch_bytes = 0;
  /// Of the scratch folders' disks.
  std::uint64_t output_bytes = 0;
  /// What the job leaves the product of its scratch space.
  std::uint64_t most_scratch_bytes = UINT64_MAX;
  /// Whether a checkpoint holds the product's scratch space, which then need not be free.
  bool has_scratch = false;
  /// Whether the job's plan has left the GPU out.
  bool is_for_cpu = false;
  /// Whether the plan will not be run, and so may be for an assumed GPU.
  bool is_estimate = false;

  bool operator==(const Reserved&) const = default;
};

/// For `Selector::refuse`.
inline constexpr const char* kToResume =
    " to go on from the checkpoint, or remove that with `teralimb checkpoint discard`";

/// Picks the processor and the plan for each product, and starts the GPU once that pays. Only
/// `spent` and work on the GPU change its later answers.
class Selector {
 public:
  /// Without a profile, it takes the saved one or the defaults. With one, its estimates may
  /// assume a GPU of so many bytes.
  Selector(job::Resources& resources, const std::optional<plan::Profile>& profile,
           std::uint64_t assumed_gpu_bytes = 0);

  /// What callers hold now.
  [[nodiscard]] Reserved reserved() const;

  /// For `a_limbs >= b_limbs`. GMP's scratch follows the shorter operand, so for these products it
  /// is too small to count against a budget. It needs no lock.
  [[nodiscard]] bool is_for_gmp(std::uint64_t a_limbs, std::uint64_t b_limbs) const {
    return b_limbs != 0 && profile_.cpu.gmp_is_faster(a_limbs, b_limbs) &&
           options_.strategy == Strategy::automatic;
  }

  /// Throws, with the remedy, if no plan fits. The plan lasts until the next call.
  const plan::Plan& select(const plan::Job& job, const Reserved& reserved);

  /// The plan that goes on with one that was begun. Throws, with the remedy, if it does not fit.
  plan::Plan resume(const plan::Plan& begun, const plan::Job& job, const Reserved& reserved);

  /// For a batch, on `processor` if one is given. If no plan fits and it `must`, it throws.
  std::optional<plan::Plan> select(const plan::BatchJob& job, bool must,
                                   std::optional<plan::Processor> processor = {});

  /// Counts the CPU's work toward starting the GPU.
  void spent(double cpu_seconds);

  /// For work of many steps that would take the CPU so long.
  plan::Processor processor_for(double cpu_seconds);

  /// The same for an estimate, which takes any GPU that is assumed.
  plan::Processor planned_processor_for(double cpu_seconds) {
    return assumed_gpu_bytes_ != 0 ? plan::Processor::gpu : processor_for(cpu_seconds);
  }

  /// What is left of a processor that has been chosen.
  [[nodiscard]] plan::Machine machine(plan::Processor processor, const Reserved& reserved) const;
  /// Throws, naming the budget that `planner` needs more of.
  [[noreturn]] void refuse(const plan::Planner& planner, const plan::Machine& on,
                           const Reserved& reserved, const char* remedy) const;

  /// Its `cpu` never changes.
  [[nodiscard]] const plan::Profile& profile() const { return profile_; }

  /// Null until the GPU is started.
  [[nodiscard]] Gpu* gpu() const { return gpu_.get(); }

 private:
  /// The faster processor, and its plan if it has one.
  struct Choice {
    plan::Machine machine;
    std::optional<plan::Plan> plan;
  };

  Choice compare(const plan::Planner& planner, bool on_gpu, const Reserved& reserved);
  plan::Plan choose(const plan::Job& job, const Reserved& reserved);
  plan::Plan within_scratch(const plan::Plan& best, const plan::Planner& planner, plan::Machine on,
                            const Reserved& reserved);
  [[nodiscard]] bool is_worth_starting(double cpu_seconds) const;
  bool start_gpu(bool required);

  job::Resources& resources_;
  const Options& options_;
  plan::Profile profile_;
  std::unique_ptr<Gpu> gpu_;
  std::uint64_t assumed_gpu_bytes_;
  bool gpu_failed_ = false;
  double cpu_seconds_ = 0;

  plan::Plan latest_;
  /// What was reserved for `latest_`, while it holds for the same job again.
  std::optional<Reserved> latest_reserved_;
  bool had_gpu_run_ = false;
};

}  // namespace teralimb::product
