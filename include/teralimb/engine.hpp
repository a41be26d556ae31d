#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "teralimb/options.hpp"
#include "teralimb/report.hpp"

namespace teralimb {

namespace product {
struct EngineState;
}

/// Where the spans of a call are: in RAM, unless it is `on_gpu()`.
struct Location {
  bool gpu = false;
  void* stream = nullptr;
};

/// Spans in the memory of the engine's GPU. The call runs on `stream`, a `cudaStream_t`, after the
/// work already queued there, and returns when its result is complete.
constexpr Location on_gpu(void* stream = nullptr) { return {true, stream}; }

/// Owns the budgets, and keeps its working memory from one call to the next. Calls from several
/// threads take turns. A copy is the same engine.
///
/// Limbs are low limb first. A product has at least `a.size() + b.size()` limbs, any more are set
/// to zero, and it overlaps neither operand. The same span twice is a square, which costs less.
class Engine {
 public:
  explicit Engine(const Options& options = {});
  Engine(const Engine&) = default;
  Engine& operator=(const Engine&) = default;

  void multiply(std::span<std::uint64_t> product, std::span<const std::uint64_t> a,
                std::span<const std::uint64_t> b, Location location = {});

  /// What `multiply` would take for operands of these sizes.
  [[nodiscard]] Report plan(std::uint64_t a_limbs, std::uint64_t b_limbs);

  /// The latest call that was not small enough to go straight to GMP.
  [[nodiscard]] Report last_report() const;

  /// Gives back the working memory. The next call takes it again.
  void release_memory();

 private:
  friend struct product::EngineState;
  Engine(std::shared_ptr<product::EngineState> state, std::nullptr_t) : state_(std::move(state)) {}

  std::shared_ptr<product::EngineState> state_;
};

/// `Engine::multiply` on an engine with default options that the whole process shares.
void multiply(std::span<std::uint64_t> product, std::span<const std::uint64_t> a,
              std::span<const std::uint64_t> b, Location location = {});

}  // namespace teralimb
