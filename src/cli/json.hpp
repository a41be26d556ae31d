#pragma once

#include <string>
#include <vector>

#include "teralimb/benchmark.hpp"
#include "teralimb/report.hpp"
#include "teralimb/system.hpp"

namespace teralimb::cli {

/// With the process's peak resident memory. `seconds` is the time that the whole operation took.
std::string report_json(const Report& report, double seconds);

std::string benchmark_json(const std::vector<BenchmarkRow>& rows, const SystemInfo& system);

}  // namespace teralimb::cli
