#include "src/integer/seating.hpp"

#include <algorithm>
#include <limits>

namespace teralimb::integer {
namespace {

Word* address_of(const Heap::Piece& piece) {
  return reinterpret_cast<Word*>(piece.store->address() + piece.offset);
}

}  // namespace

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

bool Seating::seat(const Needs& needs) {
  if (needs.bytes() > vault_.limit_bytes(tier_)) return false;
  if (attempt(needs, false)) return true;
  // Its own blocks were in the way, or slabs that they kept.
  leave();
  vault_.vacate(tier_, std::numeric_limits<Word>::max());
  if (attempt(needs, true)) return true;
  leave();
  return false;
}

bool Seating::attempt(const Needs& needs, bool tight) {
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
  const auto piece = vault_.take(tier_, needs.workspace_words * kLimbBytes, tight);
  if (!piece) return false;
  workspace_piece_ = *piece;
  workspace_ = address_of(*piece);
  return true;
}

bool Seating::bring(const Slice& slice, bool written, bool tight) {
  Block& block = *slice.block;
  if (const Seat* known = find(slice); known != nullptr) {
    seats_[known - seats_.data()].written |= written;
    return true;
  }
  vault_.touch(block);
  const bool is_most = 2 * slice.span() >= block.limbs;
  const bool is_new =
      !block.is_placed() && 4 * block.limbs * kLimbBytes <= vault_.limit_bytes(tier_);
  const bool moves =
      slice.span() == block.limbs || slice.items > 1 || (!tight && (is_most || is_new));
  if (!block.is_in(tier_) && moves) {
    const auto piece = vault_.take(tier_, block.limbs * kLimbBytes, tight);
    if (!piece) return false;
    vault_.move(block, *piece);
  }
  if (block.is_in(tier_)) {
    ++block.pins;
    seats_.push_back({&block, 0, block.limbs, {}, written});
    return true;
  }

  if (written) vault_.place_low(block, vault_.limit_bytes(Tier::ram) / 2);
  if (block.is_in(tier_)) return bring(slice, written, tight);
  const Word bytes = slice.limbs * kLimbBytes;
  const auto stage = vault_.take(tier_, bytes, tight);
  if (!stage) return false;
  seats_.push_back({&block, slice.first, slice.limbs, *stage, written});
  if (!written) {
    vault_.copy(block.view(slice.first, slice.limbs), {stage->store, stage->offset, bytes});
  }
  return true;
}

const Seating::Seat* Seating::find(const Slice& slice) const {
  const auto found = std::find_if(seats_.begin(), seats_.end(), [&](const Seat& seat) {
    return seat.block == slice.block.get() && seat.first <= slice.first &&
           slice.first + slice.span() <= seat.first + seat.limbs;
  });
  return found == seats_.end() ? nullptr : &*found;
}

Word* Seating::at(const Slice& slice) const {
  if (slice.limbs == 0) return nullptr;
  const Seat& seat = *find(slice);
  return address_of(seat.stage.store != nullptr ? seat.stage : seat.block->piece) +
         (slice.first - seat.first);
}

void Seating::commit() {
  for (const Seat& seat : seats_) {
    if (!seat.written) continue;
    if (seat.stage.store != nullptr) {
      vault_.place_low(*seat.block, vault_.limit_bytes(Tier::ram));
      vault_.copy({seat.stage.store, seat.stage.offset, seat.limbs * kLimbBytes},
                  seat.block->view(seat.first, seat.limbs));
    }
    Vault::soil(*seat.block);
  }
}

void Seating::leave() {
  for (const Seat& seat : seats_) {
    if (seat.stage.store != nullptr) {
      vault_.give_back(seat.stage);
    } else {
      --seat.block->pins;
    }
  }
  seats_.clear();
  if (workspace_ != nullptr) vault_.give_back(workspace_piece_);
  workspace_ = nullptr;
}

}  // namespace teralimb::integer
