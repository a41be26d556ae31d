#pragma once

#include <span>

#include "kernels/common/primes.hpp"

namespace teralimb::integer {

/// Hears of every step of a `Workbench`. Sizes never depend on limbs but through the steps'
/// answers, so the same code given the same answers makes the same steps on the same blocks.
class Recorder {
 public:
  Recorder() = default;
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  virtual ~Recorder() = default;

  /// Before a step, when no block is pinned by one. If an earlier run took this step, it fills in
  /// the answers and returns true, and the step is skipped.
  virtual bool recall(std::span<kernels::Word> answers) = 0;
  /// After a step that was not skipped.
  virtual void record(std::span<const kernels::Word> answers) = 0;
  /// When the job is cancelled between steps.
  virtual void stop() noexcept = 0;
  /// The steps that were skipped so far.
  [[nodiscard]] virtual kernels::Word recalled_steps() const { return 0; }
};

}  // namespace teralimb::integer
