#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "teralimb/options.hpp"

namespace teralimb {

/// One thing that `tune` measured.
struct Finding {
  struct Candidate {
    std::string name;
    double seconds = 0;
    /// From a second round, timed after the choice was made.
    double again_seconds = 0;
  };

  std::string setting;  ///< such as "GPU butterfly"
  std::string value;    ///< the candidate chosen, or a rate or a size with its unit
  /// Empty where there was nothing to choose from.
  std::vector<Candidate> candidates;
  /// The chosen candidate's time over the best one's, in the second round.
  double ratio_to_best = 1;
};

struct Tuning {
  std::vector<Finding> findings;
  /// One for each piece of hardware.
  std::vector<std::filesystem::path> files;
};

/// Measures this machine within the options' budgets, back end, threads and scratch folders, and
/// saves what the planner should know. Engines made afterwards use it. Takes under two minutes.
Tuning tune(const Options& options = {});

}  // namespace teralimb
