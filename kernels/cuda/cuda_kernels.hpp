#pragma once

#include <memory>

#include "kernels/limb_kernels.hpp"

namespace teralimb::kernels::cuda {

/// How long rows are cut into launches. No setting changes a result.
struct Tuning {
  /// The most levels in a pass over columns, from 1 to 9.
  unsigned column_levels = 9;
  /// Rows go through all their passes in groups of about this size, which then stay in the L2
  /// cache. 0 takes them all at once.
  Word group_bytes = 0;
  /// Streams that the groups take turns on, from 1 to `kMaxStreams`.
  unsigned streams = 1;

  bool operator==(const Tuning&) const = default;
};

inline constexpr unsigned kMaxStreams = 8;

/// GPU memory for one back end's root tables.
inline constexpr Word kTableBytes = Word{392} << 10;

/// Residues of pieces that come back from the GPU at once.
inline constexpr Word kMaxPieces = 16384;

/// Enough for any call on this many coefficients, items included: their spills, then a byte for
/// each tile's carry.
constexpr Word workspace_bytes(Word coefficients) {
  return coefficients + coefficients / kColumnUnit;
}

/// Each copies its tables into `table_memory`, which is `kTableBytes` on the GPU and outlives it.
std::unique_ptr<Kernels> make_fp64_kernels(void* table_memory, const Tuning& tuning);
std::unique_ptr<Kernels> make_integer_kernels(void* table_memory, const Tuning& tuning);

std::unique_ptr<LimbKernels> make_limb_kernels();

}  // namespace teralimb::kernels::cuda
