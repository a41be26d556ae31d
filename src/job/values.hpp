#pragma once

#include <compare>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/common/check_prime.hpp"
#include "src/job/ranks.hpp"
#include "src/job/record.hpp"
#include "storage/pool.hpp"

namespace teralimb::job {

class Journal;

/// Called often during a long copy. What it throws ends the copy.
using Tick = std::function<void()>;

/// Says what a value is in mathematics, such as {"5^n", {n}}, and never how it was computed.
/// docs/checkpoints.md lists the kinds. The meaning of a released kind never changes.
struct Name {
  std::string kind;
  std::vector<Word> numbers = {};

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 that orderings are compared with.
  auto operator<=>(const Name&) const = default;
};

/// A slice of one item. Its copy in a checkpoint is compared with its residue, if it has one.
struct Limbs {
  storage::Slice slice;
  /// Modulo `kCheckPrime`, of limbs or else of decimal words.
  std::optional<Word> residue = {};
  bool is_decimal = false;
};

/// Taken with GMP and none of the kernels. They are not sharded.
Word residue_of(const Limbs& limbs, const Tick& tick);
/// Of a number, from the residue and the length of each of its parts in turn.
Word joined_residue(std::span<const Word> parts, bool is_decimal,
                    Word modulus = kernels::kCheckPrime);
/// The same where each rank has one part.
Word joined_residue(Ranks& ranks, Word own_residue, Word own_limbs, bool is_decimal,
                    Word modulus = kernels::kCheckPrime);
[[noreturn]] void throw_changed_number();

struct Value {
  std::vector<Word> words = {};
  std::vector<Limbs> limbs = {};
};

/// All of a value but its limbs themselves: its words as a list, and for each of its limbs their
/// count, whether they have a residue, that, and whether they are decimal.
std::vector<Word> outline_of(const Value& value);
/// Its slices have their lengths, but no blocks.
Value from_outline(std::span<const Word> words);

/// The values that a job would go on from. Each holds its limbs in the pool until a checkpoint has
/// them in a file, and values with the same limbs share that file.
class Values {
 public:
  /// A moment, after which values may have been kept or found.
  using Mark = Word;

  explicit Values(Journal& journal) : journal_(journal) {}

  /// Takes up a checkpoint's values.
  void load(const Part& part);

  [[nodiscard]] std::optional<Value> find(const Name& name, storage::Pool& pool);
  /// Of one kind, or of all.
  [[nodiscard]] std::vector<Name> names(const std::string& kind = {}) const;
  void keep(const Name& name, const Value& value);
  void drop(const Name& name) { entries_.erase(name); }
  void clear() { entries_.clear(); }

  [[nodiscard]] Mark mark() const { return uses_; }
  void drop_since(Mark mark, const Name& except = {});

  [[nodiscard]] Word count() const { return entries_.size(); }
  /// How often a value of an earlier run has been found.
  [[nodiscard]] Word restorations() const { return restorations_; }

  /// Of their names and first words. It is 0 only if there are none.
  [[nodiscard]] Word fingerprint() const;

  /// Shows the words of each value that the newest checkpoint lacks, with each of its limbs in
  /// turn.
  void for_each_unsaved(
      const std::function<void(std::span<const Word> words, std::size_t index, Limbs&)>& visit);
  /// Whether it has a value that the newest checkpoint lacks.
  [[nodiscard]] bool has_news() const;
  /// What `save` would add in data files, and what its part takes in a record.
  [[nodiscard]] Word unsaved_bytes() const;
  [[nodiscard]] Word record_bytes() const;

  /// Copies the unsaved limbs to files. Throws rather than save a number that has changed since
  /// it was checked, which would fail every later run.
  Part save(const Tick& tick);
  /// Once the part from `save` is in a committed record.
  void settle();

 private:
  /// Limbs in the pool, in a file, or both.
  struct Held {
    Limbs limbs;
    /// Where they lie, for as long as anything else keeps them there.
    std::weak_ptr<storage::Block> block = {};
    std::optional<Data> data = {};
    bool is_committed = false;
  };

  struct Entry {
    std::vector<Word> words;
    std::vector<std::shared_ptr<Held>> held = {};
    Mark last_use = 0;
    bool is_saved = false;
    bool is_restored = false;
  };

  [[nodiscard]] std::shared_ptr<Held> hold(const Limbs& limbs) const;
  /// Each once.
  [[nodiscard]] std::vector<Held*> all_held() const;

  Journal& journal_;
  std::map<Name, Entry> entries_;
  Mark uses_ = 0;
  Word restorations_ = 0;
};

}  // namespace teralimb::job
