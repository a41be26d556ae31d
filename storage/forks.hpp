#pragma once

#include <atomic>
#include <cstdint>

namespace teralimb::storage {

/// Tells whether something was first used before a `fork` that made this process. Such a child has
/// its parent's locks and open files, but neither its threads nor its GPU.
class ForkMark {
 public:
  /// Does nothing the second time. Returns whether this was the first.
  bool set();

  [[nodiscard]] bool is_inherited() const {
    const std::uint64_t generation = generation_;
    return generation != 0 && generation != this_generation;
  }

 private:
  /// One more in each child. Unlike a pid, it is never that of an ancestor.
  static inline std::atomic<std::uint64_t> this_generation = 1;

  std::atomic<std::uint64_t> generation_ = 0;
};

}  // namespace teralimb::storage
