#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>

#include "src/product/simulation.hpp"

// What work on long numbers will take, before any of it is done. Each operation has a rough cost
// beside it.

namespace teralimb::natural {

class Context;

/// A product's working memory in operands: six planes, a kept transform, padding, and the gaps
/// between pieces.
inline constexpr double kWorkingNumbers = 17;
/// Tables, threads' tiles, text on its way out and small pieces.
inline constexpr std::uint64_t kFixedBytes = 48 << 20;

/// It stops short of overflowing.
inline std::uint64_t scaled_size(double factor, std::uint64_t size) {
  return static_cast<std::uint64_t>(std::min(factor * static_cast<double>(size), 0x1p62));
}

/// Work, measured against the product of two numbers of `limbs` limbs.
struct Cost {
  std::uint64_t limbs = 0;
  /// Its time, in such products.
  double products = 0;
  /// The most that it holds at once, in such numbers, operands and working memory aside.
  double numbers = 0;
  /// What a simulation runs for it. Without them it runs `products` whole products.
  std::function<void(Context&)> steps = {};
  /// Its products pay with traffic to keep the scratch within so many numbers.
  double scratch_numbers = HUGE_VAL;
  /// Whether the CPU is done before a GPU would have answered, so that it never takes one.
  bool is_brief = false;

  void simulate(Context& context) const;

  /// In limbs of products, as progress is counted.
  [[nodiscard]] double work() const { return 2 * static_cast<double>(limbs) * products; }
};

/// About what a product of two numbers of `limbs` limbs takes in the processor's memory.
inline double product_seconds(const plan::Machine& machine, std::uint64_t limbs) {
  return product::seconds_each(machine, 2 * limbs);
}

double cpu_seconds(const product::EngineState& state, const Cost& cost);

/// The memory in which it never has to move a number.
std::uint64_t resident_bytes(const Cost& cost);

/// A strategy that the user forces holds for products whose shorter operand is longer than this.
inline constexpr std::uint64_t kLeastForcedLimbs = 2048;
inline bool is_forced(Strategy strategy, std::uint64_t shorter_limbs) {
  return (strategy == Strategy::blocks || strategy == Strategy::two_pass) &&
         shorter_limbs > kLeastForcedLimbs;
}

/// On ranks, a number is sharded from this length on. Each does the work on shorter ones sooner
/// than they could agree on it.
inline std::uint64_t least_sharded_limbs(plan::Processor processor, std::uint64_t room_limbs,
                                         Strategy strategy) {
  const std::uint64_t most = strategy != Strategy::automatic     ? 0
                             : processor == plan::Processor::gpu ? 1 << 22
                                                                 : 1 << 15;
  return std::max(std::min(room_limbs / 64, most), 2 * kLeastForcedLimbs);
}

}  // namespace teralimb::natural
