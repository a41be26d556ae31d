// Stands in for the kernels in a build without CUDA.

#include "kernels/cuda/cuda_kernels.hpp"
#include "teralimb/error.hpp"

namespace teralimb::kernels::cuda {
namespace {

[[noreturn]] void refuse() {
  throw Error(ErrorCode::gpu, "this build has no GPU kernels; build it again with nvcc");
}

}  // namespace

std::unique_ptr<Kernels> make_fp64_kernels(void* /*table_memory*/, const Tuning& /*tuning*/) {
  refuse();
}

std::unique_ptr<Kernels> make_integer_kernels(void* /*table_memory*/, const Tuning& /*tuning*/) {
  refuse();
}

std::unique_ptr<LimbKernels> make_limb_kernels() { refuse(); }

}  // namespace teralimb::kernels::cuda
