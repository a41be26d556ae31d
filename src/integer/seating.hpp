#pragma once

#include <span>
#include <vector>

#include "kernels/common/limb_shapes.hpp"
#include "src/integer/vault.hpp"

namespace teralimb::integer {

/// What one step reads and writes, and the working memory that it needs.
struct Needs {
  std::vector<Slice> in = {};
  std::vector<Slice> out = {};
  Word workspace_words = 0;

  /// The least that they take together.
  [[nodiscard]] Word bytes() const;
};

/// Holds a step's slices in RAM or on the GPU. A block that is elsewhere moves there if most of it
/// is needed; otherwise only the slice is staged.
class Seating {
 public:
  Seating(Vault& vault, Tier tier) : vault_(vault), tier_(tier) {}
  Seating(const Seating&) = delete;
  Seating& operator=(const Seating&) = delete;
  ~Seating() { leave(); }

  /// False if they cannot fit, even alone.
  bool seat(const Needs& needs);
  /// Writes staged results to their blocks.
  void commit();

  // For slices within those that were seated.
  [[nodiscard]] Word* at(const Slice& slice) const;
  [[nodiscard]] kernels::Limbs limbs(const Slice& slice) const {
    return {at(slice), slice.limbs, slice.stride, slice.items};
  }
  [[nodiscard]] kernels::Target target(const Slice& slice) const {
    return {at(slice), slice.limbs, slice.stride, slice.items};
  }
  [[nodiscard]] Word* workspace() const { return workspace_; }

 private:
  struct Seat {
    Block* block;
    Word first;
    Word limbs;
    /// Its store is null unless the limbs are staged.
    Heap::Piece stage = {};
    bool written = false;
  };

  bool attempt(const Needs& needs, bool tight);
  bool bring(const Slice& slice, bool written, bool tight);
  [[nodiscard]] const Seat* find(const Slice& slice) const;
  void leave();

  Vault& vault_;
  Tier tier_;
  std::vector<Seat> seats_;
  Heap::Piece workspace_piece_;
  Word* workspace_ = nullptr;
};

}  // namespace teralimb::integer
