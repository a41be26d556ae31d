#pragma once

#include <functional>

#include "src/product/stored_matrix.hpp"

namespace teralimb::product {

/// The middle sweep on stored rows of one prime. A row that is too long for memory is a matrix
/// with three sweeps of its own.
struct StoredRows {
  const plan::Plan& plan;
  const Context& context;
  storage::Store* recursion_store;
  unsigned prime;
  /// Told of each batch of innermost rows, by its number of points.
  std::function<void(Word points)> advance;
  /// Told how many of the outermost rows' products are written, and where the next batch ends.
  std::function<void(Word done, Word end)> before_rows;
  /// Whether `b` has been through an earlier product, and so through any recursions in its place.
  bool is_b_used = false;

  struct Matrices {
    PackedMatrix a;
    /// A square ignores it.
    PackedMatrix b;
    /// It may be `a`.
    PackedMatrix products;
    /// If it has a store, a row that is written in place of those of `b`.
    PackedMatrix work_row = {};
  };

  /// Multiplies the rows from `first_row` on. Row 0 is block `first_block`.
  void convolve(const Matrices& rows, Word first_row, Word first_block,
                std::size_t depth = 0) const;

 private:
  void convolve_in_memory(const Matrices& rows, Word first_row, Word first_block) const;
  void transform_columns(const PackedMatrix& from, const PackedMatrix& to, Word block,
                         const plan::Recursion& recursion, bool inverse) const;
  [[nodiscard]] kernels::Rows rows_at(Word* data, Word count, Word length, Word first_block) const;
};

}  // namespace teralimb::product
