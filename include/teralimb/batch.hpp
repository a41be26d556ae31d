#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "teralimb/engine.hpp"

// Many integer products in one call. Each span holds `count` numbers of one size, end to end, and
// each product has exactly as many limbs as its two operands together.

namespace teralimb {

void multiply_batch(Engine& engine, std::span<std::uint64_t> products,
                    std::span<const std::uint64_t> a, std::span<const std::uint64_t> b,
                    std::uint64_t count, Location location = {});

/// An operand that is transformed once, which takes a third off every product with it. It holds
/// about 26 bytes of the engine's budget for each limb of its longest product.
class TransformedOperand {
 public:
  /// `other_limbs` is the most that it will be multiplied by. `limbs` is not needed afterwards.
  TransformedOperand(Engine& engine, std::span<const std::uint64_t> limbs,
                     std::uint64_t other_limbs, Location location = {});

  /// Multiplies each of the `count` numbers in `others` by it.
  void multiply(std::span<std::uint64_t> products, std::span<const std::uint64_t> others,
                std::uint64_t count = 1, Location location = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace teralimb
