#pragma once

#include "src/plan/machine.hpp"

namespace teralimb::plan {

/// Fills in the arena, usage and time of a plan whose shape is set.
void price(Plan& plan, const Machine& machine);

/// Adds the arena, the movers and the tables to a plan's usage.
void add_holdings(Plan& plan);

/// Whether a priced plan stays within the budgets.
bool fits(const Plan& plan, const Machine& machine);

/// What is left of the processor's memory for the arena, once a plan has all else that it needs.
Word arena_room(const Plan& plan, const Machine& machine);

/// `transforms` (3 for a product, 2 for a square) of every item, with all that goes between them.
double transform_seconds(const kernels::Matrix& matrix, double transforms, const Machine& machine,
                         unsigned threads);

}  // namespace teralimb::plan
