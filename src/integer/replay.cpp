#include "src/integer/replay.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "src/engine/repeated_fault.hpp"
#include "src/integer/seals.hpp"
#include "src/integer/workbench.hpp"
#include "src/journal/journal.hpp"
#include "storage/checksums.hpp"

// A checkpoint is the count of steps, their answers and the live blocks. A resumed job runs the
// same code with those steps skipped, and its blocks get the saved files as they are made.

namespace teralimb::integer {
namespace {

using journal::Data;

/// Names the steps that each job takes. docs/formats.md has the rule for changing them.
constexpr Word kStepsVersion = 1;

[[noreturn]] void refuse_to_save(const std::string& what) {
  throw engine::RepeatedFault(Error(
      ErrorCode::wrong_result,
      what + " has changed since it was checked, which points to faulty RAM, disk or GPU; run it "
             "again to go on from the last checkpoint, and report it if it recurs"));
}

Word sum_of(std::span<const Word> words) {
  return std::accumulate(words.begin(), words.end(), Word{0});
}

/// A block's limbs, with zeros for a part that a product is writing.
class Snapshot final : public storage::Store {
 public:
  Snapshot(Block& block, Word hole_first, Word hole_limbs)
      : limbs_({std::shared_ptr<Block>(std::shared_ptr<void>(), &block), 0, block.limbs}),
        hole_start_(hole_first * kLimbBytes),
        hole_end_((hole_first + hole_limbs) * kLimbBytes) {}

  [[nodiscard]] Tier tier() const override { return Tier::file; }
  [[nodiscard]] Word bytes() const override { return limbs_.bytes(); }

  void read(Word offset, std::span<std::byte> to) const override {
    const Word end = offset + to.size();
    const Word before = std::clamp(hole_start_, offset, end) - offset;
    const Word after = std::clamp(hole_end_, offset, end) - offset;
    if (before != 0) limbs_.read(offset, to.first(before));
    std::fill(to.data() + before, to.data() + after, std::byte{0});
    if (after != to.size()) limbs_.read(offset + after, to.subspan(after));
  }

  void write(Word, std::span<const std::byte>) override {
    throw Error(ErrorCode::invalid_argument, "a snapshot cannot be written");
  }

 private:
  Pinned limbs_;
  Word hole_start_;
  Word hole_end_;
};

class Replay final : public Recorder, public journal::Steps {
 public:
  Replay(Home& home, journal::Journal& journal)
      : home_(home), journal_(journal), base_id_(home.vault.last_id()) {
    if (!journal.newest().steps.empty()) load(journal.newest());
    home.recorder = this;
    home.vault.on_read([this](const Block& block) {
      if (!home_.in_step && !is_saving_ && block.id > base_id_)
        shown_.emplace(block.id, block.writes);
    });
  }

  ~Replay() override {
    home_.recorder = nullptr;
    home_.vault.on_read({});
  }

  bool recall(std::span<Word> answers) override {
    if (is_open_) {
      failed_steps_.insert(journal_.step());
      end_step();
    }
    const std::array<Word, 2> shape = {answers.size(), home_.vault.last_id() - base_id_};
    next_trail_ = storage::checksum(std::as_bytes(std::span(shape)), trail_);
    if (journal_.step() < skipped_steps_) {
      skip(answers);
      return true;
    }
    if (has_moved_on() && journal_.is_due()) journal_.checkpoint([this] { home_.tick(); });
    is_open_ = true;
    id_before_step_ = home_.vault.last_id();
    return false;
  }

  void record(std::span<const Word> answers) override {
    log_.insert(log_.end(), answers.begin(), answers.end());
    log_sum_ += sum_of(answers);
    if (const Word made = home_.vault.last_id() - id_before_step_; made != 0)
      blocks_made_[journal_.step()] = made;
    end_step();
  }

  void stop() noexcept override try {
    if (has_moved_on() && journal_.is_quick()) journal_.checkpoint({});
  } catch (const std::exception&) {
    // The checkpoint before stands, and the caller reports why the job stopped.
  }

  [[nodiscard]] Word recalled_steps() const override {
    return std::min(journal_.step(), skipped_steps_);
  }

