#include "kernels/cuda/device.cuh"
#include "kernels/cuda/limb_passes.hpp"

namespace teralimb::kernels::cuda {

std::unique_ptr<LimbKernels> make_limb_kernels() { return std::make_unique<LimbPasses<Gpu>>(); }

}  // namespace teralimb::kernels::cuda
