#include "storage/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "storage/disk_file.hpp"
#include "storage/memory.hpp"
#include "tests/storage/helpers.hpp"
#include "tests/storage/system_calls.hpp"

namespace teralimb::storage {
namespace {

class File : public testing::Test {
 protected:
  void SetUp() override { write_file(path, data); }

  testing::AssertionResult reads(const Store& file, std::uint64_t offset, std::uint64_t bytes,
                                 std::uint64_t ram_offset = 0) {
    const std::span to(ram->address() + ram_offset, bytes);
    std::fill(to.begin(), to.end(), std::byte{0});
    file.read(offset, to);
    return same_bytes(to, std::span(data).subspan(offset, bytes));
  }

  TestFolder folder;
  std::filesystem::path path = folder / "a.bin";
  Bytes data = random_bytes(kMiB + 123, 1);
  Budget budget{"RAM", kGiB};
  std::unique_ptr<Store> ram = allocate_ram(budget, 2 * kMiB);
  Traffic traffic;
  SystemCalls calls;
};

TEST_F(File, ReadsAnyRangeAndCountsIt) {
  const auto file = open_file(path, traffic);
  EXPECT_EQ(file->tier(), Tier::file);
  EXPECT_EQ(file->bytes(), data.size());
  std::uint64_t total_bytes = 0;
  for (const std::uint64_t offset : {0, 1, 4096, 1 << 20}) {
    for (const std::uint64_t ram_offset : {0, 8}) {
      EXPECT_TRUE(reads(*file, offset, data.size() - offset, ram_offset));
      total_bytes += data.size() - offset;
    }
  }
  EXPECT_EQ(traffic.bytes_read, total_bytes);
  EXPECT_EQ(traffic.bytes_written, 0U);
}

TEST_F(File, SurvivesInterruptedAndShortTransfers) {
  calls.interrupt_every_other_transfer = true;
  for (const std::uint64_t most_bytes : {5000, 8192}) {
    calls.most_transfer_bytes = most_bytes;
    EXPECT_TRUE(reads(*open_file(path, traffic), 0, data.size()));
    const auto output = create_output(folder / "b.bin", data.size(), traffic);
    output->write(0, {ram->address(), data.size()});
    output->commit(data.size());
    EXPECT_TRUE(same_bytes(read_file(folder / "b.bin"), data));
  }
  EXPECT_EQ(traffic.bytes_read, 2 * data.size());
  EXPECT_EQ(traffic.bytes_written, 2 * data.size());
}

TEST_F(File, ShrinkingIsAnError) {
  const auto file = open_file(path, traffic);
  std::filesystem::resize_file(path, 200'000);
  EXPECT_THAT([&] { reads(*file, 0, kMiB); }, fails_with(ErrorCode::io, "a.bin shrank"));
  EXPECT_THAT([&] { reads(*file, 199'999, 2); }, fails_with(ErrorCode::io, "a.bin shrank"));
}

TEST_F(File, AFailedReadNamesTheFileAndTheCause) {
  calls.transfer_error = EIO;
  EXPECT_THAT([&] { reads(*open_file(path, traffic), 0, kMiB); },
              fails_with(ErrorCode::io, "cannot read " + path.string() + ": Input/output error"));
}

TEST_F(File, AnInputIsNeverWritten) {
  EXPECT_THAT([&] { open_file(path, traffic)->write(0, Bytes(8)); },
              fails_with(ErrorCode::invalid_argument, "a.bin"));
  EXPECT_TRUE(same_bytes(read_file(path), data));
}

TEST_F(File, OnlyRegularFilesOpen) {
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_THAT([&] { open_file(folder / "pipe", traffic); },
              fails_with(ErrorCode::io, "pipe is not a regular file"));
  EXPECT_THAT([&] { open_file(folder.path(), traffic); }, fails_with(ErrorCode::io, "is a folder"));
  EXPECT_THAT([&] { open_file(folder / "absent", traffic); },
              fails_with(ErrorCode::io, "absent: No such file"));
}

TEST_F(File, IsBufferedWhereDirectOpeningIsRefused) {
  calls.direct_open_error = EINVAL;
  EXPECT_TRUE(reads(*open_file(path, traffic), 0, data.size()));
  EXPECT_EQ(calls.direct_transfers, 0U);
}

class DirectFile : public File {
 protected:
  void SetUp() override {
    File::SetUp();
    if (!Descriptor(AT_FDCWD, path, O_RDONLY | O_DIRECT)) GTEST_SKIP() << "no direct I/O here";
  }
};

TEST_F(DirectFile, TakesOnlyLargeAlignedRequests) {
  const auto file = open_file(path, traffic);
  EXPECT_TRUE(reads(*file, 0, 124 * kKiB));
  EXPECT_TRUE(reads(*file, 512, 256 * kKiB));
  EXPECT_TRUE(reads(*file, 0, 256 * kKiB, 512));
  EXPECT_EQ(calls.direct_transfers, 0U);
  EXPECT_TRUE(reads(*file, kPageBytes, 128 * kKiB + 100));
  EXPECT_EQ(calls.direct_bytes, 128 * kKiB);
}

TEST_F(DirectFile, WritesMixWithBufferedOnes) {
  const auto output = create_output(folder / "b.bin", data.size(), traffic);
  output->write(1, Bytes(data.size() - 1));
  ram->write(0, data);
  output->write(0, {ram->address(), data.size()});
  EXPECT_EQ(calls.direct_bytes, kMiB);
  EXPECT_TRUE(reads(*output, 1, data.size() - 1));
}

TEST_F(DirectFile, FallsBackForGoodWhenATransferIsRefused) {
  calls.direct_transfer_error = EINVAL;
  const auto file = open_file(path, traffic);
  EXPECT_TRUE(reads(*file, 0, kMiB));
  EXPECT_TRUE(reads(*file, 0, kMiB));
  EXPECT_EQ(calls.direct_transfers, 1U);
  EXPECT_EQ(traffic.bytes_read, 2 * kMiB);
}

TEST_F(DirectFile, FallsBackOnceWhenOnlyTheMemoryIsRefused) {
  const auto file = open_file(path, traffic);
  calls.direct_transfer_error = EFAULT;
  EXPECT_TRUE(reads(*file, 0, kMiB));
  calls.direct_transfer_error = 0;
  EXPECT_TRUE(reads(*file, 0, kMiB));
  EXPECT_EQ(calls.direct_bytes, kMiB);
}

}  // namespace
}  // namespace teralimb::storage
