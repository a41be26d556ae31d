#pragma once

#include "kernels/cuda/cuda_kernels.hpp"
#include "src/plan/machine.hpp"

namespace teralimb::plan {

/// What is known of the hardware, by default or by measurement.
struct Profile {
  /// GMP takes a product whose shorter operand is below `gmp_short_limbs`, or whose operands'
  /// geometric mean is below `gmp_limbs`.
  Word gmp_limbs = 900;
  Word gmp_short_limbs = 200;
  Speed cpu = kCpuSpeed;
  /// `automatic` goes by the GPU's ratio of FP64 to FP32, and then so does `gpu`.
  Butterfly butterfly = Butterfly::automatic;
  Speed gpu = kFp64GpuSpeed;
  kernels::cuda::Tuning tuning;
  Links links;

  bool operator==(const Profile&) const = default;

  /// For `a_limbs >= b_limbs`.
  [[nodiscard]] bool gmp_is_faster(Word a_limbs, Word b_limbs) const {
    return b_limbs < gmp_short_limbs ||
           (b_limbs < gmp_limbs && a_limbs < gmp_limbs * gmp_limbs / b_limbs);
  }
};

}  // namespace teralimb::plan
