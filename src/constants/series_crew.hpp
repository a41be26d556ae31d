#pragma once

#include "src/constants/levels.hpp"
#include "src/integer/crew.hpp"

namespace teralimb::constants {

/// A crew that also sums a series, each rank its own part of the terms.
class SeriesCrew : public integer::Crew {
 public:
  /// The engine's, or null.
  static SeriesCrew* of(engine::Runtime& runtime) {
    return dynamic_cast<SeriesCrew*>(Crew::of(runtime));
  }

  /// This one too, which is rank 0.
  [[nodiscard]] virtual Word ranks() const = 0;

  /// Within a step. Sets the others to work, and returns at once.
  virtual void begin(const Terms& terms) = 0;
  /// In steps of `bench`. It works without `begin`, which a resumed job may have skipped.
  virtual Node collect(integer::Workbench& bench, const Terms& terms, Word rank) = 0;
};

/// The terms that fall to a rank. All but the last rank's are even in number.
Terms share_of(const Terms& terms, Word rank, Word ranks);

/// On this rank alone.
Node sum_exactly(const Terms& terms);

}  // namespace teralimb::constants
