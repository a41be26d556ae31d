#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <memory>

#include "src/integer/heap.hpp"

namespace teralimb::integer {

inline constexpr Word kLimbBytes = sizeof(Word);

class Vault;

/// The residue that a part of a block had when it was checked. It has no limbs until then.
struct Seal {
  Word first = 0;
  Word limbs = 0;
  Word residue = 0;
  bool is_decimal = false;
};

/// Limbs that the `Vault` moves as one. It has no place until it is first written.
struct Block {
  const Vault* vault = nullptr;
  /// In the order of their making. 0 is a block that is dropped rather than moved.
  Word id = 0;
  Word limbs = 0;
  /// The steps that have written to it, since it was last dropped.
  Word writes = 0;
  Seal seal;
  Heap::Piece piece;
  /// A file that holds the same limbs, and is zero past its end. It is never written.
  std::shared_ptr<storage::Store> file;
  unsigned pins = 0;
  /// Its entry among the blocks of its piece's tier.
  std::list<Block*>::iterator recent;

  [[nodiscard]] bool is_placed() const { return piece.store != nullptr || file; }
  [[nodiscard]] bool is_in(storage::Tier tier) const {
    return piece.store != nullptr && piece.store->tier() == tier;
  }
  [[nodiscard]] storage::View view(Word first, Word count) const {
    return {piece.store != nullptr ? piece.store : file.get(), piece.offset + first * kLimbBytes,
            count * kLimbBytes};
  }
};

/// `items` natural numbers in a block, `stride` limbs apart. High limbs may be zero. In a batch,
/// a slice of one item stands for every item.
struct Slice {
  std::shared_ptr<Block> block;
  Word first = 0;
  Word limbs = 0;
  Word stride = 0;
  Word items = 1;

  bool operator==(const Slice&) const = default;

  /// Of each item, as many of `count` limbs from `from` as it has.
  [[nodiscard]] Slice part(Word from, Word count) const {
    from = std::min(from, limbs);
    return {block, first + from, std::min(count, limbs - from), stride, items};
  }
  [[nodiscard]] Slice low(Word count) const { return part(0, count); }
  [[nodiscard]] Slice above(Word from) const { return part(from, limbs); }
  [[nodiscard]] Slice top(Word count) const { return above(limbs - std::min(count, limbs)); }

  /// `count` items from item `from`, taking every `step`th.
  [[nodiscard]] Slice pick(Word from, Word count, Word step = 1) const {
    return {block, first + from * stride, limbs, count == 1 ? 0 : stride * step, count};
  }
  [[nodiscard]] Slice item(Word index) const { return pick(index, 1); }
  [[nodiscard]] Slice evens() const { return pick(0, items / 2, 2); }
  [[nodiscard]] Slice odds() const { return pick(1, items / 2, 2); }

  /// From its first limb to its last.
  [[nodiscard]] Word span() const { return limbs == 0 ? 0 : (items - 1) * stride + limbs; }
};

/// The bits of a slice from `first_bit` up, to be added or subtracted.
struct Term {
  Slice in;
  std::int64_t first_bit = 0;
  bool negative = false;

  Term(Slice slice) : in(std::move(slice)) {}  // NOLINT(google-explicit-constructor)

  friend Term operator-(Term term) {
    term.negative = !term.negative;
    return term;
  }
  friend Term operator>>(Term term, Word bits) {
    term.first_bit += static_cast<std::int64_t>(bits);
    return term;
  }
  friend Term operator<<(Term term, Word bits) {
    term.first_bit -= static_cast<std::int64_t>(bits);
    return term;
  }

  /// The same term from limb `from` on, less the limbs that cannot reach the next `count`.
  [[nodiscard]] Term window(Word from, Word count) const {
    Term part = *this >> 64 * from;
    const std::int64_t end_bit = part.first_bit + static_cast<std::int64_t>(64 * count);
    const auto low = static_cast<Word>(std::max<std::int64_t>(part.first_bit, 0)) / 64;
    const auto high = kernels::ceil_div(std::max<std::int64_t>(end_bit, 0), 64);
    part.in = in.part(low, high - low);
    return part << 64 * low;
  }
};

}  // namespace teralimb::integer
