#pragma once

#include <algorithm>
#include <chrono>
#include <string_view>
#include <utility>
#include <vector>

#include "teralimb/report.hpp"

namespace teralimb::engine {

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Time by phase. A phase's name must outlive it, and a phase that is entered again adds up.
class Stopwatch {
 public:
  void start(std::string_view phase) {
    totals_.clear();
    phase_ = phase;
    since_ = Clock::now();
  }

  void enter(std::string_view phase) {
    if (phase == phase_) return;
    const Clock::time_point now = Clock::now();
    auto total = std::find_if(totals_.begin(), totals_.end(),
                              [&](const auto& entry) { return entry.first == phase_; });
    if (total == totals_.end()) total = totals_.insert(total, {phase_, 0});
    total->second += std::chrono::duration<double>(now - since_).count();
    phase_ = phase;
    since_ = now;
  }

  void stop() { enter({}); }

  [[nodiscard]] std::vector<PhaseTime> phases() const {
    std::vector<PhaseTime> all;
    all.reserve(totals_.size());
    for (const auto& [phase, seconds] : totals_) all.push_back({std::string(phase), seconds});
    return all;
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::vector<std::pair<std::string_view, double>> totals_;
  std::string_view phase_;
  Clock::time_point since_;
};

}  // namespace teralimb::engine
