#include "storage/pieces.hpp"

#include "tests/storage/helpers.hpp"

namespace teralimb::storage {
namespace {

std::vector<View> cut(const View& from, std::uint64_t most_bytes, unsigned threads) {
  Pieces pieces({from, {nullptr, 0, from.run_bytes, from.runs, from.run_bytes}}, most_bytes,
                threads);
  std::vector<View> views;
  while (!pieces.empty()) views.push_back(pieces.take().from);
  return views;
}

TEST(Pieces, AdjoiningRunsAreMerged) {
  const auto pieces = cut({nullptr, 0, 100, 1000, 100}, 4 * kMiB, 8);
  ASSERT_EQ(pieces.size(), 1U);
  EXPECT_EQ(pieces[0].runs, 1U);
  EXPECT_EQ(pieces[0].run_bytes, 100'000U);
}

TEST(Pieces, ALongRunIsCutEvenlyAtPages) {
  const View view{nullptr, 5 * kGiB, 8 * kMiB + 1};
  std::uint64_t next = view.offset;
  for (const View& piece : cut(view, 4 * kMiB, 1)) {
    EXPECT_EQ(piece.offset, next);
    EXPECT_EQ(piece.offset % kPageBytes, 0U);
    EXPECT_GT(piece.run_bytes, 2 * kMiB);
    EXPECT_LE(piece.run_bytes, 4 * kMiB);
    next += piece.run_bytes;
  }
  EXPECT_EQ(next, view.offset + view.run_bytes);
}

TEST(Pieces, ShortRunsGoManyAtATime) {
  const auto pieces = cut({nullptr, 0, 64, 1 << 20, 8192}, 4 * kMiB, 2);
  ASSERT_EQ(pieces.size(), 16U);
  EXPECT_EQ(pieces.back().runs, 1U << 16);
  EXPECT_EQ(pieces.back().offset, 15 * 512 * kMiB);
}

TEST(Pieces, EveryThreadGetsAShare) {
  EXPECT_EQ(cut({nullptr, 0, 8 * kMiB}, 4 * kMiB, 8).size(), 8U);
  EXPECT_EQ(cut({nullptr, 0, kKiB, 64, kMiB}, 4 * kMiB, 8).size(), 8U);
}

}  // namespace
}  // namespace teralimb::storage
