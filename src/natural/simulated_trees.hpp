#pragma once

#include "src/natural/context.hpp"

namespace teralimb::natural {

/// The outline of a `ProductTree`, whose own steps depend on its lists.
struct TreeOutline {
  /// Of all the numbers, and of those with their labels.
  Word limbs = 0;
  Word list_limbs = 0;
  /// The mean count of levels above a run.
  double height = 0;
  /// The work within a run for each of its limbs, on the way up and on the way down.
  double ascent_work = 0;
  double descent_work = 0;
  bool with_cofactors = false;
};

/// Both ways through such a tree, in a simulation.
void simulate_product_tree(Context& context, const TreeOutline& outline);

}  // namespace teralimb::natural
