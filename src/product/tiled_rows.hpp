#pragma once

#include <functional>

#include "src/product/stored_matrix.hpp"

// A rank's residues as `plan::is_tiled` has them: for each batch of columns in turn, the blocks
// that the ranks sent, end to end.

namespace teralimb::product {

/// Where the blocks of the batch at that offset within the ranks' columns start.
std::byte* tiles_at(const plan::Plan& plan, const PackedMatrix& rows, Word offset);

/// The middle sweep, whose products replace the rows of `a`. `advance` is told of each row, by its
/// number of points. `is_b_used` is as in `StoredRows`.
void convolve_tiled(const plan::Plan& plan, const Context& context, const PackedMatrix& a,
                    const PackedMatrix& b, bool is_b_used,
                    const std::function<void(Word points)>& advance);

}  // namespace teralimb::product
