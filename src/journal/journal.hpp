#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "src/journal/folder.hpp"
#include "src/journal/pace.hpp"
#include "src/journal/record.hpp"
#include "storage/scratch.hpp"

namespace teralimb::journal {

/// Called often during a long copy. What it throws ends the copy.
using Tick = std::function<void()>;

/// What a job's steps on `Integer`s have left, which every checkpoint holds.
class Steps {
 public:
  Steps() = default;
  Steps(const Steps&) = delete;
  Steps& operator=(const Steps&) = delete;
  virtual ~Steps() = default;

  /// What `save` would add in data files. None if the job could not go on from here. `unfinished`
  /// is the store of the product in hand, or null: it is being written, and is left out.
  [[nodiscard]] virtual std::optional<Word> unsaved_bytes(const storage::Store* unfinished) = 0;
  /// What their part takes in a record.
  [[nodiscard]] virtual Word record_bytes() const { return 0; }
  virtual Part save(const storage::Store* unfinished, const Tick& tick) = 0;
};

/// The checkpoints of one job: the two newest, and the data files that they name.
class Journal {
 public:
  using Warn = std::function<void(std::string_view)>;

  /// Throws, and changes nothing, if the folder is in use or holds another job's checkpoint.
  Journal(const std::filesystem::path& folder, std::string identity, const Pace& pace,
          storage::Traffic& traffic, Warn warn, Tick tick = {});
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  /// Leaves what the job needs to resume, if anything.
  ~Journal();

  [[nodiscard]] bool resumed() const { return resumed_; }
  /// Blank until there is a checkpoint.
  [[nodiscard]] const Record& newest() const { return newest_; }
  [[nodiscard]] const std::optional<Record>& older() const { return older_; }
  [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }
  void warn(const std::string& message) const { warn_(message); }

  /// Removes every file of the job.
  void finish();

  /// Holds the files, scratch aside, to `bytes`: the older checkpoint makes way for a new one, and
  /// one that still would not fit is never due. 0 is no limit.
  void allow(Word bytes) { allowed_bytes_ = bytes; }
  [[nodiscard]] Word peak_bytes() const { return peak_bytes_; }

  // Where the job is.

  /// Null until the job uses an `Integer`.
  [[nodiscard]] std::unique_ptr<Steps>& steps() { return steps_; }
  /// The steps that are done or skipped.
  [[nodiscard]] Word step() const { return step_; }
  void end_step();

  enum class Standing {
    behind,   ///< it came before the newest checkpoint, and must take none
    resumes,  ///< `newest().product` is its state
    fresh,
  };
  Standing begin_product();
  void set_product_store(const storage::Store* store) { product_store_ = store; }

  // Checkpoints. `bytes` is what the product in hand would write for one.

  [[nodiscard]] bool is_due(Word bytes = 0) const;
  [[nodiscard]] bool affords(unsigned count, double seconds) const {
    return pace_.affords(spending(), count, seconds);
  }
  /// Whether a job that is failing or told to stop should take one.
  [[nodiscard]] bool is_quick(Word bytes = 0) const;
  /// `product`, if there is one, syncs its data and gives its part.
  void checkpoint(const Tick& tick, const std::function<Part()>& product = {});
  /// Takes any product's state out of the checkpoints, and frees its files.
  void forget_product();
  /// The same, unless the job has yet to reach that product. Until its scratch space is wanted, a
  /// finished product's last checkpoint is worth keeping.
  void forget_finished_product();

  // Data files. They last while a checkpoint names them, or else until `sweep` or the next one.

  [[nodiscard]] Data new_data(Word bytes) { return {next_id_++, bytes}; }
  /// The path for one more file of `data`, on the disk of the folder `beside`.
  std::filesystem::path add_file(Data& data, const std::filesystem::path& beside);
  [[nodiscard]] std::vector<std::filesystem::path> paths(const Data& data) const;
  /// Keeps its files while this lives.
  void pin(const Data& data) { pinned_.insert(data.id); }
  void sweep() noexcept;

  /// A store with checksums over the folders of `scratch`.
  std::unique_ptr<storage::Store> create(Data& data, storage::Scratch& scratch);
  /// A synced copy of a store's first `bytes`, and a store over such a copy.
  Data save(const storage::Store& store, Word bytes, const Tick& tick);
  std::unique_ptr<storage::Store> open(const Data& data);

  [[nodiscard]] storage::Traffic& traffic() const { return traffic_; }

 private:
  void load();
  /// Warns of each of its data that is missing or damaged.
  bool is_usable(const Part& part, std::map<Word, bool>& known);
  void verify(const Data& data);
  void commit(Record record);
  void remove_records();
  void remove_older();
  /// The most that the next checkpoint adds to the files.
  [[nodiscard]] Word growth_bytes(Word unsaved_bytes) const;
  [[nodiscard]] Spending spending() const;
  [[nodiscard]] std::optional<Word> checkpoint_bytes(Word product_bytes) const;

  storage::Traffic& traffic_;
  Warn warn_;
  /// For the reading that opening takes.
  Tick tick_;
  Folder folder_;
  Pace pace_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  Word written_before_bytes_;

  Record newest_;
  std::optional<Record> older_;
  bool resumed_ = false;
  /// After a failed sync the system may drop the pages and report the next as a success.
  bool has_failed_ = false;
  Word next_id_ = 1;
  std::set<Word> pinned_;
  Word allowed_bytes_ = 0;
  Word newest_bytes_ = 0;
  Word peak_bytes_ = 0;

  Word step_ = 0;
  Word products_begun_ = 0;
  const storage::Store* product_store_ = nullptr;
  std::unique_ptr<Steps> steps_;
};

/// The most that a copy to or from a checkpoint holds at once.
inline constexpr Word kPieceBytes = 256 << 10;

/// What to allow for checkpoints that each hold up to `bytes` of numbers: the newest, and the next.
Word planned_bytes(Word bytes);

/// Of all of a store.
Word checksum_of(const storage::Store& store);

}  // namespace teralimb::journal
