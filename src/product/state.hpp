#pragma once

#include <memory>
#include <optional>

#include "src/job/job.hpp"
#include "src/product/selector.hpp"
#include "teralimb/engine.hpp"

namespace teralimb::product {

class SharedProducts;
class Simulation;

/// What stands behind an `Engine`: its options and its pool, and the processors that work in them.
struct EngineState : job::Resources {
  explicit EngineState(const Options& wanted, const std::optional<plan::Profile>& profile = {})
      : Resources(wanted), selector(*this, profile) {}
  /// With a GPU of so many bytes, unless that is 0.
  EngineState(Options settled, const plan::Profile& profile, std::uint64_t gpu_bytes,
              Simulation& owner);

  static const std::shared_ptr<EngineState>& of(const Engine& engine) { return engine.state_; }
  static Engine engine_of(std::shared_ptr<EngineState> state) {
    return {std::move(state), nullptr};
  }

  /// The kernels of the processor that computes in a tier.
  [[nodiscard]] kernels::Kernels& kernels(storage::Tier tier);
  [[nodiscard]] kernels::LimbKernels& limb_kernels(storage::Tier tier);

  Selector selector;
  /// Made on first use.
  std::unique_ptr<kernels::Kernels> cpu_kernels;
  std::unique_ptr<kernels::LimbKernels> cpu_limb_kernels;
  /// For an engine with `ranks`: how they multiply, and the least of their processors' memories.
  SharedProducts* shared_products = nullptr;
  std::uint64_t common_room_bytes = 0;

  /// Null unless its numbers are placeholders.
  Simulation* simulation = nullptr;

  /// For `last_report`.
  struct {
    plan::Plan plan = plan::empty_plan();
    double cold_seconds = 0;
    Usage usage;
    job::Stopwatch stopwatch;
  } latest;
};

inline EngineState& state_of(const Engine& engine) { return *EngineState::of(engine); }

/// The engine, with the environment's options, that the whole process shares.
Engine& shared_engine();

}  // namespace teralimb::product
