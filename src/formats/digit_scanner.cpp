#include "src/formats/digit_scanner.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

namespace teralimb::formats {
namespace {

constexpr char32_t kMinusSign = 0x2212;
constexpr char32_t kDosEndOfFile = 0x1a;
constexpr char32_t kEscape = 0x1b;
constexpr unsigned kNoDigit = 0xff;

constexpr unsigned digit_value(char32_t character) {
  if (character - U'0' < 10) return character - U'0';
  if ((character | 0x20) - U'a' < 6) return (character | 0x20) - U'a' + 10;
  return kNoDigit;
}

/// With the no-break and thin spaces that locales group digits by.
constexpr bool is_space(char32_t character) {
  return character == ' ' || character == 0xa0 || character == 0x2009 || character == 0x202f;
}

constexpr bool is_blank(char32_t character) { return is_space(character) || character == '\t'; }

/// Converts the digits that `text` starts with, and returns how many. `values` has room for all of
/// `text`, and what follows the digits there is unspecified.
std::uint64_t convert_digits(std::span<const std::uint8_t> text, unsigned radix,
                             std::uint8_t* values) {
  using Block = std::uint8_t __attribute__((vector_size(16)));
  const auto letters = static_cast<std::uint8_t>(radix - 10);
  std::uint64_t count = 0;
  for (; count + sizeof(Block) <= text.size(); count += sizeof(Block)) {
    Block block;
    std::memcpy(&block, &text[count], sizeof block);
    const Block as_number = block - '0';
    const Block as_letter = (block | 0x20) - 'a';
    const auto is_number = reinterpret_cast<Block>(as_number < 10);
    const auto is_letter = reinterpret_cast<Block>(as_letter < letters);
    const Block value = (as_number & is_number) | ((as_letter + 10) & is_letter);
    std::memcpy(values + count, &value, sizeof value);

    const auto is_digit = std::bit_cast<std::array<std::uint64_t, 2>>(is_number | is_letter);
    if (~is_digit[0] != 0) return count + std::countr_one(is_digit[0]) / 8;
    if (~is_digit[1] != 0) return count + 8 + std::countr_one(is_digit[1]) / 8;
  }
  for (; count < text.size() && digit_value(text[count]) < radix; ++count) {
    values[count] = digit_value(text[count]);
  }
  return count;
}

std::string quote(char32_t character) {
  if (character > ' ' && character < 0x7f) return {'\'', static_cast<char>(character), '\''};
  std::array<char, 16> code{};
  std::snprintf(code.data(), code.size(), "U+%04X", static_cast<unsigned>(character));
  return code.data();
}

}  // namespace

DigitScanner::DigitScanner(const Source& source, const Workspace& workspace, unsigned radix)
    : name_(source.name), radix_(radix), text_(source.store, workspace), layout_(source.name) {
  skip_blanks_and_comments();
  if (text_.current() == TextReader::kEnd) {
    reject_text(name_, text_.position(), "the file holds no number; write zero as 0");
  }
  read_sign_and_prefix();
}

bool DigitScanner::at_digit() const { return digit_value(text_.current()) < radix_; }

void DigitScanner::skip_blanks_and_comments() {
  for (bool in_comment = false; text_.current() != TextReader::kEnd; text_.advance()) {
    const char32_t character = text_.current();
    if (character == '#' || character == '\n') {
      in_comment = character == '#';
    } else if (!in_comment && !is_blank(character) && character != kDosEndOfFile) {
      return;
    }
  }
}

void DigitScanner::read_sign_and_prefix() {
  std::uint64_t lead_characters = 0;
  has_minus_ = text_.current() == '-' || text_.current() == kMinusSign;
  if (has_minus_ || text_.current() == '+') {
    text_.advance();
    ++lead_characters;
  }
  bool has_digit = false;
  if (radix_ == 16 && text_.current() == '0') {
    text_.advance();
    has_digit = (text_.current() | 0x20) != 'x';
    if (has_digit) {
      layout_.add_digits(1);
    } else {
      text_.advance();
      lead_characters += 2;
      if (text_.current() == '_') text_.advance();
    }
  }
  layout_.start(lead_characters);
  if (has_digit || at_digit()) return;

  const char32_t character = text_.current();
  if (lead_characters == 0 || digit_value(character) != kNoDigit ||
      (character != TextReader::kEnd && character > '0' && !is_blank(character))) {
    reject_current();
  }
  reject_text(name_, text_.position(), "a digit must follow the sign or the prefix at once");
}

std::uint64_t DigitScanner::read(std::span<std::uint8_t> digits) {
  std::uint64_t count = 0;
  while (count < digits.size() && !finished_) {
    if (at_digit()) {
      count += read_run(digits.subspan(count));
    } else {
      read_gap();
    }
  }
  return count;
}

std::uint64_t DigitScanner::count_rest(std::span<std::uint8_t> room) {
  std::uint64_t digits = 0;
  while (const std::uint64_t count = read(room)) digits += count;
  return digits;
}

std::uint64_t DigitScanner::read_run(std::span<std::uint8_t> digits) {
  digits[0] = digit_value(text_.current());
  std::span<const std::uint8_t> following = text_.following_bytes();
  in_leading_zeros_ = in_leading_zeros_ && digits[0] == 0;
  std::uint64_t more = 0;
  if (in_leading_zeros_) {
    while (more < following.size() && following[more] == '0') ++more;
  } else {
    following = following.first(std::min(following.size(), digits.size() - 1));
    more = convert_digits(following, radix_, digits.data() + 1);
  }
  text_.advance_past(more);
  layout_.add_digits(1 + more);
  return in_leading_zeros_ ? 0 : 1 + more;
}

// Reads on to the next digit or to the end of the file.
void DigitScanner::read_gap() {
  DigitLayout::Gap gap;
  Position joiner_at;
  bool has_tab = false;
  while (true) {
    const char32_t character = text_.current();
    if (character == '\\') {
      read_continuation();
      gap.continuation = true;
      continue;
    }
    if (character == '\n') {
      ++gap.line_breaks;
    } else if (is_blank(character)) {
      gap.space = true;
      has_tab = has_tab || character == '\t';
    } else if ((character == '_' || character == ',') && !gap.underscore && !gap.comma) {
      (character == '_' ? gap.underscore : gap.comma) = true;
      gap.comma_at = joiner_at = text_.position();
    } else {
      break;
    }
    text_.advance();
  }

  if (at_digit() && (!has_tab || gap.line_breaks != 0)) {
    layout_.add_gap(gap, text_.position());
    return;
  }
  skip_blanks_and_comments();
  if (text_.current() != TextReader::kEnd) reject_current();
  if (gap.comma || gap.underscore) reject_text(name_, joiner_at, "no digit follows this separator");
  layout_.finish();
  finished_ = true;
}

void DigitScanner::read_continuation() {
  const Position backslash_at = text_.position();
  do {
    text_.advance();
  } while (is_blank(text_.current()));
  if (text_.current() != '\n' && text_.current() != TextReader::kEnd) {
    reject_text(name_, backslash_at, "a backslash must end its line");
  }
  while (is_blank(text_.current()) || text_.current() == '\n') text_.advance();
  if (text_.current() == TextReader::kEnd) {
    reject_text(name_, backslash_at, "no line follows this backslash; is the file cut short?");
  }
}

void DigitScanner::reject_current() const {
  const char32_t character = text_.current();
  std::string cause;
  if (at_digit()) {
    cause = "a second number starts here; keep one number in the file";
  } else if (character == '.') {
    cause = "a point makes a fraction; write a whole number out in full";
  } else if (character == '+' || character == '-' || character == kMinusSign) {
    cause = "a sign here starts an exponent or a second number; write one number out in full";
  } else if (radix_ == 10 && (character | 0x20) == 'e') {
    cause = quote(character) +
            " is not a decimal digit; write a number with an exponent out in full, and read a "
            "hexadecimal one with --input-format hex";
  } else if (radix_ == 10 && (digit_value(character) != kNoDigit || (character | 0x20) == 'x')) {
    cause = quote(character) +
            " is not a decimal digit; if the file is hexadecimal, use --input-format hex";
  } else if (character == '_' || character == ',') {
    cause = quote(character) + " must stand between two digits";
  } else if (character == kEscape) {
    cause = "a terminal's colour code starts here; save the number without colours";
  } else if (character == TextReader::kInvalid || character < ' ') {
    cause = "this is not UTF-8 or UTF-16 text; if the file is binary, use --input-format bin";
  } else {
    cause = quote(character) + " is not a " + (radix_ == 16 ? "hexadecimal" : "decimal") +
            " digit; the file must hold one number, and other text only after '#'";
  }
  reject_text(name_, text_.position(), cause);
}

}  // namespace teralimb::formats
