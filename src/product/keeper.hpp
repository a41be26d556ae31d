#pragma once

#include <array>
#include <compare>
#include <vector>

#include "kernels/common/primes.hpp"
#include "storage/store.hpp"

namespace teralimb::product {

/// How far a product has come, and the little that it holds in memory at that point.
struct Position {
  kernels::Word sweep = 0;
  /// Columns, rows or diagonals of that sweep.
  kernels::Word done = 0;
  /// Of what has been read of `a` and of `b`, and written of the product.
  std::array<kernels::Word, 3> residues = {};
  /// The first `run_limbs` of every `row_limbs` of the product are written.
  kernels::Word run_limbs = 0;
  kernels::Word row_limbs = 0;
  std::vector<kernels::Word> carries = {};
};

/// The sweeps of two passes, after those over the two operands' columns.
inline constexpr kernels::Word kRowSweep = 2;
inline constexpr kernels::Word kInverseSweep = 3;

struct Milestone {
  kernels::Word sweep = 0;
  kernels::Word done = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 that orderings are compared with.
  auto operator<=>(const Milestone&) const = default;
};

/// Keeps what one out-of-core product needs to go on after a crash.
class Keeper {
 public:
  Keeper() = default;
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  virtual ~Keeper() = default;

  /// Where an earlier run stopped, or the beginning.
  [[nodiscard]] virtual const Position& start() const = 0;
  /// A two-pass plan's store, as it was at `start()`.
  virtual storage::Store& residues() = 0;
  /// Writes again the product's limbs that were written at `start()`. False if they are lost.
  virtual bool restore_product() = 0;

  /// Every write before this position is complete. It may take a checkpoint.
  virtual void reached(const Position& position) = 0;
  /// Returns once no checkpoint lies before a milestone that has been reached.
  virtual void leave_behind(Milestone milestone) = 0;
};

}  // namespace teralimb::product
