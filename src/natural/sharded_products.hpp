#pragma once

#include "src/natural/products.hpp"

// Products on ranks.

namespace teralimb::natural::sharded {

/// Every rank computes all of it, alone. That is for short numbers and for batches.
void multiply_whole(Context& context, const Slice& out, const Slice& a, const Factor& b,
                    const Slice& addend);
void residual_whole(Context& context, const Slice& out, Term c, const Slice& a, const Factor& b);

/// Whether each rank does better to multiply its own part of the longer operand.
inline bool is_lopsided(Word longer, Word shorter, Word ranks, Word least_sharded_limbs) {
  return shorter < least_sharded_limbs / 4 || 2 * ranks * shorter <= longer;
}

struct ColumnsPlace {
  Tier tier;
  /// For the sweeps.
  plan::Machine left;
};
/// Where a rank's columns of a product lie, if they take about so many bytes.
ColumnsPlace place_columns(plan::Machine machine, Word bytes);

/// As `multiply_by_plan`, or with `wrap_limbs` as `wrap_by_plan`. It counts its own work. False,
/// with nothing done, if it does not fit some rank's memory or scratch.
bool multiply(Context& context, const Slice& out, const Slice& a, const Slice& b, Word wrap_limbs,
              product::Transformed* kept);
/// The same in a simulation.
bool simulate(Context& context, const Slice& out, const Slice& a, const Slice& b, Word wrap_limbs);

}  // namespace teralimb::natural::sharded
