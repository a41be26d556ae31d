#include "src/cli/progress_bar.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <utility>

#include "src/cli/quantities.hpp"

namespace teralimb::cli {
namespace {

constexpr auto kRedrawInterval = std::chrono::milliseconds(100);
constexpr auto kLogInterval = std::chrono::seconds(5);
/// A job that resumes passes over its finished work within this time.
constexpr auto kCatchingUp = std::chrono::seconds(1);
constexpr std::size_t kLogColumns = 80;
constexpr const char* kEraseToEndOfLine = "\x1b[K";

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

bool is_same_file(int one, int other) {
  struct stat a {};
  struct stat b {};
  return fstat(one, &a) == 0 && fstat(other, &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

bool is_output_phase(std::string_view phase) {
  return phase == "save" || phase == "write" || phase == "done";
}

/// `fraction` is of the work that this run has to do.
std::string time_left(double fraction, double seconds) {
  const bool too_early_to_tell = fraction <= 0 || (fraction < 0.01 && seconds < 5);
  if (too_early_to_tell) return "";
  const double left = std::ceil(seconds * (1 - fraction) / fraction);
  return (left < 120 ? format_fixed(left, 0) + " s" : format_seconds(left)) + " left  ";
}

}  // namespace

std::string draw_progress(const Progress& progress, double seconds, std::size_t columns,
                          double resumed_fraction) {
  constexpr std::size_t kTextColumns = 44;
  const double fraction = std::clamp(progress.fraction, 0.0, 1.0);
  const std::size_t cells = std::clamp(columns, kTextColumns + 5, kTextColumns + 40) - kTextColumns;
  const auto filled = static_cast<std::size_t>(fraction * static_cast<double>(cells));
  const std::string percent = std::to_string(static_cast<int>(100 * fraction));

  std::string line = "[";
  line.append(filled, '#').append(cells - filled, '.').append("] ");
  line.append(3 - percent.size(), ' ').append(percent).append("%  ");
  if (resumed_fraction < 1)
    line.append(time_left((fraction - resumed_fraction) / (1 - resumed_fraction), seconds));
  line.append(progress.phase);
  return line.substr(0, columns - 1);
}

void print_warning(std::string_view message) {
  if (isatty(STDERR_FILENO) != 0) std::cerr << '\r' << kEraseToEndOfLine;
  std::cerr << "teralimb: warning: " << message << '\n';
}

ProgressBar::ProgressBar(bool wanted, bool prints_result)
    : enabled_(wanted),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      shares_stream_(prints_result && is_same_file(STDOUT_FILENO, STDERR_FILENO)) {}

void ProgressBar::erase() {
  if (std::exchange(drawn_, false)) std::cerr << '\r' << kEraseToEndOfLine;
}

void ProgressBar::show(const Progress& progress) {
  if (shares_stream_ && is_output_phase(progress.phase)) {
    erase();
    enabled_ = false;
  }
  if (!enabled_) return;
  const Clock::time_point now = Clock::now();
  if (progress.fraction <= 0) start_ = now;  // what comes before the plan says nothing of the rate
  is_resumed_ = is_resumed_ || progress.phase == "resumed";
  if (is_resumed_ && now - start_ < kCatchingUp) resumed_fraction_ = progress.fraction;
  // A log grows by the logarithm of the time.
  const Clock::duration interval =
      on_terminal_ ? kRedrawInterval : std::max<Clock::duration>(kLogInterval, (now - start_) / 16);
  if (now - drawn_at_ < interval) return;
  drawn_at_ = now;
  const double seconds = std::chrono::duration<double>(now - start_).count();
  const std::string line = draw_progress(
      progress, seconds, on_terminal_ ? terminal_columns() : kLogColumns, resumed_fraction_);
  drawn_ = on_terminal_;
  std::cerr << (on_terminal_ ? '\r' + line + kEraseToEndOfLine : line + '\n');
}

}  // namespace teralimb::cli
