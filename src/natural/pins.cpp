#include "src/natural/pins.hpp"

#include <algorithm>
#include <limits>

namespace teralimb::natural {
namespace {

Word* address_of(const storage::Heap::Piece& piece) {
  return reinterpret_cast<Word*>(piece.store->address() + piece.offset);
}

}  // namespace

std::optional<Slice> aliased(const Aliases& aliases, const Slice& x) {
  for (const auto& [sharded, copy] : aliases) {
    if (sharded.block == x.block && sharded.first <= x.first &&
        x.first + x.span() <= sharded.first + sharded.limbs)
      return Slice{copy.block, copy.first + (x.first - sharded.first), x.limbs, x.stride, x.items};
  }
  return std::nullopt;
}

Word Needs::limbs() const {
  Word total = 0;
  for (const std::vector<Slice>* slices : {&in, &out}) {
    for (const Slice& slice : *slices) total += slice.limbs * slice.items;
  }
  return total;
}

Word Needs::bytes() const {
  Word total = storage::round_up_to_pages(workspace_words * kLimbBytes);
  for (const std::vector<Slice>* slices : {&in, &out}) {
    for (const Slice& slice : *slices) {
      const auto first = std::find(in.begin(), in.end(), slice);
      if (first != in.end() && &*first != &slice) continue;
      total += storage::round_up_to_pages(slice.span() * kLimbBytes);
    }
  }
  return total;
}

Word Needs::missing_bytes(Tier tier) const {
  Needs missing = *this;
  for (std::vector<Slice>* slices : {&missing.in, &missing.out}) {
    std::erase_if(*slices, [&](const Slice& x) { return x.limbs == 0 || x.block->is_in(tier); });
    // A new block comes whole.
    for (Slice& x : *slices) x = x.block->is_placed() ? x : Slice{x.block, 0, x.block->limbs};
  }
  return missing.bytes();
}

bool Pins::pin(const Needs& needs) {
  if (needs.bytes() > pool_.limit_bytes(tier_)) return false;
  if (pool_.is_crowded(tier_, needs.bytes())) {
    for (const std::vector<Slice>* slices : {&needs.in, &needs.out}) {
      for (const Slice& slice : *slices) {
        if (slice.limbs != 0) pool_.touch(*slice.block);
      }
    }
    pool_.compact(tier_, needs.missing_bytes(tier_));
  }
  if (attempt(needs, false)) return true;
  // Its own blocks were in the way, or slabs that they kept.
  unpin();
  pool_.reclaim(tier_, std::numeric_limits<Word>::max());
  if (attempt(needs, true)) return true;
  unpin();
  return false;
}

bool Pins::attempt(const Needs& needs, bool tight) {
  const auto bring_all = [&](bool present_only) {
    for (const bool written : {false, true}) {
      for (const Slice& slice : written ? needs.out : needs.in) {
        if (slice.limbs == 0 || (present_only && !slice.block->is_in(tier_))) continue;
        if (!bring(slice, written, tight)) return false;
      }
    }
    return true;
  };
  // Those that are here are pinned first, or the others might push them out.
  if (!bring_all(true) || !bring_all(false)) return false;
  if (needs.workspace_words == 0) return true;
  const auto piece = pool_.take(tier_, needs.workspace_words * kLimbBytes, tight);
  if (!piece) return false;
  workspace_ = *piece;
  return true;
}

bool Pins::bring(const Slice& slice, bool written, bool tight) {
  storage::Block& block = *slice.block;
  if (const Pin* known = find(slice); known != nullptr) {
    pins_[known - pins_.data()].written |= written;
    return true;
  }
  pool_.touch(block);
  const bool is_most = 2 * slice.span() >= block.limbs;
  const bool is_new =
      !block.is_placed() && 4 * block.limbs * kLimbBytes <= pool_.limit_bytes(tier_);
  const bool moves =
      slice.span() == block.limbs || slice.items > 1 || (!tight && (is_most || is_new));
  if (!block.is_in(tier_) && moves) {
    const auto piece = pool_.take(tier_, block.limbs * kLimbBytes, tight);
    if (!piece) return false;
    pool_.move(block, *piece);
  }
  if (block.is_in(tier_)) {
    ++block.pins;
    pins_.push_back({&block, 0, block.limbs, {}, written});
    return true;
  }

  if (written) pool_.place_low(block, pool_.limit_bytes(Tier::ram) / 2);
  if (block.is_in(tier_)) return bring(slice, written, tight);
  const Word bytes = slice.limbs * kLimbBytes;
  const auto stage = pool_.take(tier_, bytes, tight);
  if (!stage) return false;
  pins_.push_back({&block, slice.first, slice.limbs, *stage, written});
  if (!written) {
    pool_.copy(block.view(slice.first, slice.limbs), {stage->store, stage->offset, bytes});
  }
  return true;
}

const Pins::Pin* Pins::find(const Slice& slice) const {
  const auto found = std::find_if(pins_.begin(), pins_.end(), [&](const Pin& pin) {
    return pin.block == slice.block.get() && pin.first <= slice.first &&
           slice.first + slice.span() <= pin.first + pin.limbs;
  });
  return found == pins_.end() ? nullptr : &*found;
}

Word* Pins::at(const Slice& slice) const {
  if (slice.limbs == 0) return nullptr;
  if (slice.is_sharded()) return at(aliased(aliases_, slice).value());
  const Pin& pin = *find(slice);
  return address_of(pin.stage.store != nullptr ? pin.stage : pin.block->piece) +
         (slice.first - pin.first);
}

Word* Pins::workspace() const {
  return workspace_.store != nullptr ? address_of(workspace_) : nullptr;
}

void Pins::commit() {
  for (const Pin& pin : pins_) {
    if (!pin.written) continue;
    if (pin.stage.store != nullptr) {
      pool_.place_low(*pin.block, pool_.limit_bytes(Tier::ram));
      pool_.copy({pin.stage.store, pin.stage.offset, pin.limbs * kLimbBytes},
                 pin.block->view(pin.first, pin.limbs));
    }
    pin.block->mark_dirty();
  }
}

void Pins::unpin() {
  for (const Pin& pin : pins_) {
    if (pin.stage.store != nullptr) {
      pool_.give_back(pin.stage);
    } else {
      --pin.block->pins;
    }
  }
  pins_.clear();
  if (workspace_.store != nullptr) pool_.give_back(std::exchange(workspace_, {}));
}

}  // namespace teralimb::natural