  [[nodiscard]] Word record_bytes() const override {
    constexpr Word kWordsPerBlock = 8;
    return kLimbBytes * (log_.size() + failed_steps_.size() + 2 * blocks_made_.size() +
                         kWordsPerBlock * home_.vault.blocks().size());
  }

  std::optional<Word> unsaved_bytes(const storage::Store* unfinished) override {
    if (!could_show_again()) return std::nullopt;
    Word bytes = 0;
    for (const Block* block : blocks_to_keep(unfinished)) {
      if (!is_saved(*block)) bytes += storage::scratch_bytes_for(block->limbs * kLimbBytes);
    }
    return bytes;
  }

  journal::Part save(const storage::Store* unfinished, const journal::Tick& tick) override {
    const auto* product = dynamic_cast<const Pinned*>(unfinished);
    if (sum_of(log_) != log_sum_) refuse_to_save("the log of steps");
    journal::Part part{{kStepsVersion, trail_}, {}};
    journal::append_list(part.words, log_);
    journal::append_list(part.words, std::vector(failed_steps_.begin(), failed_steps_.end()));
    part.words.push_back(blocks_made_.size());
    for (const auto& [step, count] : blocks_made_) journal::append(part.words, {step, count});

    std::map<Word, Saved> saved;
    for (Block* block : blocks_to_keep(unfinished)) {
      const bool has_hole = product != nullptr && &product->block() == block;
      saved[block->id] = is_saved(*block) ? saved_.at(block->id)
                                          : copy(*block, has_hole ? product : nullptr, tick);
      compare_with_seal(*block, saved[block->id], tick);
      part.words.push_back(block->id - base_id_);
      part.data.push_back(saved[block->id].data);
    }
    saved_ = std::move(saved);
    return part;
  }

 private:
  struct Saved {
    Data data;
    Word writes = 0;
    /// A copy with a hole stands for its block only during this step.
    std::optional<Word> step_of_hole = {};
    bool bears_seal = false;
  };

  void load(const journal::Record& record) {
    journal::Reader in(record.steps.words, "the checkpoint in " + journal_.path().string());
    if (const Word version = in.word(); version != kStepsVersion) {
      throw Error(ErrorCode::format, "the checkpoint in " + journal_.path().string() +
                                         " has steps of version " + std::to_string(version) +
                                         " and this build knows version " +
                                         std::to_string(kStepsVersion) +
                                         "; finish that job with the build that began it");
    }
    skipped_steps_ = record.step;
    saved_trail_ = in.word();
    log_ = in.list();
    log_sum_ = sum_of(log_);
    for (const Word step : in.list()) failed_steps_.insert(step);
    for (Word count = in.word(); count != 0; --count) {
      const Word step = in.word();
      blocks_made_[step] = in.word();
    }
    for (const Data& data : record.steps.data) to_attach_[base_id_ + in.word()] = data;
  }

  void end_step() {
    is_open_ = false;
    trail_ = next_trail_;
    journal_.end_step();
  }

  void skip(std::span<Word> answers) {
    attach_blocks();
    const Word step = journal_.step();
    const bool failed = failed_steps_.contains(step);
    if (!failed) {
      require_same(answers.size() <= log_.size() - recalled_);
      std::copy_n(log_.data() + recalled_, answers.size(), answers.data());
      recalled_ += answers.size();
    }
    if (blocks_made_.contains(step)) home_.vault.skip_ids(blocks_made_[step]);
    end_step();
    if (journal_.step() == skipped_steps_) {
      require_same(trail_ == saved_trail_);
      for (const auto& [id, block] : home_.vault.blocks()) {
        if (saved_.contains(id)) saved_[id].bears_seal = block->seal.limbs != 0;
      }
    }
    if (failed) throw Error(ErrorCode::wrong_result, "a step failed in an earlier run");
  }

  /// Blocks get their files early, since results may be read out between skipped steps.
  void attach_blocks() {
    while (!to_attach_.empty() && to_attach_.begin()->first <= home_.vault.last_id()) {
      const auto entry = to_attach_.extract(to_attach_.begin());
      const auto found = home_.vault.blocks().find(entry.key());
      require_same(found != home_.vault.blocks().end() &&
                   found->second->limbs * kLimbBytes == entry.mapped().bytes);
      found->second->file = journal_.open(entry.mapped());
      saved_[entry.key()] = {entry.mapped(), found->second->writes};
    }
  }

