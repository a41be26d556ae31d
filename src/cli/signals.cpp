#include "src/cli/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

#include "teralimb/error.hpp"

namespace teralimb::cli {
namespace {

std::atomic<bool> deferring = false;
std::atomic<bool> interrupted = false;

void on_signal(int /*number*/) {
  if (!interrupted.exchange(true) && deferring) return;
  constexpr std::string_view kMessage = "\nteralimb: interrupted\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(kInterruptedStatus);
}

}  // namespace

void install_signal_handlers() {
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void defer_interruptions() { deferring = true; }

void stop_if_interrupted() {
  if (interrupted) throw Error(ErrorCode::interrupted, "interrupted; nothing was written");
}

}  // namespace teralimb::cli
