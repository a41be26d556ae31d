#pragma once

#include <functional>

#include "src/job/schedule.hpp"
#include "src/natural/cost.hpp"
#include "teralimb/files.hpp"
#include "teralimb/report.hpp"

// A job's plan, from a simulation of its steps.

namespace teralimb::natural {

/// What to do if the RAM budget holds the numbers but not the allowance for gaps between them.
enum class Margin {
  required,  ///< refuse
  advised,   ///< warn and plan for the budget as it is, since a run often fits all the same
};

struct Estimate {
  Report report;
  job::Schedule schedule;
};

/// What an estimate is asked with.
struct Request {
  /// What an output takes of the scratch folders' disks, and what buffers will take of RAM.
  std::uint64_t output_bytes = 0;
  std::uint64_t ram_bytes = 0;
  Margin margin = Margin::required;
  /// A dry run takes longer, so that more RAM never predicts more time.
  Action action = Action::run;
};

/// The back end, the time and the planned usage. Its peaks are upper bounds. Throws if the budgets
/// or the scratch space are too small.
Estimate estimate(product::EngineState& state, const Cost& cost, const Request& request);
/// The same for work whose shape depends on the budgets.
Estimate estimate(product::EngineState& state, const std::function<Cost(const Options&)>& cost_with,
                  const Request& request);

}  // namespace teralimb::natural
