#pragma once

#include <array>

#include "src/plan/planner.hpp"
#include "teralimb/report.hpp"

namespace teralimb::engine {

/// All that a report says of a plan, whatever machine it runs on.
inline Report outline_report(const plan::Plan& plan) {
  constexpr std::array kBackends = {"gmp", "cpu", "cuda"};
  constexpr std::array kStrategies = {"auto", "memory", "blocks", "two-pass"};
  Report report;
  report.backend = kBackends[static_cast<std::size_t>(plan.processor)];
  report.strategy = kStrategies[static_cast<std::size_t>(plan.strategy)];
  // Ranks always make the three sweeps. What a user chooses is where the residues lie.
  if (plan.share.ranks > 1 && plan.two_pass.tier == plan::Tier::ram) report.strategy = "memory";
  report.description = plan::describe(plan);
  report.predicted_seconds = plan.seconds;
  report.planned = plan.usage;
  return report;
}

}  // namespace teralimb::engine
