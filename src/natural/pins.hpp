#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "kernels/common/limb_shapes.hpp"
#include "storage/pool.hpp"

namespace teralimb::natural {

using kernels::Word;
using storage::kLimbBytes;
using storage::Pool;
using storage::Slice;
using storage::Tier;

/// What one step reads and writes, and the working memory that it needs.
struct Needs {
  std::vector<Slice> in = {};
  std::vector<Slice> out = {};
  Word workspace_words = 0;

  /// Those that are read or written.
  [[nodiscard]] Word limbs() const;
  /// The least that they take together.
  [[nodiscard]] Word bytes() const;
  /// Of those, the ones that are not in a tier yet.
  [[nodiscard]] Word missing_bytes(Tier tier) const;
};

/// Sharded slices of one item, each with a whole copy.
using Aliases = std::vector<std::pair<Slice, Slice>>;
/// The same limbs in a copy, if one has them all.
std::optional<Slice> aliased(const Aliases& aliases, const Slice& x);

/// Holds a step's slices in RAM or on the GPU. A block that is elsewhere moves there if most of it
/// is needed; otherwise only the slice is staged.
class Pins {
 public:
  /// What is pinned stands for the sharded slices of `aliases` too.
  Pins(Pool& pool, Tier tier, Aliases aliases = {})
      : pool_(pool), tier_(tier), aliases_(std::move(aliases)) {}
  Pins(const Pins&) = delete;
  Pins& operator=(const Pins&) = delete;
  ~Pins() { unpin(); }

  /// False if they cannot fit, even alone.
  bool pin(const Needs& needs);
  /// Writes staged results to their blocks.
  void commit();

  // For slices within those that were pinned.
  [[nodiscard]] Word* at(const Slice& slice) const;
  [[nodiscard]] kernels::Limbs limbs(const Slice& slice) const {
    return {at(slice), slice.limbs, slice.stride, slice.items};
  }
  [[nodiscard]] kernels::Target target(const Slice& slice) const {
    return {at(slice), slice.limbs, slice.stride, slice.items};
  }
  [[nodiscard]] Word* workspace() const;

 private:
  struct Pin {
    storage::Block* block;
    Word first;
    Word limbs;
    /// Its store is null unless the limbs are staged.
    storage::Heap::Piece stage = {};
    bool written = false;
  };

  bool attempt(const Needs& needs, bool tight);
  bool bring(const Slice& slice, bool written, bool tight);
  [[nodiscard]] const Pin* find(const Slice& slice) const;
  void unpin();

  Pool& pool_;
  Tier tier_;
  Aliases aliases_;
  std::vector<Pin> pins_;
  storage::Heap::Piece workspace_;
};

}  // namespace teralimb::natural
