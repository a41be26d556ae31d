#include "storage/forks.hpp"

#include <pthread.h>

namespace teralimb::storage {

bool ForkMark::set() {
  if (generation_ != 0) return false;
  // Threads that race here may each add the handler, which only makes the count go in longer steps.
  static std::atomic<bool> counts_forks = false;
  if (!counts_forks)
    counts_forks = pthread_atfork(nullptr, nullptr, [] { ++this_generation; }) == 0;
  std::uint64_t unset = 0;
  return generation_.compare_exchange_strong(unset, this_generation);
}

}  // namespace teralimb::storage
