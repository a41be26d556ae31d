#include "src/job/checkpoints.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>
#include <map>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#include "storage/shards.hpp"

// A rank keeps a value with its shards in place of the limbs. The words are a stamp, which is the
// same on every rank, and then the value's outline.

namespace teralimb::job {
namespace {

namespace fs = std::filesystem;
using storage::Slice;

constexpr const char* kValueName = "a value in the checkpoint";

std::vector<Word> describe_shards(const Value& value, Word stamp) {
  std::vector<Word> words = outline_of(value);
  words.insert(words.begin(), stamp);
  return words;
}

Value described_by(std::span<const Word> words) { return from_outline(words.subspan(1)); }

/// Slices end to end.
class Concatenation final : public storage::Store {
 public:
  explicit Concatenation(const std::vector<Slice>& slices) : Store(storage::Tier::file, 0) {
    for (const Slice& slice : slices) {
      if (slice.limbs == 0) continue;
      blocks_.push_back(slice.block);
      bytes_ += parts_.emplace_back(slice).bytes();
    }
  }

  void read(Word offset, std::span<std::byte> to) const override {
    check_range(offset, to.size());
    storage::for_each_part(offset, to, [&](Word at, std::span<std::byte> rest) {
      auto part = parts_.begin();
      for (; at >= part->bytes(); ++part) at -= part->bytes();
      const Word count = std::min(rest.size(), part->bytes() - at);
      part->read(at, rest.first(count));
      return count;
    });
  }

 private:
  std::vector<std::shared_ptr<storage::Block>> blocks_;
  std::deque<storage::Pinned> parts_;
};

Slice concatenated(storage::Pool& pool, const std::vector<Slice>& slices) {
  auto file = std::make_shared<Concatenation>(slices);
  Slice whole = pool.make_block(file->bytes() / storage::kLimbBytes);
  whole.block->file = std::move(file);
  return whole;
}

std::optional<Record> newest_in(const fs::path& folder) {
  storage::Traffic uncounted;
  std::vector<Record> records = Folder(folder, uncounted).read_records().first;
  return records.empty() ? std::nullopt : std::optional(std::move(records.front()));
}

void remove_if_empty(const fs::path& folder) {
  std::error_code holds_files;
  fs::remove(folder, holds_files);
}

}  // namespace

Checkpoints::Checkpoints(Resources& resources, fs::path folder, Identity identity,
                         std::optional<double> seconds, const Tick& tick)
    : resources_(resources),
      ranks_(resources.ranks != nullptr ? *resources.ranks : alone_),
      folder_(std::move(folder)),
      identity_(std::move(identity)),
      seconds_(seconds) {
  if (!(seconds.value_or(0) >= 0))
    throw Error(ErrorCode::invalid_argument, "the checkpoint interval must be 0 seconds or more");
  journal_ = open(folder_of(ranks_.rank(), {ranks_.ranks()}), identity_, tick);
  if (is_shared()) {
    stamp_ = Word{std::random_device()()} << 32;
    ranks_.broadcast(stamp_, 0);
  }
  resumed_ = is_shared() ? align({&journal_, 1}, tick) : journal_->resumed();

  std::vector<Layout> layouts = ranks_.is_first() ? find_other_layouts() : std::vector<Layout>();
  layouts.resize(ranks_.most(layouts.size()));
  ranks_.broadcast_bytes(std::as_writable_bytes(std::span(layouts)), 0);
  for (const Layout& layout : layouts) adopt(layout, tick);
}

Checkpoints::~Checkpoints() {
  const fs::path own = journal_->path();
  journal_.reset();
  if (ranks_.ranks() > 1) remove_if_empty(own);
}

std::unique_ptr<Journal> Checkpoints::open(const fs::path& folder, const Identity& identity,
                                           const Tick& tick) const {
  return std::make_unique<Journal>(
      folder, identity, Pace(seconds_, resources_.disk.write_rate), resources_.pool.traffic(),
      [&options = resources_.options](std::string_view message) { warn(options, message); }, tick);
}

fs::path Checkpoints::folder_of(Word rank, const Layout& layout) const {
  if (layout.is_of_leader) return folder_ / "rank-0";
  if (layout.ranks == 1) return folder_;
  return folder_ / ("rank-" + std::to_string(rank) + "-of-" + std::to_string(layout.ranks));
}

std::vector<Checkpoints::Layout> Checkpoints::find_other_layouts() const {
  // By their number of ranks: how many folders have a record.
  std::map<Word, Word> found;
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, no_folder)) {
    const std::string name = entry.path().filename();
    const std::size_t of = name.find("-of-");
    if (!name.starts_with("rank-") || of == std::string::npos) continue;
    const Word ranks = std::strtoull(&name[of + 4], nullptr, 10);
    if (ranks > 1 && ranks != ranks_.ranks()) found[ranks] += newest_in(entry.path()) ? 1 : 0;
  }
  std::vector<Layout> layouts;
  for (const auto& [ranks, parts] : found)
    layouts.insert(parts == ranks ? layouts.begin() : layouts.end(), {ranks});
  if (ranks_.ranks() == 1) return layouts;
  const std::optional<Record> plain = newest_in(folder_);
  if (newest_in(folder_of(0, {1, true}))) {
    layouts.push_back({1, true});
  } else if (plain && !plain->values.empty() && identity_.is_in(plain->identity)) {
    layouts.push_back({1});
  }
  return layouts;
}

