#pragma once

#include <string>
#include <vector>

#include "teralimb/benchmark.hpp"

namespace teralimb::cli {

/// Time per `unit`, such as "limb", against size on logarithmic axes, with a line for each column
/// that was run. The rows are in rising order, and there is at least one.
std::string plot_svg(const std::vector<BenchmarkRow>& rows, const std::string& title,
                     const std::string& subtitle, const std::string& unit);

}  // namespace teralimb::cli
