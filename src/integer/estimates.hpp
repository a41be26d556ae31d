#pragma once

#include <cstdint>

#include "src/engine/runtime.hpp"
#include "teralimb/report.hpp"

// What work on `Integer`s will take, before any of it is done.

namespace teralimb::integer {

/// Work, measured against the product of two numbers of `limbs` limbs.
struct Effort {
  std::uint64_t limbs = 0;
  /// Its time, in such products.
  double products = 0;
  /// The most that it holds at once, in such numbers, working memory aside.
  double numbers = 0;
};

/// In either direction, the number itself included.
Effort decimal_effort(std::uint64_t limbs);

/// The memory in which it never has to move a number.
std::uint64_t resident_bytes(const Effort& effort);

/// The scratch space that it may take if its numbers do not stay in memory.
std::uint64_t spilled_bytes(const Effort& effort);

/// Of an effort's products, at most so many are of its full size. The rest are far shorter.
inline constexpr double kLongProducts = 12;

/// The back end, the time and the planned usage. Its peaks are upper bounds. Throws if the budgets
/// or the scratch space are too small, beside an output that takes `output_bytes` of that space.
Report estimate(engine::Runtime& runtime, const Effort& effort, std::uint64_t output_bytes = 0);

}  // namespace teralimb::integer
