#include "src/job/values.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "kernels/common/check_prime.hpp"
#include "kernels/common/decimal.hpp"
#include "kernels/cpu/limb_residue.hpp"
#include "src/job/job.hpp"
#include "storage/checksums.hpp"

// A record's part has the count of values, then for each its kind, its name's numbers, its words,
// and for each of its limbs the index of their data, whether they have a residue, that, and
// whether they are decimal. A part without values has no words.

namespace teralimb::job {
namespace {

using kernels::kCheckPrime;
using storage::kLimbBytes;

constexpr Word kWordsPerLimbs = 4;
/// The index of no data, for a number without limbs.
constexpr Word kEmpty = ~Word{0};

Word residue_in(const storage::Store& copy, bool is_decimal, const Tick& tick) {
  std::vector<Word> piece;
  Word residue = 0;
  for (Word from = 0; from < copy.bytes() / kLimbBytes; from += piece.size()) {
    piece.resize(std::min(kPieceBytes, copy.bytes() - from * kLimbBytes) / kLimbBytes);
    copy.read(from * kLimbBytes, std::as_writable_bytes(std::span(piece)));
    if (is_decimal) {
      for (const Word word : piece)
        residue = kernels::check_multiply_add(residue, kernels::kWordBase % kCheckPrime, word);
    } else {
      residue = kernels::check_multiply_add(kernels::cpu::limb_residue(piece.data(), piece.size()),
                                            kernels::limb_weight(from), residue);
    }
    if (tick) tick();
  }
  return residue % kCheckPrime;
}

}  // namespace

Word residue_of(const Limbs& limbs, const Tick& tick) {
  return residue_in(storage::Pinned(limbs.slice), limbs.is_decimal, tick);
}

Word joined_residue(std::span<const Word> parts, bool is_decimal, Word modulus) {
  const Word base = is_decimal ? kernels::kWordBase % modulus : kernels::pow_mod(2, 64, modulus);
  Word residue = 0;
  for (std::size_t done = 0; done < parts.size(); done += 2) {
    const Word* const part = &parts[is_decimal ? done : parts.size() - 2 - done];
    residue =
        (kernels::mul_mod(residue, kernels::pow_mod(base, part[1], modulus), modulus) + part[0]) %
        modulus;
  }
  return residue;
}

Word joined_residue(Ranks& ranks, Word own_residue, Word own_limbs, bool is_decimal, Word modulus) {
  return joined_residue(ranks.gather(std::array{own_residue, own_limbs}), is_decimal, modulus);
}

void throw_changed_number() {
  throw RepeatedFault(Error(ErrorCode::wrong_result,
                            "a number has changed since it was checked, which points to faulty "
                            "RAM, disk or GPU; run it again to go on from the last checkpoint, "
                            "and report it if it recurs"));
}

std::vector<Word> outline_of(const Value& value) {
  std::vector<Word> words;
  append_list(words, value.words);
  for (const Limbs& limbs : value.limbs) {
    append(words, {limbs.slice.limbs, Word{limbs.residue.has_value()}, limbs.residue.value_or(0),
                   Word{limbs.is_decimal}});
  }
  return words;
}

Value from_outline(std::span<const Word> words) {
  Reader in(words, "a value of several ranks");
  Value value{in.list()};
  while (!in.is_at_end()) {
    const std::span<const Word> each = in.take(kWordsPerLimbs);
    value.limbs.push_back({{nullptr, 0, each[0]},
                           each[1] != 0 ? std::optional(each[2]) : std::nullopt,
                           each[3] != 0});
  }
  return value;
}

void Values::load(const Part& part) {
  if (part.empty()) return;
  Reader in(part.words, "the checkpoint in " + journal_.path().string());
  std::map<Word, std::shared_ptr<Held>> by_index;
  for (Word count = in.word(); count != 0; --count) {
    Name name{in.text(), in.list()};
    Entry entry{.words = in.list(), .is_saved = true, .is_restored = true};
    for (Word numbers = in.word(); numbers != 0; --numbers) {
      const std::span<const Word> words = in.take(kWordsPerLimbs);
      std::shared_ptr<Held>& held = by_index[words[0]];
      if (!held) {
        held = std::make_shared<Held>();
        held->limbs = {{}, words[1] != 0 ? std::optional(words[2]) : std::nullopt, words[3] != 0};
        held->is_committed = true;
        if (words[0] != kEmpty) held->data = part.data.at(words[0]);
        held->limbs.slice.limbs = held->data ? held->data->bytes / kLimbBytes : 0;
      }
      entry.held.push_back(held);
    }
    entries_[std::move(name)] = std::move(entry);
  }
}

std::optional<Value> Values::find(const Name& name, storage::Pool& pool) {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return std::nullopt;
  Entry& entry = found->second;
  entry.last_use = ++uses_;
  restorations_ += entry.is_restored ? 1 : 0;
  Value value{entry.words};
  for (const std::shared_ptr<Held>& held : entry.held) {
    storage::Slice& slice = value.limbs.emplace_back(held->limbs).slice;
    slice.block = held->block.lock();
    if (slice.block || slice.limbs == 0) continue;
    slice = pool.make_block(slice.limbs);
    slice.block->file = journal_.open(*held->data);
    held->block = slice.block;
    held->limbs.slice.first = 0;
  }
  return value;
}

std::vector<Name> Values::names(const std::string& kind) const {
  std::vector<Name> all;
  for (auto at = entries_.lower_bound({kind});
       at != entries_.end() && (kind.empty() || at->first.kind == kind); ++at)
    all.push_back(at->first);
  return all;
}

std::shared_ptr<Values::Held> Values::hold(const Limbs& limbs) const {
  const storage::Slice& slice = limbs.slice;
  if (slice.limbs == 0) return std::make_shared<Held>(Held{.limbs = {}, .is_committed = true});
  for (const auto& entry : entries_) {
    for (const std::shared_ptr<Held>& held : entry.second.held) {
      const Limbs& known = held->limbs;
      if (known.slice.first == slice.first && known.slice.limbs == slice.limbs &&
          (!limbs.residue || known.residue == limbs.residue) &&
          known.is_decimal == limbs.is_decimal && held->block.lock() == slice.block) {
        return held;
      }
    }
  }
  return std::make_shared<Held>(Held{limbs, slice.block});
}

void Values::keep(const Name& name, const Value& value) {
  Entry entry{.words = value.words, .last_use = ++uses_};
  for (const Limbs& limbs : value.limbs) entry.held.push_back(hold(limbs));
  entries_[name] = std::move(entry);
}

void Values::drop_since(Mark mark, const Name& except) {
  std::erase_if(entries_, [&](const auto& entry) {
    return entry.second.last_use > mark && entry.first != except;
  });
}

Word Values::fingerprint() const {
  std::vector<Word> words;
  for (const auto& [name, entry] : entries_) {
    append_text(words, name.kind);
    append_list(words, name.numbers);
    words.push_back(entry.words.empty() ? 0 : entry.words.front());
  }
  return words.empty() ? 0 : storage::checksum(std::as_bytes(std::span(words))) | 1;
}

void Values::for_each_unsaved(
    const std::function<void(std::span<const Word>, std::size_t, Limbs&)>& visit) {
  for (auto& [name, entry] : entries_) {
    for (std::size_t i = 0; !entry.is_saved && i < entry.held.size(); ++i) {
      Held& held = *entry.held[i];
      if (held.is_committed && held.data && !held.limbs.residue)
        held.limbs.residue = residue_in(*journal_.open(*held.data), held.limbs.is_decimal, {});
      visit(entry.words, i, held.limbs);
    }
  }
}

bool Values::has_news() const {
  return std::ranges::any_of(entries_, [](const auto& entry) { return !entry.second.is_saved; });
}

std::vector<Values::Held*> Values::all_held() const {
  std::vector<Held*> all;
  std::set<const Held*> seen;
  for (const auto& entry : entries_) {
    for (const std::shared_ptr<Held>& held : entry.second.held) {
      if (held->limbs.slice.limbs != 0 && seen.insert(held.get()).second) all.push_back(held.get());
    }
  }
  return all;
}

Word Values::unsaved_bytes() const {
  Word bytes = 0;
  for (const Held* held : all_held()) {
    if (!held->is_committed)
      bytes += storage::scratch_bytes_for(held->limbs.slice.limbs * kLimbBytes);
  }
  return bytes;
}

Word Values::record_bytes() const {
  constexpr Word kWordsPerEntry = 6;
  constexpr Word kWordsPerData = 8;
  Word bytes = 0;
  for (const auto& [name, entry] : entries_) {
    bytes +=
        name.kind.size() + kLimbBytes * (kWordsPerEntry + name.numbers.size() + entry.words.size() +
                                         (kWordsPerLimbs + kWordsPerData) * entry.held.size());
  }
  return bytes;
}

Part Values::save(const Tick& tick) {
  if (entries_.empty()) return {};
  Part part{{entries_.size()}, {}};
  std::map<const Held*, Word> indices;
  for (Held* held : all_held()) {
    if (!held->is_committed) {
      const Limbs& limbs = held->limbs;
      held->data =
          journal_.save(storage::Pinned(limbs.slice), limbs.slice.limbs * kLimbBytes, tick);
      if (limbs.residue &&
          residue_in(*journal_.open(*held->data), limbs.is_decimal, tick) != limbs.residue) {
        throw_changed_number();
      }
    }
    indices[held] = part.data.size();
    part.data.push_back(*held->data);
  }
  for (const auto& [name, entry] : entries_) {
    append_text(part.words, name.kind);
    append_list(part.words, name.numbers);
    append_list(part.words, entry.words);
    part.words.push_back(entry.held.size());
    for (const std::shared_ptr<Held>& held : entry.held) {
      const Limbs& limbs = held->limbs;
      append(part.words,
             {limbs.slice.limbs == 0 ? kEmpty : indices.at(held.get()),
              Word{limbs.residue.has_value()}, limbs.residue.value_or(0), Word{limbs.is_decimal}});
    }
  }
  return part;
}

void Values::settle() {
  for (auto& entry : entries_) entry.second.is_saved = true;
  for (Held* held : all_held()) {
    held->is_committed = true;
    held->limbs.slice.block.reset();
  }
}

}  // namespace teralimb::job
