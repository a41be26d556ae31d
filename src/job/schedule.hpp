#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

namespace teralimb::job {

/// The phases of a job as its plan prices them, which its progress then follows.
struct Schedule {
  struct Phase {
    std::string_view name;
    double seconds = 0;
    /// What `Job::advance` will be told of.
    double work = 0;
    /// The work and the seconds so far, after each step that has some work.
    std::vector<std::pair<double, double>> marks = {};

    /// The share of its time that has passed, once this share of its work is done.
    [[nodiscard]] double time_share(double work_share) const {
      const double done = work_share * work;
      const auto next =
          std::ranges::upper_bound(marks, done, {}, &std::pair<double, double>::first);
      if (next == marks.end() || seconds == 0) return work_share;
      const auto [from_work, from_seconds] = next == marks.begin() ? std::pair(0.0, 0.0) : next[-1];
      return std::lerp(from_seconds, next->second, (done - from_work) / (next->first - from_work)) /
             seconds;
    }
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
