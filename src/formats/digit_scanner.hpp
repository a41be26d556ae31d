#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "src/formats/digit_layout.hpp"
#include "src/formats/format.hpp"
#include "src/formats/text_reader.hpp"

namespace teralimb::formats {

/// The digits of the one number in a text file, as docs/formats.md describes it. Anything else in
/// the file is an error with its line, column and cause.
class DigitScanner {
 public:
  /// `radix` is 10 or 16.
  DigitScanner(const Source& source, const Workspace& workspace, unsigned radix);

  [[nodiscard]] bool has_minus() const { return has_minus_; }

  /// Gives the next digits' values, most significant first and without leading zeros, and returns
  /// how many. That is fewer than fit only when the whole file has been read and found sound.
  std::uint64_t read(std::span<std::uint8_t> digits);
  /// Reads the rest of the file through `room`, and returns how many digits it had.
  std::uint64_t count_rest(std::span<std::uint8_t> room);

 private:
  [[nodiscard]] bool at_digit() const;
  void skip_blanks_and_comments();
  void read_sign_and_prefix();
  std::uint64_t read_run(std::span<std::uint8_t> digits);
  void read_gap();
  void read_continuation();
  [[noreturn]] void reject_current() const;

  std::string name_;
  unsigned radix_;
  TextReader text_;
  DigitLayout layout_;
  bool has_minus_ = false;
  bool in_leading_zeros_ = true;
  bool finished_ = false;
};

}  // namespace teralimb::formats
