#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "src/formats/format.hpp"
#include "src/formats/streams.hpp"

namespace teralimb::formats {

/// Counted from 1, in characters.
struct Position {
  std::uint64_t line = 1;
  std::uint64_t column = 1;
};

/// Throws "NAME: line L, column C: CAUSE".
[[noreturn]] void reject_text(const std::string& name, const Position& at,
                              const std::string& cause);

/// The characters of a UTF-8 or UTF-16 file, with no byte-order mark, and '\n' for every kind of
/// line ending.
class TextReader {
 public:
  static constexpr char32_t kEnd = 0x110000;
  static constexpr char32_t kInvalid = 0x110001;

  TextReader(const storage::Store& store, const Workspace& workspace);

  [[nodiscard]] char32_t current() const { return current_; }
  [[nodiscard]] const Position& position() const { return position_; }
  void advance();

  /// Bytes after the current character, for a caller that can take a run of ASCII faster than one
  /// character at a time. None for UTF-16.
  std::span<const std::uint8_t> following_bytes() {
    return encoding_ == Encoding::utf8 ? bytes_.peek() : std::span<std::uint8_t>();
  }
  /// Passes the current character and `count` following bytes, all ASCII and on this line.
  void advance_past(std::uint64_t count);

 private:
  enum class Encoding { utf8, utf16_little, utf16_big };

  char32_t next_byte();
  char32_t next_utf8();
  char32_t next_utf16();
  char32_t next_character();

  ByteReader bytes_;
  Encoding encoding_ = Encoding::utf8;
  bool after_carriage_return_ = false;
  char32_t current_ = kEnd;
  Position position_;
};

}  // namespace teralimb::formats
