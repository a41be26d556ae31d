#pragma once

#include <cstdint>

#include "src/integer/home.hpp"

namespace teralimb::integer {

/// Other ranks that help with the products of numbers that this one holds.
class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  virtual ~Crew() = default;

  /// The engine's, or null. It makes no `Home`, which would take memory.
  static Crew* of(engine::Runtime& runtime) {
    return runtime.tenant() ? Home::of(runtime).crew : nullptr;
  }

  /// Whether a product of these sizes is better shared.
  [[nodiscard]] virtual bool wants(std::uint64_t a_limbs, std::uint64_t b_limbs) = 0;

  /// As `Runtime::compute`, with `a` the longer. False, with nothing done, if it does not fit some
  /// rank's memory or this rank's `scratch_bytes`.
  virtual bool multiply(storage::Store& product, const engine::Number& a, const engine::Number& b,
                        std::uint64_t scratch_bytes) = 0;
};

}  // namespace teralimb::integer
