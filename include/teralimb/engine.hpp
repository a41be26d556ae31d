#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "teralimb/options.hpp"
#include "teralimb/report.hpp"

namespace teralimb {

namespace engine {
class Runtime;
}

/// A `cudaStream_t`. Null is the default stream.
using GpuStream = void*;

/// Owns the budgets, and keeps its working memory from one call to the next. Calls from several
/// threads take turns.
///
/// Limbs are low limb first. A product has at least `a.size() + b.size()` limbs, any more are set
/// to zero, and it overlaps neither operand. The same span twice is a square, which costs less.
class Engine {
 public:
  explicit Engine(const Options& options = {});
  Engine(Engine&&) noexcept;
  Engine& operator=(Engine&&) noexcept;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  void multiply(std::span<std::uint64_t> product, std::span<const std::uint64_t> a,
                std::span<const std::uint64_t> b);

  /// For limbs in GPU memory. Runs after the work queued on `stream`, and returns once the product
  /// is complete and checked.
  void multiply_on_gpu(std::span<std::uint64_t> product, std::span<const std::uint64_t> a,
                       std::span<const std::uint64_t> b, GpuStream stream = nullptr);

  /// What `multiply` would take for operands of these sizes.
  [[nodiscard]] Report plan(std::uint64_t a_limbs, std::uint64_t b_limbs);

  /// The latest product that was not small enough to go straight to GMP.
  [[nodiscard]] Report last_report() const;

  /// Gives back the working memory. The next call takes it again.
  void release_memory();

 private:
  friend class engine::Runtime;
  std::unique_ptr<engine::Runtime> runtime_;
};

/// `Engine::multiply` on an engine with default options that the whole process shares.
void multiply(std::span<std::uint64_t> product, std::span<const std::uint64_t> a,
              std::span<const std::uint64_t> b);

}  // namespace teralimb
