#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

#include "src/engine/holdings.hpp"
#include "src/engine/selector.hpp"
#include "src/engine/stopwatch.hpp"
#include "src/engine/tenant.hpp"
#include "src/product/batch.hpp"
#include "storage/budget.hpp"
#include "storage/file.hpp"
#include "storage/forks.hpp"
#include "storage/scratch.hpp"
#include "storage/store.hpp"
#include "teralimb/engine.hpp"

namespace teralimb::journal {
class Journal;
}

namespace teralimb::engine {

/// A number that starts at byte 0 of a store in any tier, and is zero past the store's end.
struct Number {
  storage::Store* store = nullptr;
  std::uint64_t limbs = 0;
};

/// A product whose numbers need not exist yet.
struct Sketch {
  std::uint64_t a_limbs = 0;
  std::uint64_t b_limbs = 0;
  bool square = false;
  storage::Tier a_tier = storage::Tier::ram;
  storage::Tier b_tier = storage::Tier::ram;
  storage::Tier product_tier = storage::Tier::ram;
  /// What the caller will take, before the product starts, on top of what it holds now. The
  /// scratch counts any output file that shares a disk with it.
  std::uint64_t reserved_ram_bytes = 0;
  std::uint64_t reserved_scratch_bytes = 0;
  /// The caller has moved all the `Integer`s that should move.
  bool has_room = false;
  /// The caller sees to the free scratch space, as part of a larger job's.
  bool has_scratch = false;
};

/// What stands behind an `Engine`: the budgets, the back ends and their memory.
class Runtime {
 public:
  using OnProgress = std::function<void(const Progress&)>;

  /// Without a profile, it takes the saved one or the defaults.
  explicit Runtime(const Options& options, const std::optional<plan::Profile>& profile = {});

  static Runtime& of(Engine& engine) { return *engine.runtime_; }
  static std::shared_ptr<Runtime> share(Engine& engine) { return engine.runtime_; }

  /// These three need no turn.
  void warn(std::string_view message) const;
  [[nodiscard]] const Options& options() const { return options_; }
  /// For `a_limbs >= b_limbs`. GMP's scratch follows the shorter operand, so for these products it
  /// is too small to count against a budget.
  [[nodiscard]] bool is_for_gmp(std::uint64_t a_limbs, std::uint64_t b_limbs) const {
    return b_limbs != 0 && selector_.profile().cpu.gmp_is_faster(a_limbs, b_limbs) &&
           options_.strategy == Strategy::automatic;
  }

  using Turn = std::unique_lock<std::recursive_mutex>;

  /// Hold this throughout an operation; every member below needs it. A thread may hold several.
  /// Throws if `is_inherited`.
  [[nodiscard]] Turn take_turn();
  [[nodiscard]] Turn try_turn() { return {mutex_, std::try_to_lock}; }
  /// Whether this is a child that was forked after the first turn. It must then neither use nor
  /// destroy the runtime, whose threads are gone and whose files are still its parent's.
  [[nodiscard]] bool is_inherited() const { return first_turn_.is_inherited(); }

  [[nodiscard]] storage::Budget& ram() { return ram_; }
  [[nodiscard]] storage::Scratch& scratch() { return scratch_; }
  [[nodiscard]] storage::Traffic& traffic() { return traffic_; }

  /// Gives back the working memory kept from earlier products.
  void release_memory();
  /// The same, less what the tenant keeps.
  void release_holdings() { holdings_.release(); }
  /// Frees `bytes` of the budget of RAM or of the GPU, as far as moving `Integer`s can.
  void make_room(storage::Tier tier, std::uint64_t bytes);
  /// Makes room for a product of so many limbs to be planned well. `compute` alone does not.
  void make_room_for_product(std::uint64_t limbs) {
    if (tenant_) make_working_room(limbs * kWorkingBytesPerLimb, 0);
  }

  /// Null outside a `ResumableJob`.
  [[nodiscard]] journal::Journal* journal() const { return journal_; }
  void use_journal(journal::Journal* journal);

  /// Throws unless a job's scratch space is free, or held by its checkpoint.
  void require_scratch(std::uint64_t bytes) const;

  /// Throws unless the system lets the compute threads start. OpenMP would end the process.
  void require_threads() const;
  /// For tests, which put faults in them.
  void use_cpu_kernels(std::unique_ptr<kernels::Kernels> kernels) {
    holdings_.use_cpu_kernels(std::move(kernels));
  }

  /// Of all three budgets.
  void reset_peaks();

  /// Null until an `Integer` needs one.
  [[nodiscard]] std::unique_ptr<Tenant>& tenant() { return tenant_; }
  [[nodiscard]] Selector& selector() { return selector_; }

