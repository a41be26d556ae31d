#pragma once

#include <algorithm>

#include "kernels/common/primes.hpp"

namespace teralimb::kernels::cpu {

/// The threads for one piece of work.
///
/// All that are allowed join each parallel region, even if few have work: OpenMP ends the threads
/// that a smaller team leaves out, and must then start them again.
class Team {
 public:
  Team(Word words, unsigned allowed)
      : allowed_(allowed),
        size_(static_cast<unsigned>(std::clamp<Word>(words / kMinThreadWords, 1, allowed))) {}

  /// The threads that the work is worth.
  [[nodiscard]] unsigned size() const { return size_; }

  /// The number of parts that `for_ranges` makes.
  [[nodiscard]] unsigned parts(Word count) const {
    return static_cast<unsigned>(std::clamp<Word>(count, 1, size_));
  }

  /// Calls `body(part, begin, end)` for even ranges of `count`, a thread for each.
  template <class Body>
  void for_ranges(Word count, const Body& body) const {
    const unsigned total = parts(count);
    if (total == 1) return body(0U, Word{0}, count);
#pragma omp parallel for num_threads(allowed_) schedule(static, 1)
    for (unsigned part = 0; part < total; ++part) {
      body(part, range_begin(count, part, total), range_begin(count, part + 1, total));
    }
  }

  /// Calls `body(i)` for each i below `count`, on whichever thread is free.
  template <class Body>
  void for_each(Word count, const Body& body) const {
    if (parts(count) == 1) {
      for (Word i = 0; i < count; ++i) body(i);
      return;
    }
    const Word chunk = ceil_div(count, kChunksPerThread * size_);
#pragma omp parallel for num_threads(allowed_) schedule(dynamic, chunk)
    for (Word i = 0; i < count; ++i) body(i);
  }

  /// Calls `body(begin, end)` for short ranges of `count`, on whichever thread is free.
  template <class Body>
  void for_chunks(Word count, const Body& body) const {
    if (parts(count) == 1) return body(Word{0}, count);
    const Word chunk = ceil_div(count, kChunksPerThread * size_);
    for_each(ceil_div(count, chunk),
             [&](Word i) { body(i * chunk, std::min(count, (i + 1) * chunk)); });
  }

  static constexpr Word range_begin(Word count, unsigned part, unsigned parts) {
    return count * part / parts;
  }

 private:
  static constexpr Word kMinThreadWords = Word{1} << 13;
  static constexpr Word kChunksPerThread = 64;

  unsigned allowed_;
  unsigned size_;
};

}  // namespace teralimb::kernels::cpu