void Checkpoints::adopt(const Layout& layout, const Tick& tick) {
  other_layout_ = layout;
  for (Word rank = 0; rank < other_layout_.ranks; ++rank) {
    if (rank * ranks_.ranks() / other_layout_.ranks != ranks_.rank()) continue;
    const fs::path folder = folder_of(rank, other_layout_);
    // The release's line for a constant ends with its number of ranks.
    const std::string saved = other_layout_.is_of_leader ? newest_in(folder).value().identity : "";
    const bool names_ranks = saved.starts_with(identity_.line() + " on ");
    others_.push_back(open(folder, names_ranks ? Identity(saved) : identity_, tick));
  }
  // A job that ended while it took them over has left both.
  if (resumed_ && !journal_->newest().values.empty()) return remove_others();
  awaits_migration_ = ranks_.any(!others_.empty() && others_.front()->needs_migration());
  const bool has_values = layout.ranks == 1 ? ranks_.any(!others_.empty() && others_[0]->resumed())
                                            : align(others_, tick);
  resumed_ = resumed_ || has_values;
  if (!awaits_migration_) take_over_others(tick);
}

// The ranks commit a checkpoint each by itself, and none starts on the next until all have. So each
// has the last whole one among its two.
bool Checkpoints::align(std::span<const std::unique_ptr<Journal>> journals, const Tick& tick) {
  Word sequence = 0;
  for (const auto& journal : journals) {
    if (!journal->newest().values.empty())
      sequence = std::max(sequence, journal->newest().sequence);
  }
  const bool was_whole = ranks_.most(sequence) > 1;
  for (const auto& journal : journals) {
    if (journal->resumed() || !was_whole) continue;
    throw Error(ErrorCode::io, "the checkpoint in " + folder_.string() + " lacks its part " +
                                   journal->path().string() +
                                   "; give each rank the node that it had, bring that folder "
                                   "back or run " +
                                   discard_command(folder_));
  }

  std::array<Word, Folder::kSlots> candidates{};
  if (ranks_.is_first()) candidates = journals.front()->fingerprints();
  ranks_.broadcast(candidates, 0);
  for (const Word wanted : candidates) {
    const auto has_it = [&](const auto& journal) { return journal->has_values(wanted, tick); };
    if (wanted == 0 || !ranks_.all(std::ranges::all_of(journals, has_it))) continue;
    for (const auto& journal : journals) journal->go_back_to(wanted);
    return true;
  }
  if (was_whole && ranks_.is_first()) {
    warn(resources_.options, "the ranks have no checkpoint in common in " + folder_.string() +
                                 "; starting from the beginning");
  }
  for (const auto& journal : journals) journal->finish();
  return false;
}

