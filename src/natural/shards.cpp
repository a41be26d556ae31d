#include "src/natural/shards.hpp"

#include <algorithm>
#include <deque>

#include "src/plan/shares.hpp"
#include "storage/memory.hpp"

namespace teralimb::natural {
namespace {

using plan::Range;

/// Moves limbs between the ranks that hold them and the ranks that want them end to end, piece by
/// piece and between all pairs at once.
class Redistribution {
 public:
  Redistribution(const Context& context, const RunsByRank& runs_of, storage::Store& own,
                 bool gathers)
      : context_(context), ranks_(context.ranks()), own_(own), gathers_(gathers) {
    // A piece stays in a cache between being read and being sent.
    piece_limbs_ = std::clamp<Word>(
        context.pool().limit_bytes(Tier::ram) / kLimbBytes / (32 * ranks_.ranks()), 64, 1 << 16);
    context.finish_queued_work();
    for (Word rank = 0; rank < ranks_.ranks(); ++rank) add_legs(rank, runs_of(rank));
  }

  void run() {
    Word staged_limbs = 0;
    for (const Leg& leg : legs_) staged_limbs += stage_limbs(leg);
    Pins stage(context_.pool(), Tier::ram);
    if (!stage.pin({.workspace_words = staged_limbs}))
      throw Error(ErrorCode::memory, "there is no room for the ranks' messages; raise --memory");

    std::vector<job::Ranks::Message> sends;
    std::vector<job::Ranks::Message> receives;
    for (Word done = 0; done < longest_limbs_; done += piece_limbs_) {
      context_.tick();
      sends.clear();
      receives.clear();
      for_each_piece(done, stage.workspace(), [&](const Leg& leg, Range piece, auto bytes) {
        if (leg.peer != ranks_.rank()) {
          if (is_source(leg)) move_end(leg, piece, bytes);
          (is_source(leg) ? sends : receives).push_back({leg.peer, bytes});
        } else if (gathers_) {
          move_held(leg, piece, bytes);
          move_own(piece, bytes);
        } else {
          move_own(piece, bytes);
          move_held(leg, piece, bytes);
        }
      });
      if (done < longest_sent_limbs_) ranks_.transfer(sends, receives);
      for_each_piece(done, stage.workspace(), [&](const Leg& leg, Range piece, auto bytes) {
        if (leg.peer != ranks_.rank() && !is_source(leg)) move_end(leg, piece, bytes);
      });
    }
  }

 private:
  /// The limbs that pass between this rank and one other, or within it.
  struct Leg {
    Word peer = 0;
    Runs runs;
    /// Among those of `runs`.
    Range limbs;
    /// If this rank holds them: its store of them, and the limb of the block at which that starts.
    storage::Store* held = nullptr;
    Word held_first = 0;
  };

  void add_legs(Word wanter, const Runs& runs) {
    if (runs.limbs() == 0) return;
    const Slice& within = runs.within;
    if (!within.is_sharded()) {
      // Every rank holds it, and so has to get all that is written.
      for (Word holder = 0; holder < ranks_.ranks(); ++holder) {
        if (!gathers_ || holder == wanter)
          add_leg(wanter, holder, runs, {0, runs.limbs()}, within, within.first);
      }
      return;
    }
    const auto& [starts, own] = *within.block->shards;
    for (Word holder = std::ranges::upper_bound(starts, within.first) - starts.begin() - 1;
         starts[holder] < within.first + within.limbs; ++holder) {
      const Word first = runs.limbs_before(starts[holder]);
      add_leg(wanter, holder, runs, {first, runs.limbs_before(starts[holder + 1]) - first}, own,
              starts[holder]);
    }
  }

  void add_leg(Word wanter, Word holder, const Runs& runs, Range limbs, const Slice& held,
               Word held_first) {
    if (limbs.count == 0) return;
    longest_limbs_ = std::max(longest_limbs_, limbs.count);
    if (wanter != holder) longest_sent_limbs_ = std::max(longest_sent_limbs_, limbs.count);
    if (holder == ranks_.rank()) {
      if (!gathers_ || !held.block->is_placed()) context_.prepare_to_write(held);
      legs_.push_back({wanter, runs, limbs, &pinned_.emplace_back(held), held_first});
    } else if (wanter == ranks_.rank()) {
      legs_.push_back({holder, runs, limbs});
    }
  }

  [[nodiscard]] bool is_source(const Leg& leg) const { return (leg.held != nullptr) == gathers_; }

