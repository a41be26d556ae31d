#include "src/formats/digit_layout.hpp"

#include <algorithm>

namespace teralimb::formats {
namespace {

constexpr std::uint64_t kCommaDigits = 3;
/// How far wrapped lines may differ when separators take up some of their width.
constexpr std::uint64_t kGroupedSlackDigits = 8;

constexpr const char* kCommaCause =
    "commas must group the digits in threes; a file holds one whole number";
constexpr const char* kGroupCause =
    "this looks like a second number, as groups of digits have one size, from 2 to 16; keep one "
    "number in the file, or remove the spaces";
constexpr const char* kLineCause =
    "this looks like a second number, as wrapped lines have one length, of 20 digits or more; keep "
    "one number in the file, or end each line that it continues from with a backslash";

}  // namespace

void DigitLayout::add_gap(const Gap& gap, const Position& next) {
  if (gap.comma) {
    if (has_commas_) {
      end_comma_group();
    } else if (digits_ > kCommaDigits) {
      reject_text(name_, gap.comma_at, kCommaCause);
    }
    if (gap.space && gap.line_breaks == 0) reject_text(name_, gap.comma_at, kCommaCause);
    has_commas_ = true;
    digits_at_comma_ = digits_;
    comma_at_ = gap.comma_at;
  }

  if (gap.line_breaks != 0) {
    end_space_group(true);
    end_line(false, next);
    after_blank_line_ = gap.line_breaks > 1;
    group_at_ = line_at_ = next;
  } else if (gap.space || (gap.continuation && digits_ - digits_at_group_ == group_digits_)) {
    end_space_group(false);
    group_at_ = next;
  }
  has_groups_ = has_groups_ || gap.comma || gap.underscore || group_digits_ != 0;
}

void DigitLayout::finish() {
  if (has_commas_) end_comma_group();
  end_space_group(true);
  end_line(true, line_at_);
}

void DigitLayout::end_comma_group() const {
  if (digits_ - digits_at_comma_ != kCommaDigits) reject_text(name_, comma_at_, kCommaCause);
}

// The first and the last group of a line may be short.
void DigitLayout::end_space_group(bool ends_line) {
  const std::uint64_t digits = digits_ - std::exchange(digits_at_group_, digits_);
  if (groups_in_line_ == 0) {
    first_group_digits_ = digits;
  } else {
    if (group_digits_ == 0) group_digits_ = digits;
    const bool regular = ends_line ? digits <= group_digits_ : digits == group_digits_;
    if (!regular || first_group_digits_ > group_digits_ || group_digits_ < 2 ||
        group_digits_ > kMaxGroupDigits) {
      reject_text(name_, group_at_, kGroupCause);
    }
  }
  groups_in_line_ = ends_line ? 0 : groups_in_line_ + 1;
}

// Only the last line may be short.
void DigitLayout::end_line(bool is_last, const Position& next) {
  const std::uint64_t digits = digits_ - std::exchange(digits_at_line_, digits_);
  if (++lines_ == 1) {
    first_line_digits_ = digits;
    if (!is_last && digits + slack_digits_ < kMinWrappedDigits)
      reject_text(name_, next, kLineCause);
    return;
  }
  const std::uint64_t slack = has_groups_ ? std::max(kGroupedSlackDigits, group_digits_) : 0;
  if (digits > first_line_digits_ + slack_digits_ + slack) reject_text(name_, line_at_, kLineCause);
  if (!is_last && digits + slack < first_line_digits_) reject_text(name_, next, kLineCause);
  if (is_last && lines_ == 2 && after_blank_line_) {
    reject_text(name_, line_at_,
                "this looks like a second number; keep one in the file, or remove the blank line");
  }
}

}  // namespace teralimb::formats
