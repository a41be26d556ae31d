#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/cpu/floating_point.hpp"
#include "src/job/ranks.hpp"
#include "src/plan/machine.hpp"
#include "storage/pool.hpp"
#include "teralimb/error.hpp"
#include "teralimb/options.hpp"

namespace teralimb::job {

class Job;

/// What an engine's jobs run within, one job at a time.
struct Resources {
  explicit Resources(const Options& wanted);
  /// For a simulation, whose options have their defaults.
  Resources(Options settled, storage::PoolObserver& observer)
      : options(std::move(settled)), pool(options.memory, options.allow_scratch, observer) {}

  /// While it is held, neither plans nor tables depend on the caller's floating-point state.
  struct Lock {
    storage::Pool::Lock pool;
    kernels::cpu::DefaultFloatingPoint floating_point = {};
  };

  /// Held throughout an operation. `options` may be read without it.
  [[nodiscard]] Lock lock() { return {pool.lock()}; }

  /// With the defaults filled in.
  Options options;
  storage::Pool pool;
  /// The scratch folders' tuned rates, or the defaults.
  plan::DiskLink disk;
  /// The innermost job, or null.
  Job* job = nullptr;
  /// What the dry run in hand has found short, or null outside one.
  std::vector<Error>* shortages = nullptr;

  /// Those that hold its long numbers between them, and run every job in step. Null if there are
  /// none, and while this one works alone.
  Ranks* ranks = nullptr;
  /// What plans count on. An engine that only models ranks has these without `ranks`.
  Word planned_ranks = 1;
  double network_rate = plan::Machine().network_rate;
  /// What this rank's work counts for in the job's progress, while others do the like.
  double work_weight = 1;

  /// Whether it is for this process to say what every rank has found.
  [[nodiscard]] bool speaks() const { return ranks == nullptr || ranks->is_first(); }
};

/// While it lives, an engine works with other ranks than before, or with null alone. Its lock is
/// held.
class WithRanks {
 public:
  WithRanks(Resources& resources, Ranks* ranks)
      : resources_(resources), before_(std::exchange(resources.ranks, ranks)) {}
  WithRanks(const WithRanks&) = delete;
  WithRanks& operator=(const WithRanks&) = delete;
  ~WithRanks() { resources_.ranks = before_; }

 private:
  Resources& resources_;
  Ranks* before_;
};

/// What a rank does meanwhile is its own affair: its numbers are whole, and it keeps no values.
struct Alone : WithRanks {
  explicit Alone(Resources& resources) : WithRanks(resources, nullptr) {}
};

/// Fills in every default but that of `gpu_memory`. Throws if CUDA is asked for and not there.
Options with_defaults(Options options);

inline storage::Device device_of(const Options& options) { return {options.gpu.value_or(0)}; }

/// The budget that an `Options::memory` of 0 stands for.
std::uint64_t default_ram_bytes();

/// `Options::gpu_memory` or its default, within what the GPU has free. An integrated GPU's memory
/// is RAM, of which it leaves `promised_ram_bytes` for the RAM budget still to take.
std::uint64_t gpu_budget_bytes(const Options& options, std::uint64_t promised_ram_bytes);

/// Tells `options.warning`, or else standard error.
void warn(const Options& options, std::string_view message);

}  // namespace teralimb::job
