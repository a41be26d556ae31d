#include "storage/mover.hpp"

#include <pthread.h>

#include <latch>

#include "tests/storage/helpers.hpp"
#include "tests/support/store_doubles.hpp"

namespace teralimb::storage {
namespace {

using namespace std::chrono_literals;
using test::Access;

/// Calls a function before each request.
class HookedStore : public test::StoreWrapper {
 public:
  HookedStore(Store& inner, std::function<void()> hook)
      : StoreWrapper(&inner), hook_(std::move(hook)) {}

 private:
  void before(Access, std::uint64_t) const override { hook_(); }

  std::function<void()> hook_;
};

View all_of(Store& store) { return {&store, 0, store.bytes()}; }

class Moving : public testing::Test {
 protected:
  static constexpr std::uint64_t kPieces = 12;

  Budget budget{"RAM", kMiB};
  test::VectorStore source{Tier::file, random_bytes(kPieces* kPageBytes, 1)};
  test::VectorStore target{Tier::file, kPieces* kPageBytes};
};

TEST_F(Moving, HoldsItsStagingFromTheBudget) {
  const Mover mover(budget, {3, 64 * kKiB});
  EXPECT_EQ(budget.used_bytes(), 192 * kKiB);
  EXPECT_THAT([&] { const Mover more(budget, {1, kMiB}); }, fails_with(ErrorCode::memory, "RAM"));
}

TEST_F(Moving, RefusesSenselessSettingsAndViews) {
  for (const Mover::Settings settings : {Mover::Settings{0, kPageBytes}, {1, 0}, {1, 5000}}) {
    EXPECT_THAT([&] { const Mover mover(budget, settings); },
                fails_with(ErrorCode::invalid_argument, "mover"));
  }
  Mover mover(budget, {});
  const auto expect_refused = [&](const View& from, const std::string& words) {
    EXPECT_THAT(
        [&] {
          mover.copy(from, {&target, 0, 8});
        },
        fails_with(ErrorCode::invalid_argument, words));
  };
  expect_refused({&source, 0, 4, 2, 4}, "same shape");
  expect_refused({nullptr, 0, 8}, "a store");
}

TEST_F(Moving, AnEmptyCopyMakesNoRequest) {
  test::CountingStore counted(target);
  Mover mover(budget, {});
  mover.copy({&source, 0, 0}, {&counted, 0, 0});
  mover.copy({&source, 0, 8, 0}, {&counted, 0, 8, 0});
  EXPECT_EQ(counted.writes(), 0U);
}

TEST_F(Moving, WaitCoversEveryCopyOfTheTransfer) {
  test::DelayedStore slow(target, 2ms);
  Mover mover(budget, {4});
  Mover::Transfer transfer;
  for (std::uint64_t at = 0; at < source.bytes(); at += 2 * kPageBytes) {
    mover.copy({&source, at, 2 * kPageBytes}, {&slow, at, 2 * kPageBytes}, transfer);
  }
  Mover::Transfer moved(std::move(transfer));
  moved.wait();
  EXPECT_TRUE(same_bytes(target.contents(), source.contents()));
}

TEST_F(Moving, AllThreadsWorkOnOneCopyAtOnce) {
  std::latch all_inside(kPieces);
  HookedStore meeting(target, [&] { all_inside.arrive_and_wait(); });
  Mover(budget, {kPieces}).copy(all_of(source), all_of(meeting));
  EXPECT_TRUE(same_bytes(target.contents(), source.contents()));
}

TEST_F(Moving, CopiesBeginInTheOrderAsked) {
  std::string order;
  HookedStore first(target, [&] { order += 'a'; });
  HookedStore second(target, [&] { order += 'b'; });
  Mover mover(budget, {1});
  Mover::Transfer transfer;
  mover.copy(all_of(source), all_of(first), transfer);
  mover.copy(all_of(source), all_of(second));
  EXPECT_EQ(order, std::string(kPieces, 'a') + std::string(kPieces, 'b'));
}

TEST_F(Moving, AFailureAtAnyRequestReachesWaitAndIsThenForgotten) {
  Mover mover(budget, {3});
  for (const Access access : {Access::read, Access::write}) {
    for (std::uint64_t index = 0; index < kPieces; ++index) {
      test::FailingStore from(source, access, index);
      test::FailingStore to(target, access, index);
      Mover::Transfer transfer;
      mover.copy(all_of(from), all_of(to), transfer);
      EXPECT_THAT([&] { transfer.wait(); }, fails_with(ErrorCode::io, "planned"));
      EXPECT_NE(from.has_failed(), to.has_failed());

      source.contents() = random_bytes(source.bytes(), index);
      mover.copy(all_of(source), all_of(target), transfer);
      transfer.wait();
      EXPECT_TRUE(same_bytes(target.contents(), source.contents()));
    }
  }
}

TEST_F(Moving, AFailureStopsItsOwnTransferOnly) {
  test::FailingStore failing(target, Access::write, 2);
  test::CountingStore counted(failing);
  Mover mover(budget, {1});
  Mover::Transfer doomed;
  mover.copy(all_of(source), all_of(counted), doomed);
  mover.copy(all_of(source), all_of(target));
  EXPECT_TRUE(same_bytes(target.contents(), source.contents()));
  EXPECT_EQ(counted.writes(), 3U);
  EXPECT_THAT([&] { doomed.wait(); }, fails_with(ErrorCode::io, "planned"));
}

TEST_F(Moving, DestroyingATransferDropsWhatHasNotBegun) {
  std::latch open(1);
  HookedStore gate(source, [&] { open.wait(); });
  test::CountingStore counted(target);
  Mover mover(budget, {1});
  Mover::Transfer ahead;
  mover.copy(all_of(gate), all_of(target), ahead);
  {
    Mover::Transfer dropped;
    mover.copy(all_of(source), all_of(counted), dropped);
  }
  open.count_down();
  mover.copy(all_of(source), all_of(target));
  EXPECT_EQ(counted.writes(), 0U);
}

TEST_F(Moving, DestroyingATransferWaitsForWhatHasBegun) {
  std::latch begun(1);
  HookedStore slow(source, [&] {
    begun.count_down();
    std::this_thread::sleep_for(20ms);
  });
  test::CountingStore counted(target);
  Mover mover(budget, {1});
  Mover::Transfer transfer;
  mover.copy({&slow, 0, 8}, {&counted, 0, 8}, transfer);
  begun.wait();
  transfer = Mover::Transfer();
  EXPECT_EQ(counted.writes(), 1U);
}

TEST_F(Moving, ATransferMayOutliveItsMover) {
  test::DelayedStore slow(target, 1ms);
  Mover::Transfer transfer;
  Mover(budget, {2}).copy(all_of(source), all_of(slow), transfer);
  transfer.wait();
  EXPECT_TRUE(same_bytes(target.contents(), source.contents()));
}

TEST_F(Moving, AThreadThatCannotStartIsAnError) {
  Mover mover(budget, {2});
  pthread_attr_t usual;
  pthread_attr_t impossible;
  ASSERT_EQ(pthread_getattr_default_np(&usual), 0);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, kGiB * kGiB);
  ASSERT_EQ(pthread_setattr_default_np(&impossible), 0);
  EXPECT_THAT([&] { mover.copy(all_of(source), all_of(target)); },
              fails_with(ErrorCode::memory, "cannot start a thread"));
  pthread_setattr_default_np(&usual);
  pthread_attr_destroy(&usual);
  pthread_attr_destroy(&impossible);

  mover.copy(all_of(source), all_of(target));
  EXPECT_TRUE(same_bytes(target.contents(), source.contents()));
}

}  // namespace
}  // namespace teralimb::storage
