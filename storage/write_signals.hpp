#pragma once

#include <cerrno>
#include <csignal>
#include <ctime>
#include <initializer_list>

namespace teralimb::storage {

/// While it lives, a write by this thread to a closed pipe or past the limit on file size fails
/// with EPIPE or EFBIG and raises no signal. The process's handlers are left alone.
class NoWriteSignals {
 public:
  NoWriteSignals() {
    sigemptyset(&signals_);
    for (const int number : {SIGPIPE, SIGXFSZ}) sigaddset(&signals_, number);
    pthread_sigmask(SIG_BLOCK, &signals_, &before_);
  }
  NoWriteSignals(const NoWriteSignals&) = delete;
  NoWriteSignals& operator=(const NoWriteSignals&) = delete;

  ~NoWriteSignals() {
    // A signal that the caller had blocked is the caller's to take.
    for (const int number : {SIGPIPE, SIGXFSZ}) {
      if (sigismember(&before_, number) == 1) sigdelset(&signals_, number);
    }
    const timespec no_wait{};
    while (sigtimedwait(&signals_, nullptr, &no_wait) > 0 || errno == EINTR) {
    }
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t signals_{};
  sigset_t before_{};
};

}  // namespace teralimb::storage
