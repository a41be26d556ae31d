#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "storage/gpu.hpp"
#include "teralimb/error.hpp"

// Checks on the spans that the public API is handed.

namespace teralimb::engine {

using Span = std::span<const std::uint64_t>;

inline bool overlap(Span first, Span second) {
  const auto start = [](Span span) { return reinterpret_cast<std::uintptr_t>(span.data()); };
  return !first.empty() && !second.empty() && start(first) < start(second) + second.size_bytes() &&
         start(second) < start(first) + first.size_bytes();
}

inline void require_apart(Span product, Span a, Span b) {
  if (overlap(product, a) || overlap(product, b)) {
    throw Error(ErrorCode::invalid_argument,
                "the product overlaps an operand; give it its own memory");
  }
}

inline void require_on_gpu(Span span, const char* name) {
  if (!span.empty() &&
      !(storage::is_gpu_address(&span.front()) && storage::is_gpu_address(&span.back()))) {
    throw Error(ErrorCode::invalid_argument, std::string(name) + " is not in the GPU's memory");
  }
}

}  // namespace teralimb::engine
