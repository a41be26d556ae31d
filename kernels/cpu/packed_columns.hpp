#pragma once

#include "kernels/cpu/tiles.hpp"
#include "kernels/kernels.hpp"

namespace teralimb::kernels::cpu {

/// Transforms of columns straight to and from packed residues: those of the three primes, end to
/// end. A tile is packed while it is in a cache, so no plane goes to RAM and back.
class PackedColumns {
 public:
  /// Null unless the kernels are the CPU's, and a column of one such item fits a tile.
  static PackedColumns* of(Kernels& kernels, const Matrix& matrix) {
    return matrix.rows <= kMaxTileRows ? dynamic_cast<PackedColumns*>(&kernels) : nullptr;
  }

  /// `split_columns`, then `pack`.
  virtual void split_packed(const Limbs& in, const Matrix& matrix, Word* packed) = 0;
  /// `unpack`, then `merge_columns`. It leaves `packed` as it is.
  virtual void merge_packed(Word* packed, const Matrix& matrix, const Merge& merge) = 0;

 protected:
  ~PackedColumns() = default;
};

}  // namespace teralimb::kernels::cpu
