#pragma once

#include <optional>

#include "src/integer/large.hpp"
#include "src/real/terms.hpp"

namespace teralimb::real {

/// The P, Q and T of a run of terms, perhaps over a factor that they share. Q is `q << q_shift`.
struct Node {
  Integer p = 1;
  Integer q = 1;
  Integer t = 0;
  Word q_shift = 0;
};

/// Sums an even number of terms in the processor's memory, a whole level of the tree in each step,
/// and checks the result against residues taken from the terms' formula. Gives nothing if the
/// leaves differ in sign or batches do not suit them. If `is_thorough`, it drops common factors
/// up to the top, which pays only where the levels above go out of core.
std::optional<Node> sum_by_levels(integer::Calculation& calculation, const Terms& terms,
                                  bool with_p, bool is_thorough);

/// In a simulation: the cost of that, and a node whose batches have had so many terms.
void simulate_levels(natural::Context& context, const Terms& terms, bool is_thorough);
Node placeholder_node(const natural::Context& context, const Terms& terms, bool with_p,
                      Word batch_terms, bool is_thorough);

}  // namespace teralimb::real
