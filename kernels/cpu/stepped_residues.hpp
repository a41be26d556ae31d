#pragma once

#include "kernels/common/limb_shapes.hpp"

namespace teralimb::kernels::cpu {

/// `term_residues`, and quicker where p, q and a are at most cubic: it steps them by differences.
TermResidues stepped_residues(const Terms& terms, Word begin, Word end);

}  // namespace teralimb::kernels::cpu
