#pragma once

#include <initializer_list>
#include <memory>

#include "src/integer/access.hpp"
#include "src/integer/magnitude.hpp"

// Between `Integer`s and the magnitudes that a workbench computes with.

namespace teralimb::integer {

struct Large {
  /// It outlives the limbs.
  Engine engine;
  Magnitude magnitude;
};

std::shared_ptr<engine::Runtime> current_runtime();

/// The engine that a result of these operands belongs to.
Engine engine_of(const Integer& first, const Integer& second = {});
/// `x`, or a copy of it if it belongs to another engine.
Integer on(Engine engine, const Integer& x);

/// A workbench on the engine that an operation's result belongs to, and the operands' magnitudes.
class Calculation {
 public:
  /// The work is about as much as `products` products of `limbs` limbs.
  Calculation(Word limbs, double products, const Integer& first = {}, const Integer& second = {});

  [[nodiscard]] Workbench& bench() { return bench_; }
  [[nodiscard]] const Magnitude& a() const { return a_; }
  [[nodiscard]] const Magnitude& b() const { return b_; }

  [[nodiscard]] Integer result(const Magnitude& magnitude, bool negative = false);

  /// What `work` returns. It is given one more try if it fails a check.
  template <class Work>
  auto checked(const Work& work) {
    decltype(work()) value{};
    retry_once(bench_, [&] { value = work(); });
    return value;
  }

 private:
  Engine engine_;
  /// Another engine's value is copied before the turn is taken, so no thread ever waits for one
  /// engine while it holds another.
  Integer second_;
  Workbench bench_;
  Magnitude a_;
  Magnitude b_;
};

/// `require_room`, on the engine that a result of `operand` belongs to.
void require_room_beside(const Integer& operand, double bits);

}  // namespace teralimb::integer
