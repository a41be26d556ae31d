#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "teralimb/options.hpp"

namespace teralimb::cli {

/// One line of fewer than `columns` characters, `seconds` after the work began. An earlier run
/// has done `resumed_fraction` of it.
std::string draw_progress(const Progress& progress, double seconds, std::size_t columns,
                          double resumed_fraction = 0);

/// Writes it to standard error, in place of any progress bar there.
void print_warning(std::string_view message);

/// On a terminal, a line on standard error that is gone when this is destroyed. Elsewhere, a plain
/// line now and then once the work has taken some seconds.
class ProgressBar {
 public:
  /// `prints_result` says that the work goes on to write to standard output.
  explicit ProgressBar(bool wanted, bool prints_result = false);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void show(const Progress& progress);
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_;
  bool on_terminal_;
  bool shares_stream_;
  bool drawn_ = false;
  bool is_resumed_ = false;
  double resumed_fraction_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_at_ = start_;
};

}  // namespace teralimb::cli
