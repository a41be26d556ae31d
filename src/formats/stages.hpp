#pragma once

#include <algorithm>
#include <limits>

#include "src/formats/operation.hpp"
#include "src/integer/estimates.hpp"
#include "src/integer/workbench.hpp"

namespace teralimb::formats {

/// Holds the engine's `Integer`s to a job's plan, and makes their work its progress.
class Stages {
 public:
  Stages(Operation& operation, const integer::Effort& effort, const Report& plan)
      : operation_(operation),
        effort_(effort),
        bench_(operation.runtime(), effort.limbs, effort.products) {
    operation.expect(effort.products);
    operation.redirect_ticks([this](double) { bench_.tick(); });
    bench_.home().peaks = {};
    if (plan.planned.scratch != 0) bench_.home().scratch_allowance_bytes = plan.planned.scratch;
  }
  Stages(const Stages&) = delete;
  Stages& operator=(const Stages&) = delete;

  ~Stages() {
    operation_.redirect_ticks(nullptr);
    bench_.home().meter = {};
    bench_.home().scratch_allowance_bytes = std::numeric_limits<std::uint64_t>::max();
  }

  /// `phase` is a literal.
  void enter(const char* phase, double products) {
    const double from = std::min(done_products_ / effort_.products, 1.0);
    done_products_ += products;
    bench_.home().meter = {phase, from, std::min(done_products_ / effort_.products, 1.0),
                           std::max(2 * static_cast<double>(effort_.limbs) * products, 1.0)};
    operation_.begin(phase, products);
  }

  void finish() {
    bench_.home().meter = {"save", 1, 1};
    bench_.tick();
    Usage peaks = bench_.home().peaks;
    if (engine::GpuContext* gpu = operation_.runtime().selector().gpu()) {
      peaks.gpu_memory = gpu->budget().peak_bytes();
    }
    operation_.note_peaks(peaks);
  }

 private:
  Operation& operation_;
  integer::Effort effort_;
  integer::Workbench bench_;
  double done_products_ = 0;
};

}  // namespace teralimb::formats
