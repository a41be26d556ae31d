#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "src/formats/text_reader.hpp"

namespace teralimb::formats {

/// Tells one number, grouped or wrapped, from several numbers. It hears of a number's runs of
/// digits and of what lies between them, and throws when they stop looking like one number.
class DigitLayout {
 public:
  /// Without a backslash, a shorter line is taken for a whole number. 64 bits take 20 digits.
  static constexpr std::uint64_t kMinWrappedDigits = 20;
  static constexpr std::uint64_t kMaxGroupDigits = 16;

  /// What lies between two runs of digits.
  struct Gap {
    bool space = false;
    bool continuation = false;  ///< with the next line's indent, which may have been a space
    bool underscore = false;
    bool comma = false;
    std::uint64_t line_breaks = 0;  ///< not counting those after a backslash
    Position comma_at;
  };

  explicit DigitLayout(std::string name) : name_(std::move(name)) {}

  /// `lead_characters` of sign and prefix came before the first digit.
  void start(std::uint64_t lead_characters) { slack_digits_ = lead_characters; }
  void add_digits(std::uint64_t count) { digits_ += count; }
  /// The next digit is at `next`.
  void add_gap(const Gap& gap, const Position& next);
  void finish();

 private:
  void end_comma_group() const;
  void end_space_group(bool ends_line);
  void end_line(bool is_last, const Position& next);

  std::string name_;
  std::uint64_t digits_ = 0;

  bool has_commas_ = false;
  std::uint64_t digits_at_comma_ = 0;
  Position comma_at_;

  std::uint64_t group_digits_ = 0;  ///< 0 until the second group sets it
  std::uint64_t first_group_digits_ = 0;
  std::uint64_t groups_in_line_ = 0;
  std::uint64_t digits_at_group_ = 0;
  Position group_at_;

  bool has_groups_ = false;
  std::uint64_t lines_ = 0;
  std::uint64_t first_line_digits_ = 0;
  std::uint64_t slack_digits_ = 0;
  std::uint64_t digits_at_line_ = 0;
  bool after_blank_line_ = false;
  Position line_at_;
};

}  // namespace teralimb::formats
