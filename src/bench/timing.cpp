#include "src/bench/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace teralimb::bench {
namespace {

constexpr double kMinSampleSeconds = 100e-6;

double seconds_of(const Repeat& repeat, std::uint64_t calls) {
  const auto start = std::chrono::steady_clock::now();
  repeat(calls);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double quantile(const std::vector<double>& sorted, double fraction) {
  const double place = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - static_cast<double>(below));
}

}  // namespace

Timing summarise(std::vector<double> sample_seconds) {
  std::sort(sample_seconds.begin(), sample_seconds.end());
  Timing timing;
  timing.samples = sample_seconds.size();
  timing.min_seconds = sample_seconds.front();
  timing.max_seconds = sample_seconds.back();
  timing.median_seconds = quantile(sample_seconds, 0.5);
  timing.spread =
      (quantile(sample_seconds, 0.75) - quantile(sample_seconds, 0.25)) / timing.median_seconds;
  return timing;
}

Timing time_loops(const Repeat& repeat, const BenchmarkSettings& settings) {
  repeat(1);
  std::vector<double> samples;
  double total_seconds = 0;
  std::uint64_t calls = 1;
  do {
    const double seconds = seconds_of(repeat, calls);
    if (seconds < kMinSampleSeconds) {
      calls *= 2;
      samples.clear();  // any so far were long only because something interrupted them
      total_seconds = 0;
    } else {
      samples.push_back(seconds / static_cast<double>(calls));
      total_seconds += seconds;
    }
  } while (samples.empty() || samples.size() < settings.min_samples ||
           total_seconds < settings.min_seconds);
  return summarise(std::move(samples));
}

}  // namespace teralimb::bench
