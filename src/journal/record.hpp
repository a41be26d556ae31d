#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

// One generation of a journal, and its bytes. docs/reliability.md gives the layout.

namespace teralimb::journal {

using Word = std::uint64_t;

/// It covers the data files' layout and the meaning of the parts' words too.
inline constexpr Word kVersion = 1;

/// A store in files of the checkpoint folder.
struct Data {
  Word id = 0;
  Word bytes = 0;
  /// Of the contents, unless they change between checkpoints.
  std::optional<Word> checksum = {};
  /// The least that each of its files holds.
  std::vector<Word> file_bytes = {};

  bool operator==(const Data&) const = default;
};

/// What one user of the journal keeps.
struct Part {
  std::vector<Word> words;
  std::vector<Data> data;

  [[nodiscard]] bool empty() const { return words.empty(); }
  bool operator==(const Part&) const = default;
};

struct Record {
  std::string identity;
  /// Counts the job's checkpoints.
  Word sequence = 0;
  /// The steps on `Integer`s that are done, and the numbers that they left.
  Word step = 0;
  Part steps = {};
  /// The products that came between that step and the one in hand, and the state of that one.
  Word products_before = 0;
  Part product = {};

  bool operator==(const Record&) const = default;
};

std::vector<Word> encode(const Record& record);

/// Throws `storage::Damage`, or `ErrorCode::format` for a sound record of another version. `name`
/// is for errors.
Record decode(std::span<const Word> words, const std::string& name);

/// Takes words in turn, and throws `storage::Damage` past their end.
class Reader {
 public:
  Reader(std::span<const Word> words, std::string name) : rest_(words), name_(std::move(name)) {}

  std::span<const Word> take(Word count);
  Word word() { return take(1).front(); }
  /// What `append_list` wrote.
  std::vector<Word> list();

 private:
  std::span<const Word> rest_;
  std::string name_;
};

void append(std::vector<Word>& words, std::initializer_list<Word> more);
/// Its length, then its words.
void append_list(std::vector<Word>& words, std::span<const Word> list);

}  // namespace teralimb::journal
