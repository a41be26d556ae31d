#pragma once

#include <algorithm>

#include "kernels/common/primes.hpp"

namespace teralimb::kernels::cpu {

/// The threads worth waking, of those `allowed`, for work on `words` words.
constexpr unsigned threads_for(Word words, unsigned allowed) {
  constexpr Word kMinThreadWords = Word{1} << 13;
  return static_cast<unsigned>(std::clamp<Word>(words / kMinThreadWords, 1, allowed));
}

/// Calls `body(part, begin, end)` for each of `parts` even ranges of `count`, a thread for each.
template <class Body>
void for_ranges(Word count, unsigned parts, const Body& body) {
  if (parts == 1) return body(0U, Word{0}, count);
#pragma omp parallel for num_threads(parts) schedule(static)
  for (unsigned part = 0; part < parts; ++part) {
    body(part, count * part / parts, count * (part + 1) / parts);
  }
}

/// Calls `body(i)` for each i below `count`, on whichever thread is free.
template <class Body>
void for_each_task(Word count, unsigned threads, const Body& body) {
  if (threads == 1) {
    for (Word i = 0; i < count; ++i) body(i);
    return;
  }
  const Word chunk = ceil_div(count, Word{64} * threads);
#pragma omp parallel for num_threads(threads) schedule(dynamic, chunk)
  for (Word i = 0; i < count; ++i) body(i);
}

}  // namespace teralimb::kernels::cpu