  void require_same(bool is_same) const {
    if (is_same) return;
    throw Error(ErrorCode::format,
                "the checkpoint in " + journal_.path().string() +
                    " was made by a build that takes other steps; finish the job "
                    "with that build, or empty the folder");
  }

  [[nodiscard]] bool has_moved_on() const { return journal_.step() > journal_.newest().step; }

  /// Whether every block that was read between steps is still there for a replay to read.
  bool could_show_again() {
    const std::map<Word, Block*>& live = home_.vault.blocks();
    return std::all_of(shown_.begin(), shown_.end(), [&](const auto& entry) {
      const auto found = live.find(entry.first);
      return found != live.end() && found->second->writes == entry.second;
    });
  }

  /// Leaves out what a replay has without them: older numbers, and files used where they lie.
  std::vector<Block*> blocks_to_keep(const storage::Store* unfinished) {
    const auto* product = dynamic_cast<const Pinned*>(unfinished);
    std::vector<Block*> kept;
    for (const auto& [id, block] : home_.vault.blocks()) {
      const bool is_product = product != nullptr && &product->block() == block &&
                              product->bytes() == block->limbs * kLimbBytes;
      const bool has_limbs = block->is_placed() && (block->writes != 0 || saved_.contains(id));
      if (id > base_id_ && has_limbs && block->limbs != 0 && !is_product) kept.push_back(block);
    }
    return kept;
  }

  [[nodiscard]] bool is_saved(const Block& block) const {
    const auto found = saved_.find(block.id);
    if (found == saved_.end()) return false;
    const Saved& saved = found->second;
    // The files of a checkpoint that was never completed are gone.
    const std::vector<Data>& named = journal_.newest().steps.data;
    return saved.writes == block.writes &&
           saved.step_of_hole.value_or(journal_.step()) == journal_.step() &&
           std::find(named.begin(), named.end(), saved.data) != named.end();
  }

  Saved copy(Block& block, const Pinned* hole, const journal::Tick& tick) {
    is_saving_ = true;
    const Snapshot limbs(block, hole != nullptr ? hole->first_limb() : 0,
                         hole != nullptr ? hole->bytes() / kLimbBytes : 0);
    is_saving_ = false;
    return {journal_.save(limbs, limbs.bytes(), tick), block.writes,
            hole != nullptr ? std::optional(journal_.step()) : std::nullopt};
  }

  /// Ends the job rather than let a spoilt number into a checkpoint, where it would fail every run.
  void compare_with_seal(const Block& block, Saved& saved, const journal::Tick& tick) {
    if (saved.bears_seal || block.seal.limbs == 0) return;
    if (!bears(*journal_.open(saved.data), block.seal, tick)) refuse_to_save("a number");
    saved.bears_seal = true;
  }

  Home& home_;
  journal::Journal& journal_;
  /// Blocks up to this one were made before the job.
  Word base_id_;

  /// All the steps' answers, end to end.
  std::vector<Word> log_;
  Word log_sum_ = 0;
  /// Steps that threw, which the job took up again, and the blocks that steps made for themselves.
  std::set<Word> failed_steps_;
  std::map<Word, Word> blocks_made_;
  /// A checksum over the shapes of the steps so far, and with the one in hand.
  Word trail_ = 0;
  Word next_trail_ = 0;
  bool is_open_ = false;
  Word id_before_step_ = 0;

  /// By block id.
  std::map<Word, Saved> saved_;
  /// The `writes` of the blocks that were read between steps.
  std::map<Word, Word> shown_;
  bool is_saving_ = false;

  Word skipped_steps_ = 0;
  Word saved_trail_ = 0;
  Word recalled_ = 0;
  std::map<Word, Data> to_attach_;
};

}  // namespace

void join_journal(engine::Runtime& runtime) {
  journal::Journal* journal = runtime.journal();
  if (journal != nullptr && !journal->steps())
    journal->steps() = std::make_unique<Replay>(Home::of(runtime), *journal);
}

}  // namespace teralimb::integer
