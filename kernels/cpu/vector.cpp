// Highway includes this file again for each of its targets.

// Later variants of these targets add nothing that the kernels use.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))

#include "kernels/cpu/serial_headers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/vector.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || (HWY_TARGET == HWY_NEON && HWY_ARCH_ARM_A64)
static_assert(HWY_NATIVE_FMA, "the modular product needs a fused multiply-add");

HWY_BEFORE_NAMESPACE();
namespace teralimb::kernels::cpu::HWY_NAMESPACE {
namespace {

#include "kernels/cpu/vector_lanes.inc"
// After the type that they are written for.
#include "kernels/cpu/vector_packing.inc"
// After both.
#include "kernels/cpu/serial.inc"

}  // namespace
}  // namespace teralimb::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace teralimb::kernels::cpu {

std::vector<InstructionSet> vector_instruction_sets() {
  [[maybe_unused]] const std::int64_t supported = hwy::SupportedTargets();
  std::vector<InstructionSet> sets;
#if HWY_TARGETS & HWY_AVX3
  if ((supported & HWY_AVX3) != 0) sets.push_back(N_AVX3::kCode);
#endif
#if HWY_TARGETS & HWY_AVX2
  if ((supported & HWY_AVX2) != 0) sets.push_back(N_AVX2::kCode);
#endif
#if (HWY_TARGETS & HWY_NEON) && HWY_ARCH_ARM_A64
  if ((supported & HWY_NEON) != 0) sets.push_back(N_NEON::kCode);
#endif
  return sets;
}

}  // namespace teralimb::kernels::cpu
#endif
