#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <string_view>

#include "kernels/limb_kernels.hpp"
#include "src/engine/tenant.hpp"
#include "src/integer/recorder.hpp"
#include "src/integer/vault.hpp"

namespace teralimb::integer {

class Crew;

/// Where a job stands, for the progress callback.
struct Meter {
  std::string_view phase = "compute";
  /// The part of the job that the phase stands for.
  double from = 0;
  double to = 0;
  /// In limbs of products.
  double expected_work = 1;
  double work = 0;
};

/// All that an engine keeps for its `Integer`s.
struct Home final : engine::Tenant {
  explicit Home(engine::Runtime& runtime) : options(runtime.options()), vault(runtime) {}

  /// Made on first use. The caller has the turn.
  static Home& of(engine::Runtime& runtime) {
    if (!runtime.tenant()) runtime.tenant() = std::make_unique<Home>(runtime);
    return static_cast<Home&>(*runtime.tenant());
  }

  void trim() override { vault.trim(); }
  void vacate(Tier tier, std::uint64_t bytes) override { vault.vacate(tier, bytes); }

  /// Lets the progress callback know, and cancel.
  void tick(double more_work = 0) {
    meter.work += more_work;
    if (!options.progress) return;
    const double done = std::min(meter.work / meter.expected_work, 1.0);
    try {
      options.progress({meter.phase, meter.from + done * (meter.to - meter.from)});
    } catch (...) {
      if (recorder != nullptr && !in_step) recorder->stop();
      throw;
    }
  }

  const Options& options;
  Vault vault;
  std::unique_ptr<kernels::Kernels> cpu_kernels;
  std::unique_ptr<kernels::LimbKernels> cpu_limb_kernels;
  std::unique_ptr<kernels::LimbKernels> gpu_limb_kernels;

  /// Set by a job that keeps checkpoints.
  Recorder* recorder = nullptr;
  /// Set on the rank that holds the numbers of a job that several share.
  Crew* crew = nullptr;
  bool in_step = false;
  Meter meter;
  /// Of RAM and scratch, before the latest planned product, which starts the peaks afresh.
  Usage peaks;
  /// A product that would take scratch past this is cut into smaller ones.
  Word scratch_allowance_bytes = std::numeric_limits<Word>::max();
};

}  // namespace teralimb::integer
