#pragma once

#include "kernels/common/limb_shapes.hpp"

namespace teralimb::kernels::cpu {

/// `LimbKernels::multiply_short`. Each thread takes memory for a few of the shorter operand.
void multiply_items(const Target& out, const Limbs& a, const Limbs& b, const Limbs& addend,
                    unsigned threads);

}  // namespace teralimb::kernels::cpu
