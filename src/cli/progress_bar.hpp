#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "teralimb/options.hpp"

namespace teralimb::cli {

/// One line of fewer than `columns` characters, `seconds` after the work began.
std::string draw_progress(const Progress& progress, double seconds, std::size_t columns);

/// Writes it to standard error, in place of any progress bar there.
void print_warning(std::string_view message);

/// A line on standard error, if that is a terminal, that is gone when this is destroyed.
class ProgressBar {
 public:
  explicit ProgressBar(bool wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_at_ = start_;
};

}  // namespace teralimb::cli
