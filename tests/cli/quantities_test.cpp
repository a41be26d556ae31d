#include "src/cli/quantities.hpp"

#include <gmock/gmock.h>

#include "src/cli/progress_bar.hpp"
#include "tests/storage/helpers.hpp"

namespace teralimb::cli {
namespace {

using storage::fails_with;
using storage::kGiB;
using storage::kMiB;
using testing::ElementsAre;

TEST(Quantities, CountsAreExactInEverySpelling) {
  for (const char* text : {"1000000", "1e6", "1E+6", "0.1e7", "10^6", "1_000_000", "1,000,000"}) {
    EXPECT_EQ(parse_count(text), 1'000'000) << text;
  }
  EXPECT_EQ(parse_count("2.5e9"), 2'500'000'000);
  EXPECT_EQ(parse_count("010"), 10);
  EXPECT_EQ(parse_count("2^63"), std::uint64_t{1} << 63);
  EXPECT_EQ(parse_count("1.8446744073709551e19"), 18'446'744'073'709'551'000U);
  EXPECT_EQ(parse_count("18446744073709551615"), ~std::uint64_t{0});
}

TEST(Quantities, WhatIsNoCountIsRefused) {
  for (const char* text : {"", "-1", "1,5", "1,0000", ",100", "1_", "1__0", "e6", "2^", "1e-3",
                           "0x10", "1M", "1.5.2", "2.5^2"}) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "not a count", [&] { parse_count(text); }))
        << text;
  }
  for (const char* text : {"2^64", "1e20", "18446744073709551616", "9^99999999999999999999"}) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "too large", [&] { parse_count(text); }))
        << text;
  }
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "not a whole", [] { parse_count("1.5"); }));
}

TEST(Quantities, ByteUnitsAreBinary) {
  EXPECT_EQ(parse_bytes("512M"), 512 * kMiB);
  EXPECT_EQ(parse_bytes("1.5G"), 1536 * kMiB);
  for (const char* text : {"4GiB", "4gb", "4g", "4 GB", "4Gi", "4,096M", "2^32", "4294967296B"}) {
    EXPECT_EQ(parse_bytes(text), 4 * kGiB) << text;
  }
  EXPECT_EQ(parse_bytes("2T"), 2048 * kGiB);
  for (const char* text : {"", "G", "4X", "4iB", "1,5G", "-1G", "1.5", "99999P"}) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, text, [&] { parse_bytes(text); })) << text;
  }
}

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
  EXPECT_EQ(draw_progress({"scan", 0}, 10, 64), "[....................]   0%  scan");
  EXPECT_EQ(draw_progress({"rows", 0.25}, 10, 20).size(), 19);
}

}  // namespace
}  // namespace teralimb::cli
