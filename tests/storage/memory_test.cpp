#include "storage/memory.hpp"

#include <sys/mman.h>

#include "storage/gpu.hpp"
#include "tests/storage/helpers.hpp"

namespace teralimb::storage {
namespace {

TEST(Ram, IsAlignedAndCostsExactlyItsBytes) {
  Budget budget("RAM", 8 * kMiB);
  for (const std::uint64_t bytes : {0 * kKiB, kKiB, kPageBytes + 1, 2 * kMiB, 5 * kMiB + 3}) {
    const auto store = allocate_ram(budget, bytes);
    EXPECT_EQ(store->tier(), Tier::ram);
    EXPECT_FALSE(store->pinned());
    EXPECT_EQ(budget.used_bytes(), bytes);
    const std::uint64_t alignment = bytes >= 2 * kMiB ? 2 * kMiB : kPageBytes;
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(store->address()) % alignment, 0U);
    const Bytes data = random_bytes(bytes, 1);
    store->write(0, data);
    EXPECT_TRUE(same_bytes({store->address(), bytes}, data));
    EXPECT_TRUE(same_bytes(contents_of(*store), data));
  }
}

TEST(Ram, MapsNothingPastItsLastPageOrAfterItsEnd) {
  Budget budget("RAM", 8 * kMiB);
  const auto is_mapped = [](std::byte* page) { return msync(page, 1, MS_ASYNC) == 0; };
  auto store = allocate_ram(budget, 3 * kMiB);
  std::byte* start = store->address();
  EXPECT_TRUE(is_mapped(start));
  EXPECT_FALSE(is_mapped(start + 3 * kMiB));
  store.reset();
  EXPECT_FALSE(is_mapped(start));
}

TEST(Ram, AFailedAllocationTakesNothing) {
  Budget small("RAM", 100);
  EXPECT_THAT([&] { allocate_ram(small, 101); }, fails_with(ErrorCode::memory, "RAM budget"));
  Budget boundless("RAM", UINT64_MAX);
  for (const std::uint64_t bytes : {kGiB * kGiB, UINT64_MAX}) {
    EXPECT_THAT([&] { allocate_ram(boundless, bytes); }, fails_with(ErrorCode::memory, "--memory"));
  }
  EXPECT_EQ(boundless.used_bytes(), 0U);
}

TEST(Ram, WorksWhetherOrNotItCanBePinned) {
  Budget budget("RAM", kGiB);
  const auto store = allocate_ram(budget, 17 * kMiB + 5, true);
  if (find_gpus().gpus.empty()) {
    EXPECT_FALSE(store->pinned());
  }
  const Bytes data = random_bytes(store->bytes(), 2);
  store->write(0, data);
  EXPECT_TRUE(same_bytes(contents_of(*store), data));
}

TEST(Borrow, ReachesTheCallersMemoryAndNoFurther) {
  Bytes memory(100);
  const auto store = borrow(Tier::ram, memory.data(), memory.size());
  Bytes data = random_bytes(40, 3);
  store->write(60, data);
  EXPECT_TRUE(same_bytes(std::span(memory).subspan(60), data));
  EXPECT_THAT([&] { store->write(61, data); }, fails_with(ErrorCode::invalid_argument, "end"));
  EXPECT_THAT([&] { store->read(-1, data); }, fails_with(ErrorCode::invalid_argument, "end"));
}

TEST(Borrow, RefusesWhatHasNoAddress) {
  const int word = 0;
  EXPECT_THAT([&] { borrow(Tier::file, &word, 1); }, fails_with(ErrorCode::invalid_argument, ""));
  EXPECT_THAT([&] { borrow(Tier::ram, nullptr, 1); }, fails_with(ErrorCode::invalid_argument, ""));
}

}  // namespace
}  // namespace teralimb::storage
