#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "teralimb/benchmark.hpp"

namespace teralimb::bench {

/// Does the work this many times over.
using Repeat = std::function<void(std::uint64_t)>;

/// Fills in the figures of a timing. There is at least one sample.
Timing summarise(std::vector<double> sample_seconds);

/// Warms up, then takes samples, each a loop long enough for the clock to resolve one call.
Timing time_loops(const Repeat& repeat, const BenchmarkSettings& settings);

/// A template, so that the loop adds no indirect call to work of a few nanoseconds.
template <typename Work>
Timing time_calls(const Work& work, const BenchmarkSettings& settings) {
  return time_loops(
      [&](std::uint64_t calls) {
        for (std::uint64_t call = 0; call < calls; ++call) work();
      },
      settings);
}

}  // namespace teralimb::bench