  /// Throws what `multiply` would for want of RAM, GPU memory or scratch. The planned usage leaves
  /// out what the sketch reserves.
  [[nodiscard]] Report plan(const Sketch& sketch);

  /// Writes `a.limbs + b.limbs` limbs, less any past the end of `product`. The same number twice
  /// is a square. Its progress runs from 0 to 1. The measured peaks count what the caller holds,
  /// and the traffic is this call's alone.
  Report multiply(storage::Store& product, const Number& a, const Number& b,
                  const OnProgress& progress);

  /// The same without the report, and after the work queued on `stream`. A product that fails its
  /// check, or finds its scratch damaged, is computed once more.
  void compute(storage::Store& product, Number a, Number b, const OnProgress& progress,
               void* stream);

  /// One try at this rank's share of a product, by a plan that the ranks have agreed. `a` is the
  /// longer operand. It keeps checkpoints if `is_kept`.
  void compute_share(const plan::Plan& plan, const product::Numbers& numbers,
                     product::Partners& partners, bool is_kept, const OnProgress& progress);

  /// Runs a batch, on `processor` if one is given.
  void run(const product::Batch& batch, void* stream,
           std::optional<plan::Processor> processor = {});
  [[nodiscard]] bool can_run(const plan::BatchJob& job) {
    make_room_for(job);
    return selector_.can_run(job, reserved());
  }
  [[nodiscard]] plan::Processor processor_for(const plan::BatchJob& job) {
    make_room_for(job);
    return selector_.select(job, reserved()).processor;
  }

  /// Memory of a processor that has been chosen, for the caller to keep.
  [[nodiscard]] std::unique_ptr<storage::Store> allocate(plan::Processor processor,
                                                         std::uint64_t bytes);

  [[nodiscard]] Report last_report() const;
  [[nodiscard]] Report report_of(const plan::Plan& plan) const;

  /// What callers hold now.
  [[nodiscard]] Reserved reserved() const;

 private:
  /// Six planes and the staging, for each limb of a product in memory.
  static constexpr std::uint64_t kWorkingBytesPerLimb = 80;

  /// Frees `wanted_bytes` of each budget, up to a fair share of it, and at least `needed_bytes`.
  void make_working_room(std::uint64_t wanted_bytes, std::uint64_t needed_bytes);
  void make_room_for(const plan::BatchJob& job);

  /// One try at a product, which keeps checkpoints if `is_kept`.
  void attempt(const plan::Job& job, const product::Numbers& numbers, bool is_kept,
               const OnProgress& progress, void* stream);
  /// The same, once `last_plan_` is set.
  void follow_plan(const product::Numbers& numbers, product::Partners* partners, bool is_kept,
                   const OnProgress& progress, void* stream);
  /// The plan of the product in the journal. None, and it is forgotten, if that cannot go on.
  std::optional<plan::Plan> resumed_plan(const plan::Job& job);
  /// The plan of that product, if it is `job` and the job does nothing else.
  [[nodiscard]] std::optional<plan::Plan> begun_plan(const plan::Job& job) const;
  /// The scratch space that the product in the journal holds.
  [[nodiscard]] std::uint64_t journal_scratch_bytes() const;

  /// What a plan takes beyond its own time, the first time that it runs.
  [[nodiscard]] double cold_seconds(const plan::Plan& plan) const;
  /// Equips a workshop for `last_plan_`, has `work` use it and takes the measurements.
  void carry_out(const std::function<void(const product::Workshop&)>& work, bool data_on_gpu,
                 const OnProgress& progress, void* stream);

  Options options_;
  std::recursive_mutex mutex_;
  storage::ForkMark first_turn_;
  storage::Budget ram_;
  storage::Traffic traffic_;
  storage::Scratch scratch_;
  Selector selector_;
  Holdings holdings_;
  std::unique_ptr<Tenant> tenant_;
  journal::Journal* journal_ = nullptr;

  plan::Plan last_plan_;
  double last_cold_seconds_ = 0;
  Usage last_usage_;
  Stopwatch stopwatch_;
};

/// Whether what a product has stored so far may be wrong.
bool is_fault(const Error& error);

/// Tells `options.warning`, or else standard error.
void warn(const Options& options, std::string_view message);

/// Fills in every default but that of `gpu_memory`. Throws if CUDA is asked for and not there.
Options with_defaults(Options options);

/// The engine with default options that the whole process shares.
Engine& shared_engine();

/// Sets `bytes` of a store in any tier to zero, less any past its end.
void zero(storage::Store& store, std::uint64_t offset, std::uint64_t bytes);

/// The budgets that `Options::memory` and `Options::gpu_memory` of 0 stand for.
std::uint64_t default_ram_bytes();
std::uint64_t default_gpu_bytes();

}  // namespace teralimb::engine