void Checkpoints::take_over_others(const Tick& tick) {
  // Rank 0 has the first of the journals, and the other ranks may have none.
  std::vector<Word> listing;
  for (const Name& name : ranks_.is_first() ? others_[0]->values().names() : std::vector<Name>()) {
    const Value first = others_[0]->values().find(name, resources_.pool).value();
    append_text(listing, name.kind);
    append_list(listing, name.numbers);
    append_list(listing, other_layout_.ranks == 1 ? describe_shards(first, ++stamp_) : first.words);
  }
  ranks_.broadcast(stamp_, 0);
  listing = ranks_.gather_lists(listing).front();

  for (Reader in(listing, kValueName); !in.is_at_end();) {
    const Name name{in.text(), in.list()};
    const std::vector<Word> words = in.list();
    Value value = described_by(words);
    std::vector<Value> parts;
    parts.reserve(others_.size());
    for (const auto& other : others_)
      parts.push_back(other->values().find(name, resources_.pool).value());
    for (std::size_t i = 0; i < value.limbs.size(); ++i) {
      std::vector<Slice> slices(parts.size());
      std::ranges::transform(parts, slices.begin(),
                             [&](const Value& part) { return part.limbs.at(i).slice; });
      value.limbs[i].slice = concatenated(resources_.pool, slices);
      if (is_shared()) value.limbs[i].residue.reset();
    }
    if (is_shared()) value.words = words;
    journal_->values().keep(name, value);
  }
  if (!listing.empty()) save(tick);
  // As from any earlier run, so that a fault in them does not count against this one.
  journal_->values().clear();
  journal_->values().load(journal_->newest().values);
  remove_others();
}

void Checkpoints::remove_others() {
  ranks_.together([&] {
    for (std::unique_ptr<Journal>& other : others_) {
      const fs::path folder = other->path();
      std::exchange(other, nullptr)->finish();
      if (other_layout_.ranks > 1 || other_layout_.is_of_leader) remove_if_empty(folder);
    }
  });
  others_.clear();
}

void Checkpoints::migrate(const std::function<void()>& convert) {
  if (journal_->needs_migration()) return convert();
  if (!std::exchange(awaits_migration_, false)) return;
  ranks_.together([&] {
    if (!ranks_.is_first()) return;
    const Alone alone(resources_);
    const std::unique_ptr<bool, void (*)(bool*)> migrating(&is_migrating_,
                                                           [](bool* flag) { *flag = false; });
    is_migrating_ = true;
    convert();
  });
  take_over_others({});
}

std::optional<Value> Checkpoints::find(const Name& name) {
  std::optional<Value> own = journal().values().find(name, resources_.pool);
  if (!own || !is_shared()) return own;
  Value value = described_by(own->words);
  std::vector<Word> counts(value.limbs.size());
  std::ranges::transform(own->limbs, counts.begin(), [](const Limbs& x) { return x.slice.limbs; });
  const std::vector<Word> all_counts = ranks_.gather(counts);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    storage::Shards shards{{0}, own->limbs[i].slice};
    for (Word at = i; at < all_counts.size(); at += counts.size())
      shards.starts.push_back(shards.starts.back() + all_counts[at]);
    if (shards.starts.back() != value.limbs[i].slice.limbs)
      throw storage::Damage("the shards of a value in " + folder_.string() + " do not add up");
    value.limbs[i].slice = storage::joined(std::move(shards));
  }
  return value;
}

void Checkpoints::keep(const Name& name, const Value& value) {
  if (!is_shared()) return journal().values().keep(name, value);
  Value own{describe_shards(value, ++stamp_)};
  for (const Limbs& limbs : value.limbs) {
    own.limbs.push_back(
        {shards_of(limbs.slice, ranks_.rank(), ranks_.ranks()).own, {}, limbs.is_decimal});
  }
  journal_->values().keep(name, own);
}

bool Checkpoints::is_due(Word bytes) {
  return ranks_.all(journal_->is_due(bytes / ranks_.ranks()));
}

void Checkpoints::save(const Tick& tick) {
  ranks_.together([&] {
    if (is_shared()) verify_shards(tick);
    journal_->checkpoint(tick);
  });
}

void Checkpoints::finish() {
  // Ranks that die midway must not leave what looks like a checkpoint with parts missing.
  if (is_shared() && ranks_.any(journal_->newest().sequence != 0)) {
    journal_->values().clear();
    save({});
  }
  journal_->finish();
}

/// Gives each shard the residue that its copy must have, once those add up to its number's.
void Checkpoints::verify_shards(const Tick& tick) {
  journal_->values().for_each_unsaved([&](std::span<const Word> words, std::size_t i, Limbs& own) {
    const Limbs whole = described_by(words).limbs.at(i);
    if (!whole.residue) return;
    if (!own.residue && own.slice.limbs != 0) own.residue = residue_of(own, tick);
    if (joined_residue(ranks_, own.residue.value_or(0), own.slice.limbs, whole.is_decimal) !=
        whole.residue)
      throw_changed_number();
  });
}

}  // namespace teralimb::job
