#include "teralimb/engine.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "src/engine/arguments.hpp"
#include "src/engine/runtime.hpp"
#include "src/product/small.hpp"

namespace teralimb {
namespace {

using engine::Span;

/// Kept apart from the path of small products, which is timed in nanoseconds.
[[gnu::noinline]] void multiply_large(engine::Runtime& runtime, Span product, Span a, Span b,
                                      Location location) {
  const std::uint64_t limbs = a.size() + b.size();
  if (product.size() < limbs) {
    throw Error(ErrorCode::invalid_argument, "the product has room for " +
                                                 std::to_string(product.size()) +
                                                 " limbs and needs " + std::to_string(limbs));
  }
  const engine::Borrowed stores(runtime.options(), location, product, a, b);
  const auto turn = runtime.take_turn();
  runtime.make_room_for_product(limbs);
  runtime.compute(*stores.out(), {stores.a(), a.size()}, {stores.b(), b.size()},
                  runtime.options().progress, location.stream);
  engine::zero(*stores.out(), limbs * sizeof(std::uint64_t), product.subspan(limbs).size_bytes());
}

}  // namespace

Engine::Engine(const Options& options)
    : runtime_(new engine::Runtime(options), [](engine::Runtime* runtime) {
        if (!runtime->is_inherited()) delete runtime;
      }) {}

void Engine::multiply(std::span<std::uint64_t> product, Span a, Span b, Location location) {
  const auto [shorter, longer] = a.size() < b.size() ? std::pair(a, b) : std::pair(b, a);
  const std::uint64_t limbs = a.size() + b.size();
  if (location.gpu || !runtime_->is_for_gmp(longer.size(), shorter.size()) ||
      product.size() < limbs || engine::overlap(product, a) || engine::overlap(product, b)) {
    return multiply_large(*runtime_, product, a, b, location);
  }
  product::multiply_small(product.data(), longer.data(), longer.size(), shorter.data(),
                          shorter.size());
  std::fill(product.data() + limbs, product.data() + product.size(), 0);
}

Report Engine::plan(std::uint64_t a_limbs, std::uint64_t b_limbs) {
  const auto turn = runtime_->take_turn();
  return runtime_->plan({a_limbs, b_limbs});
}

Report Engine::last_report() const {
  const auto turn = runtime_->take_turn();
  return runtime_->last_report();
}

void Engine::release_memory() {
  const auto turn = runtime_->take_turn();
  runtime_->release_memory();
}

Engine& engine::shared_engine() {
  // Never destroyed: at exit, CUDA may be gone first, and other threads may still be multiplying.
  static std::atomic<Engine*> shared = nullptr;
  Engine* known = shared;
  if (known != nullptr && !Runtime::of(*known).is_inherited()) return *known;
  auto fresh = std::make_unique<Engine>();
  return shared.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

void multiply(std::span<std::uint64_t> product, Span a, Span b, Location location) {
  engine::shared_engine().multiply(product, a, b, location);
}

}  // namespace teralimb
