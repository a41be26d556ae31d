#include "storage/budget.hpp"

#include <thread>

#include "tests/storage/helpers.hpp"

namespace teralimb::storage {
namespace {

TEST(Budget, GivesUpToItsLimitAndNoMore) {
  Budget budget("disk", 3 * kMiB, ErrorCode::space);
  const auto first = budget.take(2 * kMiB);
  EXPECT_THAT([&] { (void)budget.take(2 * kMiB); },
              fails_with(ErrorCode::space, "disk budget of 3 MiB has 1 MiB left and 2 MiB"));
  EXPECT_THAT([&] { (void)budget.take(UINT64_MAX); }, fails_with(ErrorCode::space, "16 EiB"));
  const auto rest = budget.take(kMiB);
  EXPECT_EQ(budget.used_bytes(), 3 * kMiB);
}

TEST(Budget, AMovedLeaseIsReturnedOnce) {
  Budget budget("RAM", 100);
  {
    Budget::Lease first = budget.take(10);
    Budget::Lease second(std::move(first));
    EXPECT_EQ(budget.used_bytes(), 10U);
    second = budget.take(30);
    EXPECT_EQ(budget.used_bytes(), 30U);
  }
  EXPECT_EQ(budget.used_bytes(), 0U);
}

TEST(Budget, KeepsItsPeakUntilReset) {
  Budget budget("RAM", 100);
  const auto kept = budget.take(5);
  (void)budget.take(60);
  (void)budget.take(20);
  EXPECT_EQ(budget.peak_bytes(), 65U);
  budget.reset_peak();
  EXPECT_EQ(budget.peak_bytes(), 5U);
}

TEST(Budget, ThreadsTogetherGetExactlyTheLimit) {
  Budget budget("RAM", 10'000);
  std::vector<std::vector<Budget::Lease>> held(4);
  {
    std::vector<std::jthread> threads(held.size());
    for (std::size_t index = 0; index < held.size(); ++index) {
      threads[index] = std::jthread([&, index] {
        EXPECT_THAT(
            [&] {
              for (int taken = 0; taken <= 10'000; ++taken) held[index].push_back(budget.take(1));
            },
            fails_with(ErrorCode::memory, "0 B left"));
      });
    }
  }
  EXPECT_EQ(held[0].size() + held[1].size() + held[2].size() + held[3].size(), 10'000U);
  EXPECT_EQ(budget.peak_bytes(), 10'000U);
}

}  // namespace
}  // namespace teralimb::storage
