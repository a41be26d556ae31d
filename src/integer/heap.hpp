#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>

#include "kernels/common/primes.hpp"
#include "storage/store.hpp"

namespace teralimb::integer {

using kernels::Word;

/// Carves whole pages out of slabs in one tier. Taking a slab from the system costs far more than
/// most operations do, so empty ones stay until `trim`.
class Heap {
 public:
  struct Supply {
    std::function<std::unique_ptr<storage::Store>(Word bytes)> make;
    /// The largest slab that could be made now.
    std::function<Word()> room_bytes;
    /// The largest slab that pieces of all sizes share. A small piece that outlives its neighbours
    /// keeps no more than that from going back.
    std::function<Word(Word held_bytes)> shared_bytes;
  };

  struct Piece {
    storage::Store* store = nullptr;
    Word offset = 0;
    Word bytes = 0;
  };

  explicit Heap(Supply supply) : supply_(std::move(supply)) {}

  /// With `exact`, a new slab is no larger than the piece.
  std::optional<Piece> take(Word bytes, bool exact = false);
  void give_back(const Piece& piece);

  /// Swaps the empty slabs for one of `bytes` that all pieces may share, if there is room.
  void reserve(Word bytes);
  /// Returns whether any slab was empty.
  bool trim();

  [[nodiscard]] Word held_bytes() const { return held_bytes_; }
  [[nodiscard]] Word used_bytes() const { return used_bytes_; }

 private:
  struct Slab {
    std::unique_ptr<storage::Store> store;
    bool open = false;
    /// The bytes free at each offset. No two ranges touch.
    std::map<Word, Word> free;
  };

  std::optional<Piece> best_fit(Word bytes, bool exact);
  bool grow(Word least_bytes, Word wanted_bytes, bool open);

  Supply supply_;
  std::list<Slab> slabs_;
  Word held_bytes_ = 0;
  Word used_bytes_ = 0;
};

}  // namespace teralimb::integer
