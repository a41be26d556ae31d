#pragma once

#include "kernels/common/limb_shapes.hpp"

namespace teralimb::kernels::cpu {

/// `LimbKernels::sum`.
void sum_items(const Sum& sum, unsigned threads);

}  // namespace teralimb::kernels::cpu
