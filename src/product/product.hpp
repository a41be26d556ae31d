#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "kernels/kernels.hpp"
#include "src/plan/plan.hpp"
#include "storage/checksums.hpp"
#include "storage/mover.hpp"
#include "storage/store.hpp"

namespace teralimb::product {

using kernels::Word;

class Checkpointer;
class Communicator;
class Transformed;

/// All that a plan is carried out with.
struct Context {
  /// Null for GMP.
  kernels::Kernels* kernels = nullptr;
  /// The plan's `arena_bytes` in the processor's memory.
  storage::Store* arena = nullptr;
  void* stream = nullptr;
  /// If the plan moves anything. Loads have a mover to themselves, so that they never queue
  /// behind a slow disk.
  storage::Mover* loads = nullptr;
  storage::Mover* saves = nullptr;
  /// Makes the plan's other stores.
  std::function<std::unique_ptr<storage::Store>(storage::Tier, storage::StoreSize)> allocate;
  /// Told before each batch which phase it belongs to and how much of the product is done.
  std::function<void(std::string_view phase, double fraction)> progress;
  /// Null unless the product is to be restartable.
  Checkpointer* checkpointer = nullptr;
  /// Null unless the plan is one rank's share.
  Communicator* communicator = nullptr;
  /// Null unless the two passes' store is one that is kept from product to product.
  storage::Store* residues = nullptr;

  [[nodiscard]] Word* at(Word offset) const {
    return reinterpret_cast<Word*>(arena->address() + offset);
  }
};

/// The stores of a job's numbers. `b` is `a` for a square.
struct Numbers {
  storage::Store* a = nullptr;
  storage::Store* b = nullptr;
  storage::Store* product = nullptr;
  /// If not null, where two passes keep an operand's transform for a later product.
  Transformed* kept = nullptr;
  bool is_a_kept = false;
};

void multiply_by_gmp(const plan::Plan& plan, const Context& context, const Numbers& numbers);
/// These two return the product's residue. The memory strategy is the first, with one block each.
Word multiply_by_blocks(const plan::Plan& plan, const Context& context, const Numbers& numbers);
Word multiply_in_two_passes(const plan::Plan& plan, const Context& context, const Numbers& numbers);

/// Computes a product by its plan. Unless it is GMP's or wraps around, it is checked: a wrong one
/// throws, and a right one gives its residue.
inline std::optional<Word> execute(const plan::Plan& plan, const Context& context,
                                   const Numbers& numbers) {
  if (plan.processor == plan::Processor::gmp) {
    multiply_by_gmp(plan, context, numbers);
    return std::nullopt;
  }
  if (plan.strategy != Strategy::two_pass) return multiply_by_blocks(plan, context, numbers);
  const Word residue = multiply_in_two_passes(plan, context, numbers);
  return plan.job.wrap_limbs == 0 ? std::optional(residue) : std::nullopt;
}

}  // namespace teralimb::product