  /// Where its limbs lie end to end in RAM, if they do.
  [[nodiscard]] std::byte* address_of(const Leg& leg) const {
    if ((leg.held == nullptr || leg.peer == ranks_.rank()) && own_.tier() == Tier::ram)
      return own_.address() + leg.limbs.first * kLimbBytes;
    const bool is_whole = leg.runs.run_limbs == leg.runs.stride;
    if (leg.held == nullptr || !is_whole || leg.held->tier() != Tier::ram) return nullptr;
    return leg.held->address() +
           (leg.runs.within.first + leg.limbs.first - leg.held_first) * kLimbBytes;
  }

  [[nodiscard]] Word stage_limbs(const Leg& leg) const {
    return address_of(leg) != nullptr ? 0 : std::min(leg.limbs.count, piece_limbs_);
  }

  /// Calls `visit(leg, piece, bytes)` with the room for each leg's next piece.
  template <class Visit>
  void for_each_piece(Word done, Word* stage, const Visit& visit) const {
    for (const Leg& leg : legs_) {
      const Range piece = leg.limbs.part(done, piece_limbs_);
      std::byte* const direct = address_of(leg);
      if (piece.count != 0) {
        visit(leg, piece,
              std::span(direct != nullptr ? direct + done * kLimbBytes
                                          : reinterpret_cast<std::byte*>(stage),
                        piece.count * kLimbBytes));
      }
      stage += stage_limbs(leg);
    }
  }

  static void move(storage::Store& store, Word limb, std::span<std::byte> bytes, bool reads) {
    const Word offset = limb * kLimbBytes;
    if (store.tier() == Tier::ram && store.address() + offset == bytes.data()) return;
    reads ? store.read(offset, bytes) : store.write(offset, bytes);
  }

  /// This rank's end of a leg to another.
  void move_end(const Leg& leg, Range piece, std::span<std::byte> bytes) const {
    leg.held != nullptr ? move_held(leg, piece, bytes) : move_own(piece, bytes);
  }

  void move_own(Range piece, std::span<std::byte> bytes) const {
    move(own_, piece.first, bytes, !gathers_);
  }

  void move_held(const Leg& leg, Range piece, std::span<std::byte> bytes) const {
    const Runs& runs = leg.runs;
    for (Word at = piece.first, count = 0; at < piece.end(); at += count) {
      count = piece.end() - at;
      if (runs.run_limbs != runs.stride)
        count = std::min(count, runs.run_limbs - at % runs.run_limbs);
      const Word limb = runs.within.first + at / runs.run_limbs * runs.stride + at % runs.run_limbs;
      move(*leg.held, limb - leg.held_first,
           bytes.subspan((at - piece.first) * kLimbBytes, count * kLimbBytes), gathers_);
    }
  }

