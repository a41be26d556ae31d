#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "storage/budget.hpp"
#include "storage/file.hpp"
#include "storage/scratch.hpp"
#include "storage/store.hpp"
#include "teralimb/engine.hpp"

namespace teralimb::engine {

/// A number that starts at byte 0 of a store in any tier, and is zero past the store's end.
struct Number {
  storage::Store* store = nullptr;
  std::uint64_t limbs = 0;
};

/// A product whose numbers need not exist yet.
struct Sketch {
  std::uint64_t a_limbs = 0;
  std::uint64_t b_limbs = 0;
  bool square = false;
  storage::Tier a_tier = storage::Tier::ram;
  storage::Tier b_tier = storage::Tier::ram;
  storage::Tier product_tier = storage::Tier::ram;
  /// What the caller will take, before the product starts, on top of what it holds now. The
  /// scratch counts any output file that shares a disk with it.
  std::uint64_t reserved_ram_bytes = 0;
  std::uint64_t reserved_scratch_bytes = 0;
};

/// What stands behind an `Engine`: the budgets, the back ends and their memory.
class Runtime {
 public:
  static Runtime& of(Engine& engine) { return *engine.runtime_; }

  /// Hold this throughout an operation; every other member needs it.
  [[nodiscard]] std::unique_lock<std::mutex> take_turn();

  /// With every default filled in, but for `gpu_memory`.
  [[nodiscard]] const Options& options() const;
  [[nodiscard]] storage::Budget& ram();
  [[nodiscard]] storage::Scratch& scratch();
  [[nodiscard]] storage::Traffic& traffic();

  /// Gives back the working memory kept from earlier products.
  void release_memory();

  /// Throws what `multiply` would for want of RAM, GPU memory or scratch. The planned usage leaves
  /// out what the sketch reserves.
  [[nodiscard]] Report plan(const Sketch& sketch);

  /// Writes `a.limbs + b.limbs` limbs, less any past the end of `product`. The same number twice
  /// is a square. Its progress runs from 0 to 1. The measured peaks count what the caller holds,
  /// and the traffic is this call's alone.
  Report multiply(storage::Store& product, const Number& a, const Number& b,
                  const std::function<void(const Progress&)>& progress);
};

/// The budgets that `Options::memory` and `Options::gpu_memory` of 0 stand for.
std::uint64_t default_ram_bytes();
std::uint64_t default_gpu_bytes();

}  // namespace teralimb::engine
