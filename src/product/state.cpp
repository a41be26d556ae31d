#include "src/product/state.hpp"

#include <utility>

#include "kernels/cpu/cpu_kernels.hpp"
#include "kernels/cpu/cpu_limb_kernels.hpp"
#include "src/product/simulation.hpp"

namespace teralimb::product {

EngineState::EngineState(Options settled, const plan::Profile& profile, std::uint64_t gpu_bytes,
                         Simulation& owner)
    : Resources(std::move(settled), owner),
      selector(*this, profile, gpu_bytes),
      simulation(&owner) {
  if (gpu_bytes != 0) pool.add_gpu(gpu_bytes, kernels::cuda::kTableBytes);
}

kernels::Kernels& EngineState::kernels(storage::Tier tier) {
  if (tier == storage::Tier::gpu) return selector.gpu()->kernels();
  if (!cpu_kernels) cpu_kernels = kernels::cpu::make_kernels();
  return *cpu_kernels;
}

kernels::LimbKernels& EngineState::limb_kernels(storage::Tier tier) {
  if (tier == storage::Tier::gpu) return selector.gpu()->limb_kernels();
  if (!cpu_limb_kernels) cpu_limb_kernels = kernels::cpu::make_limb_kernels();
  return *cpu_limb_kernels;
}

}  // namespace teralimb::product
