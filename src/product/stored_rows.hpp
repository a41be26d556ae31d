#pragma once

#include <functional>

#include "src/product/stored_matrix.hpp"

namespace teralimb::product {

/// The middle sweep on stored rows of one prime. A row that is too long for memory is a matrix
/// with three sweeps of its own.
class StoredRows {
 public:
  /// `advance` is told of each batch of innermost rows, by its number of points.
  StoredRows(const plan::Plan& plan, const Workshop& shop, storage::Store* nest_store,
             unsigned prime, std::function<void(Word points)> advance);

  /// Replaces the rows of `a` by their products with those of `b`, which a square ignores.
  void convolve(const PackedMatrix& a, const PackedMatrix& b) const { convolve(a, b, 0, 0); }

 private:
  void convolve(const PackedMatrix& a, const PackedMatrix& b, Word first_block,
                std::size_t depth) const;
  void convolve_in_memory(const PackedMatrix& a, const PackedMatrix& b, Word first_block) const;
  void transform_columns(const PackedMatrix& from, const PackedMatrix& to, Word block,
                         const plan::Nest& nest, bool inverse) const;
  [[nodiscard]] kernels::Rows rows_at(Word* data, Word count, Word length, Word first_block) const;

  const plan::Plan& plan_;
  const Workshop& shop_;
  storage::Store* nest_store_;
  unsigned prime_;
  std::function<void(Word)> advance_;
};

}  // namespace teralimb::product
