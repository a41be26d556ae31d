#pragma once

#include "kernels/common/shapes.hpp"

namespace teralimb::kernels::cpu {

/// Writes each item modulo `kCheckPrime`.
void check_residues(const Limbs& numbers, unsigned threads, Word* out);

}  // namespace teralimb::kernels::cpu
