#pragma once

#include <memory>

#include "kernels/cuda/cuda_kernels.hpp"
#include "teralimb/options.hpp"

namespace teralimb::test {

/// The CUDA kernels' own source, run on the host over RAM.
std::unique_ptr<kernels::Kernels> make_emulated_kernels(Butterfly butterfly,
                                                        const kernels::cuda::Tuning& tuning);

std::unique_ptr<kernels::LimbKernels> make_emulated_limb_kernels();

}  // namespace teralimb::test
