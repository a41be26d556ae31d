#include "kernels/common/fields.hpp"
#include "kernels/cuda/device.cuh"

namespace teralimb::kernels::cuda {

std::unique_ptr<Kernels> make_integer_kernels(void* table_memory, const Tuning& tuning) {
  return make_kernels<IntegerField>(table_memory, tuning);
}

}  // namespace teralimb::kernels::cuda