  const Context& context_;
  job::Ranks& ranks_;
  storage::Store& own_;
  bool gathers_;
  Word piece_limbs_;
  std::vector<Leg> legs_;
  std::deque<storage::Pinned> pinned_;
  /// Of any two ranks' legs.
  Word longest_limbs_ = 0;
  Word longest_sent_limbs_ = 0;
};

std::unique_ptr<storage::Store> no_limbs() { return storage::borrow(Tier::ram, nullptr, 0); }

RunsByRank to_all(const Runs& runs) {
  return [runs](Word) { return runs; };
}

Slice span_of(const Slice& x) { return {x.block, x.first, x.span()}; }

/// Calls `visit(i, runs)` for each place at which any of the ranks' values has limbs.
template <class Visit>
void for_each_place(const std::vector<job::Value>& values, const Visit& visit) {
  const auto has = [&](Word i) {
    return std::ranges::any_of(values, [&](const job::Value& x) { return i < x.limbs.size(); });
  };
  for (Word i = 0; has(i); ++i) {
    visit(i, [&](Word rank) {
      return rank < values.size() && i < values[rank].limbs.size() ? values[rank].limbs[i].slice
                                                                   : Slice{};
    });
  }
}

}  // namespace

void gather(const Context& context, const RunsByRank& runs, storage::Store& own) {
  Redistribution(context, runs, own, true).run();
}

void scatter(const Context& context, const RunsByRank& runs, const storage::Store& own) {
  Redistribution(context, runs, const_cast<storage::Store&>(own), false).run();
}

Slice gather(const Context& context, const RunsByRank& runs) {
  const Word limbs = runs(context.ranks().rank()).limbs();
  if (limbs == 0) {
    gather(context, runs, *no_limbs());
    return {};
  }
  Slice own = context.pool().make_block(limbs);
  context.prepare_to_write(own);
  storage::Pinned store(own);
  gather(context, runs, store);
  return own;
}

void scatter(const Context& context, const RunsByRank& runs, const Slice& own) {
  own.limbs == 0 ? scatter(context, runs, *no_limbs())
                 : scatter(context, runs, storage::Pinned(own));
}

void ShardedStore::read(Word offset, std::span<std::byte> to) const {
  check_range(offset, to.size());
  const Word first = offset / kLimbBytes;
  const Runs part = slice_.part(first, kernels::ceil_div(offset + to.size(), kLimbBytes) - first);
  const bool is_aligned = part.limbs() * kLimbBytes == to.size();
  std::vector<std::byte> whole(is_aligned ? 0 : part.limbs() * kLimbBytes);
  gather(context_, to_all(part),
         *storage::borrow(Tier::ram, is_aligned ? to.data() : whole.data(),
                          part.limbs() * kLimbBytes));
  if (!is_aligned)
    std::ranges::copy(std::span(whole).subspan(offset % kLimbBytes, to.size()), to.begin());
}

void ShardedStore::write(Word offset, std::span<const std::byte> from) {
  check_range(offset, from.size());
  const auto [starts, own] = shards_of(context_, slice_);
  const Word own_offset = starts[context_.ranks().rank()] * kLimbBytes;
  const Word first = std::max(offset, own_offset);
  const Word end = std::min(offset + from.size(), own_offset + own.limbs * kLimbBytes);
  if (first >= end) return;
  context_.prepare_to_write(own);
  storage::Pinned(own).write(first - own_offset, from.subspan(first - offset, end - first));
}

Slice Replicas::add(const Slice& x, bool is_read) {
  if (!x.is_sharded()) return x;
  if (const std::optional<Slice> known = aliased(aliases_, x)) return *known;
  const Slice whole = span_of(x);
  aliases_.emplace_back(
      whole, is_read ? gather(context_, to_all(whole)) : context_.pool().make_block(whole.limbs));
  return *aliased(aliases_, x);
}

Slice Replicas::written(const Slice& x) {
  if (x.is_sharded()) written_.push_back(span_of(x));
  // What lies between the items of a batch goes back with them.
  return add(x, x.span() != x.limbs * x.items);
}

void Replicas::commit() const {
  for (const Slice& x : written_) {
    const auto [starts, own] = shards_of(context_, x);
    if (own.limbs == 0) continue;
    const Slice from = aliased(aliases_, x)->part(starts[context_.ranks().rank()], own.limbs);
    context_.prepare_to_write(own);
    context_.pool().copy(from.block->view(from.first, from.limbs),
                         own.block->view(own.first, own.limbs));
  }
}

OwnTask::OwnTask(const Context& context, Word tasks)
    : state_(context.state()),
      alone_(state_),
      weight_before_(std::exchange(state_.work_weight, static_cast<double>(tasks))) {}

std::vector<job::Value> in_parallel(Context& context, std::vector<job::Value> inputs,
                                    const Task& task) {
  if (!context.has_ranks()) return {task(0, std::move(inputs.at(0)))};
  context.job().save_together_if_due();
  const Word rank = context.ranks().rank();
  job::Value own = rank < inputs.size() ? inputs[rank] : job::Value{};
  for_each_place(inputs, [&](Word i, const RunsByRank& runs) {
    Slice whole = gather(context, runs);
    if (i < own.limbs.size()) own.limbs[i].slice = std::move(whole);
  });
  if (rank < inputs.size()) {
    const OwnTask alone(context, inputs.size());
    own = task(rank, std::move(own));
  }

  const std::vector<std::vector<Word>> outlines = context.ranks().gather_lists(outline_of(own));
  std::vector<job::Value> results(inputs.size());
  for (Word i = 0; i < inputs.size(); ++i) {
    results[i] = job::from_outline(outlines[i]);
    for (job::Limbs& limbs : results[i].limbs) limbs.slice = context.allocate(limbs.slice.limbs);
  }
  for_each_place(results, [&](Word i, const RunsByRank& runs) {
    scatter(context, runs, i < own.limbs.size() ? std::exchange(own.limbs[i].slice, {}) : Slice{});
  });
  return results;
}

}  // namespace teralimb::natural
