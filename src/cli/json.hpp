#pragma once

#include <string>
#include <vector>

#include "teralimb/benchmark.hpp"
#include "teralimb/constants.hpp"
#include "teralimb/system.hpp"

namespace teralimb::cli {

/// With the process's peak resident memory, and a constant's findings if it has passed any checks.
/// `seconds` is the time that the whole operation took.
std::string report_json(const ExpansionReport& result, double seconds);

std::string benchmark_json(const std::vector<BenchmarkRow>& rows, const SystemInfo& system);

}  // namespace teralimb::cli
