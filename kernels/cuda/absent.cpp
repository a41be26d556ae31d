// Stands in for the kernels in a build without CUDA.

#include "kernels/cuda/cuda_kernels.hpp"
#include "teralimb/error.hpp"

namespace teralimb::kernels::cuda {

std::unique_ptr<Kernels> make_fp64_kernels(void* /*table_memory*/, const Tuning& /*tuning*/) {
  throw Error(ErrorCode::gpu, "this build has no GPU kernels; build it again with nvcc");
}

std::unique_ptr<Kernels> make_integer_kernels(void* table_memory, const Tuning& tuning) {
  return make_fp64_kernels(table_memory, tuning);
}

}  // namespace teralimb::kernels::cuda
