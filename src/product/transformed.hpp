#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "src/plan/length.hpp"
#include "src/plan/plan.hpp"
#include "src/product/resident.hpp"
#include "storage/pool.hpp"

namespace teralimb::product {

/// A transform's length and coefficients. One of a whole power of two points can wrap around, and
/// then multiplies modulo 2^(64 * limbs()) - 1.
struct Shape {
  using Word = kernels::Word;

  plan::Length length;
  unsigned bits = 64;
  /// How many sixteenths of a wrapping shape are convolved, from 9 to 16. Below 16 the modulus is
  /// the product of the Y^(2^i) + 1 for the set bits i of this, where Y is 2^(4 * limbs()).
  ///
  /// The other sixteenths are taken as zero, which multiplies by an idempotent. The result is that
  /// times 2^log_scale(), which clears its denominators. Half the primes' product is added to each
  /// coefficient to make it positive, and in all that adds a multiple of the modulus.
  unsigned kept = 16;

  [[nodiscard]] Word points() const { return length.points(); }
  [[nodiscard]] Word limbs() const { return points() / 64 * bits; }
  [[nodiscard]] unsigned log_scale() const { return 4 - std::countr_zero(kept | 16); }
  /// Of what the first row holds to add that half.
  [[nodiscard]] unsigned log_bias() const { return length.log - 1 - log_scale(); }

  /// The shortest that holds `limbs` limbs, where the shorter operand has `shorter_limbs`.
  static std::optional<Shape> holding(Word limbs, Word shorter_limbs,
                                      plan::Processor processor = plan::Processor::gpu) {
    const unsigned bits = plan::widest_bits(shorter_limbs);
    const std::optional<plan::Length> length =
        plan::length_for(kernels::ceil_div(64 * limbs, bits), processor);
    return length ? std::optional(Shape{*length, bits}) : std::nullopt;
  }
  /// Of 2^log points.
  static Shape wrapping(unsigned log, Word shorter_limbs, unsigned kept = 16) {
    const Word growth = static_cast<Word>(std::popcount(kept)) << (4 - std::countr_zero(kept));
    return {{log, 16}, plan::widest_bits(std::min(shorter_limbs, Word{1} << log), growth), kept};
  }
};

/// An operand's transform, in a block of the pool: whole in the processor's memory, or as the
/// packed rows of two passes in RAM or in scratch. Unless it is pinned, the pool drops it when
/// memory is short, and it is computed again on its next use.
class Transformed {
 public:
  using Word = kernels::Word;

  /// What the products that share it have in common.
  struct Layout {
    kernels::Matrix matrix;
    unsigned sixteenths = 16;
    bool is_packed = false;
    /// Of the recursions that packed rows have been through.
    std::vector<unsigned> levels = {};
    /// Of rows that are kept as tiles.
    Word tile_columns = 0;
    unsigned tile_threads = 0;

    bool operator==(const Layout&) const = default;
  };

  /// Starts afresh with a block of so many words, unless it has that layout.
  void lay_out(storage::Pool& pool, const Layout& layout, Word words);
  void drop() { planes_ = {}; }

  [[nodiscard]] const storage::Slice& planes() const { return planes_; }
  [[nodiscard]] bool is_computed() const { return planes_.block && planes_.block->is_written; }
  [[nodiscard]] bool is_packed() const { return layout_.is_packed; }

  /// Makes it the second factor of `resident`, once its block is in the processor's memory.
  /// `operand` is read only if it is not computed yet.
  void attach(Resident& resident, const kernels::Limbs& operand = {}) const;

  /// Makes it the second factor of a plan of two passes, which is changed to store only the first.
  /// False if the plan does not suit, or if its tier has not ample room within `scratch_bytes`.
  bool attach(plan::Plan& plan, storage::Pool& pool, Word scratch_bytes);
  /// Around a product by such a plan, since one that fails may have spoilt it. The residue is that
  /// of this rank's columns of the operand, and `begin` gives it if the rows are computed.
  std::optional<Word> begin();
  void end(Word residue);

 private:
  storage::Slice planes_;
  Layout layout_;
  Word residue_ = 0;
};

}  // namespace teralimb::product
