#pragma once

#include <string_view>
#include <vector>

#include "src/engine/stopwatch.hpp"
#include "src/integer/estimates.hpp"
#include "src/integer/workbench.hpp"

namespace teralimb::integer {

/// A computation of many operations. While it lives it has the engine's turn, holds products to
/// the planned scratch space, and makes their work its progress.
class Job {
 public:
  Job(engine::Runtime& runtime, const Effort& effort, const Report& plan);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  [[nodiscard]] Workbench& bench() { return bench_; }

  /// `phase` is a literal, and stands for so many of the effort's products. `work` is in limbs of
  /// products, if that is known better.
  void enter(std::string_view phase, double products, double work = 0);
  /// Returns the time by phase.
  std::vector<PhaseTime> finish(std::string_view last_phase);

  /// The peaks since the budgets' were last reset, and the traffic since the job began.
  [[nodiscard]] Usage measured() const;

 private:
  /// In place before the workbench's first step, which reports progress.
  struct Settings {
    Settings(engine::Runtime& runtime, const Report& plan);
    Settings(const Settings&) = delete;
    Settings& operator=(const Settings&) = delete;
    ~Settings();

    engine::Runtime::Turn turn;
    Home& home;
  };

  Effort effort_;
  Settings settings_;
  Workbench bench_;
  engine::Stopwatch stopwatch_;
  Word read_before_bytes_;
  Word written_before_bytes_;
};

}  // namespace teralimb::integer
