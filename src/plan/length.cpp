#include "src/plan/length.hpp"

#include <algorithm>
#include <bit>

namespace teralimb::plan {

using kernels::ceil_div;

std::optional<Length> length_for(Word points) {
  if (points <= Length{}.points()) return Length{};
  const auto log = static_cast<unsigned>(std::bit_width(points - 1));
  if (log > kernels::kMaxLogLength) return std::nullopt;
  return Length{log, static_cast<unsigned>(ceil_div(points, Word{1} << (log - 4)))};
}

unsigned widest_bits(Word shorter_limbs, Word multiplier) {
  unsigned bits = 64;
  while (bits > kernels::kMinBits &&
         ceil_div(shorter_limbs * 64, bits) * multiplier > kernels::max_terms(bits)) {
    --bits;
  }
  return bits;
}

kernels::Matrix resident_matrix(const Length& length, unsigned bits, const Speed& speed) {
  // Rows of 2^12 or else of 2^8 points are what a tile finishes in one pass.
  const unsigned log_row = length.log >= 16 ? 12 : 8;
  const unsigned levels = std::min(speed.outer_levels, length.log - log_row);
  return {Word{length.sixteenths} << (levels - 4), Word{1} << (length.log - levels), bits};
}

std::optional<kernels::Matrix> resident_matrix(const Job& job, const Speed& speed) {
  const unsigned bits = widest_bits(job.b_limbs);
  const std::optional<Length> length = length_for(ceil_div(product_limbs(job) * 64, bits));
  if (!length) return std::nullopt;
  return resident_matrix(*length, bits, speed);
}

unsigned log_length(const kernels::Matrix& matrix) {
  return kernels::log_rows(matrix) + std::countr_zero(matrix.columns);
}

}  // namespace teralimb::plan
