#pragma once

#include <optional>

#include "src/plan/layout.hpp"
#include "src/plan/length.hpp"

namespace teralimb::plan {

/// Many independent items, each of which fits the processor's memory.
struct BatchJob {
  Word items = 0;
  /// Of the caller's arrays.
  Tier tier = Tier::ram;
  /// For each item. An array that is not there has none.
  Word in_words[2] = {};
  Word out_words = 0;
  /// The output array is the input.
  bool in_place = false;

  /// Of each transform.
  Word points = 0;
  /// Not 0 if the items are integers, which are split and merged.
  unsigned bits = 0;
  /// Planes of working memory for each item, and planes that it transforms.
  Word planes = 0;
  Word plane_transforms = 0;
};

/// The plan's matrix has as many items as go through at once.
std::optional<Plan> choose(const BatchJob& job, const Machine& machine);

/// The second array's buffers follow the first's, `second_offset` bytes into each of `in`.
struct BatchLayout : SweepLayout {
  Word second_offset = 0;
};

BatchLayout batch_layout(const BatchJob& job, const Plan& plan);

}  // namespace teralimb::plan
