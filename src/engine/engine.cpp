#include "teralimb/engine.hpp"

#include <algorithm>
#include <utility>

#include "src/engine/arguments.hpp"
#include "src/engine/runtime.hpp"
#include "src/product/small.hpp"
#include "storage/memory.hpp"

namespace teralimb {
namespace {

using engine::Span;
using storage::Tier;

[[noreturn]] void refuse_short_product(Span product, Span a, Span b) {
  throw Error(ErrorCode::invalid_argument,
              "the product has room for " + std::to_string(product.size()) + " limbs and needs " +
                  std::to_string(a.size() + b.size()));
}

void check_spans(Span product, Span a, Span b) {
  if (product.size() < a.size() + b.size()) refuse_short_product(product, a, b);
  engine::require_apart(product, a, b);
}

void multiply_in(Tier tier, engine::Runtime& runtime, Span product, Span a, Span b,
                 GpuStream stream) {
  const auto borrow = [&](Span span) {
    return storage::borrow(tier, span.data(), span.size_bytes());
  };
  const auto product_store = borrow(product);
  const auto a_store = borrow(a);
  const auto b_store = a.data() == b.data() && a.size() == b.size() ? nullptr : borrow(b);
  const auto turn = runtime.take_turn();
  runtime.compute(*product_store, {a_store.get(), a.size()},
                  {(b_store ? b_store : a_store).get(), b.size()}, runtime.options().progress,
                  stream);
  const std::uint64_t written = a.size_bytes() + b.size_bytes();
  engine::zero(*product_store, written, product.size_bytes() - written);
}

}  // namespace

Engine::Engine(const Options& options) : runtime_(std::make_unique<engine::Runtime>(options)) {}
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

void Engine::multiply(std::span<std::uint64_t> product, Span a, Span b) {
  check_spans(product, a, b);
  if (a.size() < b.size()) std::swap(a, b);
  // GMP's scratch follows the shorter operand, so here it is too small to count against a budget.
  if (!b.empty() && runtime_->profile().gmp_is_faster(a.size(), b.size()) &&
      runtime_->options().strategy == Strategy::automatic) {
    product::multiply_small(product.data(), a.data(), a.size(), b.data(), b.size());
    std::fill(product.data() + a.size() + b.size(), product.data() + product.size(), 0);
    return;
  }
  multiply_in(Tier::ram, *runtime_, product, a, b, nullptr);
}

void Engine::multiply_on_gpu(std::span<std::uint64_t> product, Span a, Span b, GpuStream stream) {
  check_spans(product, a, b);
  if (runtime_->options().backend == Backend::cpu) {
    throw Error(ErrorCode::invalid_argument,
                "an engine with the CPU back end cannot reach the GPU");
  }
  engine::require_gpu();
  engine::require_on_gpu(product, "the product");
  engine::require_on_gpu(a, "the first operand");
  engine::require_on_gpu(b, "the second operand");
  multiply_in(Tier::gpu, *runtime_, product, a, b, stream);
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

void multiply(std::span<std::uint64_t> product, Span a, Span b) {
  // Never destroyed: at exit, CUDA may be gone first, and other threads may still be multiplying.
  static auto* const shared = new Engine;
  shared->multiply(product, a, b);
}

}  // namespace teralimb
