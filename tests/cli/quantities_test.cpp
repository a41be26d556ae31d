#include "src/cli/quantities.hpp"

#include <gmock/gmock.h>

#include "src/cli/progress_bar.hpp"
#include "tests/storage/helpers.hpp"

namespace teralimb::cli {
namespace {

using storage::fails_with;
using storage::kMiB;
using testing::ElementsAre;

TEST(Quantities, SizesAreListsOfGeometricRanges) {
  EXPECT_THAT(parse_sizes("2^4..2^6", 1), ElementsAre(16, 32, 64));
  EXPECT_THAT(parse_sizes("100..400", 2), ElementsAre(100, 141, 200, 283, 400));
  EXPECT_THAT(parse_sizes("100,1..3,2, 1,000,000", 8), ElementsAre(1, 2, 3, 100, 1'000'000));
  EXPECT_EQ(parse_sizes("2^20..2^27", 8).size(), 57);
  for (const char* text : {"", "0", "8..4", "1,", "1..", "a..b"}) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "", [&] { parse_sizes(text, 1); })) << text;
  }
}

TEST(Quantities, AreWrittenInTheUnitThatSuitsThem) {
  EXPECT_EQ(format_bytes(0), "0 B");
  EXPECT_EQ(format_bytes(1536 * kMiB), "1.5 GiB");
  EXPECT_EQ(format_bytes(kMiB - 1), "1 MiB");
  EXPECT_EQ(format_seconds(4.2e-9), "4.20 ns");
  EXPECT_EQ(format_seconds(0.013), "13.0 ms");
  EXPECT_EQ(format_seconds(0.9999), "1.00 s");
  EXPECT_EQ(format_seconds(125), "2 min 05 s");
  EXPECT_EQ(format_seconds(9000), "2 h 30 min");
  EXPECT_EQ(format_count(1 << 20), "2^20");
}

TEST(ProgressBar, ShowsTheShareDoneAndTheTimeLeftWithinTheTerminal) {
  EXPECT_EQ(draw_progress({"rows", 0.25}, 10, 64), "[#####...............]  25%  30 s left  rows");
  EXPECT_EQ(draw_progress({"rows", 0.75}, 10, 64, 0.5),
            "[###############.....]  75%  10 s left  rows");
  EXPECT_EQ(draw_progress({"scan", 0}, 10, 64), "[....................]   0%  scan");
  EXPECT_EQ(draw_progress({"rows", 0.25}, 10, 20).size(), 19);
}

}  // namespace
}  // namespace teralimb::cli
