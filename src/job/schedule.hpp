#pragma once

#include <string_view>
#include <vector>

namespace teralimb::job {

/// The phases of a job as its plan prices them, which its progress then follows.
struct Schedule {
  struct Phase {
    std::string_view name;
    double seconds = 0;
    /// What `Job::advance` will be told of.
    double work = 0;
  };

  std::vector<Phase> phases;
  /// A product that has a plan of its own counts as the work that takes as long in memory.
  double seconds_for_work = 0;

  [[nodiscard]] double seconds() const {
    double sum = 0;
    for (const Phase& phase : phases) sum += phase.seconds;
    return sum;
  }
};

}  // namespace teralimb::job
