#include "src/journal/journal.hpp"

#include <sys/stat.h>

#include "storage/checksums.hpp"
#include "storage/memory.hpp"
#include "tests/journal/jobs.hpp"

namespace teralimb::journal {
namespace {

namespace fs = std::filesystem;
using test::fails_with;
using test::flip_bit;
using test::image_of;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const Record kSample{.identity = "mul a b, 9",
                     .sequence = 7,
                     .step = 2,
                     .steps = {{11, 12}, {{3, 800, 0xfeed, {4104}}}},
                     .products_before = 1,
                     .product = {{21}, {{4, 5000, std::nullopt, {8192, 16}}}}};

/// Checkpoints of version 1 are in use, so this never changes.
const std::vector<Word> kVersionOne = {0x4c4e4a424d494c54,
                                       1,
                                       7,
                                       10,
                                       0x2c622061206c756d,
                                       0x3920,  // to the identity
                                       2,
                                       2,
                                       11,
                                       12,
                                       1,
                                       3,
                                       800,
                                       1,
                                       0xfeed,
                                       1,
                                       4104,  // the steps
                                       1,
                                       1,
                                       21,
                                       1,
                                       4,
                                       5000,
                                       0,
                                       0,
                                       2,
                                       8192,
                                       16,  // the product
                                       0xdc3f5f359fdfd414};

TEST(Record, VersionOneIsReadAndWritten) {
  EXPECT_EQ(decode(kVersionOne, "sample"), kSample);
  EXPECT_EQ(encode(kSample), kVersionOne);
}

TEST(Record, AnyFlippedBitOrLostEndIsDamage) {
  for (std::size_t bit = 0; bit < 64 * kVersionOne.size(); ++bit) {
    std::vector<Word> words = kVersionOne;
    words[bit / 64] ^= Word{1} << bit % 64;
    EXPECT_THROW(decode(words, "sample"), storage::Damage);
    EXPECT_THROW(decode(std::span(kVersionOne).first(bit / 64), "sample"), storage::Damage);
  }
}

TEST(Record, ALaterVersionIsRefusedByNumber) {
  std::vector<Word> words = kVersionOne;
  words[1] = 2;
  words.back() = storage::checksum(std::as_bytes(std::span(words).first(words.size() - 1)));
  EXPECT_THAT([&] { decode(words, "sample"); },
              fails_with(ErrorCode::format, "sample is a checkpoint of version 2"));
}

/// Simulates ten hours of a job on a disk of 1 GB/s, and gives what its checkpoints took.
Spending simulate(double job_rate, Word checkpoint_bytes, unsigned& count) {
  constexpr double kRate = 1e9;
  Pace pace(std::nullopt, kRate);
  Spending now;
  Spending spent;
  for (int second = 0; second < 36000; ++second) {
    now = {now.seconds + 1, now.bytes_written + static_cast<Word>(job_rate)};
    if (!pace.is_due(now, checkpoint_bytes)) continue;
    const double seconds = 0.1 + static_cast<double>(checkpoint_bytes) / kRate;
    const Spending after{now.seconds + seconds, now.bytes_written + checkpoint_bytes};
    pace.taken(std::exchange(now, after), after);
    spent = {spent.seconds + seconds, spent.bytes_written + checkpoint_bytes};
    ++count;
  }
  return spent;
}

TEST(Pace, TheDefaultCostsUnderFivePercentOfTimeAndBytes) {
  for (const double job_rate : {0.0, 1e8, 1e9}) {
    for (const Word bytes : {1'000UL, 1'000'000'000UL, 20'000'000'000UL}) {
      unsigned count = 0;
      const Spending spent = simulate(job_rate, bytes, count);
      EXPECT_GE(count, 3);
      EXPECT_LE(spent.seconds, 0.05 * 36000);
      if (job_rate != 0) {
        EXPECT_LE(spent.bytes_written, 0.05 * 36000 * job_rate);
      }
    }
  }
}

TEST(Pace, OnlyLongWorkPaysForForcedCheckpoints) {
  const Spending now{10, Word{1} << 30};
  EXPECT_FALSE(Pace(std::nullopt, 1e9).affords(now, 8, 30));
  EXPECT_TRUE(Pace(std::nullopt, 1e9).affords(now, 8, 600));
  EXPECT_TRUE(Pace(1, 1e9).affords(now, 8, 30));
}

TEST(Pace, AGivenIntervalHoldsWhateverItCosts) {
  Pace pace(60, 1e9);
  EXPECT_FALSE(pace.is_due({59, 0}, 0));
  EXPECT_TRUE(pace.is_due({60, 0}, Word{1} << 40));
  pace.taken({60, 0}, {70, 0});
  EXPECT_FALSE(pace.is_due({129, 0}, 0));
  EXPECT_TRUE(pace.is_quick({129, 0}, 1 << 20));
  EXPECT_FALSE(pace.is_quick({129, 0}, Word{1} << 32));
}

class Journals : public test::JobTest {
 protected:
  std::unique_ptr<Journal> open(const std::string& identity = "job") {
    return std::make_unique<Journal>(checkpoint, identity, Pace(0, 1e9), traffic, options.warning);
  }

  /// A checkpoint of one word and a file full of it.
  static void take(Journal& journal, Word word) {
    const std::vector<Word> limbs(1000, word);
    const auto store = storage::borrow(storage::Tier::ram, limbs.data(), 8000);
    journal.checkpoint({}, [&] { return Part{{word}, {journal.save(*store, 8000, {})}}; });
  }

  void take_three() {
    const auto journal = open();
    journal->begin_product();
    for (const Word word : {1, 2, 3}) take(*journal, word);
  }

  /// The word of the checkpoint that a job would resume from, or 0.
  Word resumed_word() {
    const auto journal = open();
    if (!journal->resumed()) return 0;
    const Part& part = journal->newest().product;
    Word last = 0;
    journal->open(part.data.at(0))->read(7992, std::as_writable_bytes(std::span(&last, 1)));
    EXPECT_THAT(part.words, ElementsAre(last));
    return last;
  }

  storage::Traffic traffic;
};

TEST_F(Journals, TheNewestCheckpointIsResumedAndTwoAreKeptInPrivate) {
  EXPECT_EQ(resumed_word(), 0);
  take_three();
  EXPECT_EQ(resumed_word(), 3);
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_EQ(image_of(checkpoint).size(), 4);
  EXPECT_EQ(fs::status(checkpoint).permissions(), fs::perms::owner_all);
  for (const auto& file : image_of(checkpoint))
    EXPECT_EQ(fs::status(file.first).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Journals, DamageToTheNewestNamesTheFileAndTheOlderIsUsed) {
  take_three();
  const test::Image sound = image_of(checkpoint);
  for (const fs::path& path :
       {checkpoint / "teralimb.journal.1", checkpoint / "teralimb.data.3.0"}) {
    for (const bool cuts : {false, true}) {
      test::restore(sound, checkpoint);
      warnings.clear();
      cuts ? fs::resize_file(path, 50) : flip_bit(path, 50);
      EXPECT_EQ(resumed_word(), 2);
      EXPECT_THAT(warnings, ElementsAre(HasSubstr(path.string() + " is damaged")));
    }
  }
}

TEST_F(Journals, WithNoUsableCheckpointTheJobStartsAgain) {
  take_three();
  flip_bit(checkpoint / "teralimb.journal.1", 0);
  fs::remove(checkpoint / "teralimb.data.2.0");
  EXPECT_EQ(resumed_word(), 0);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("journal.1 is damaged"), HasSubstr("2.0 is missing"),
                                    HasSubstr("starting from the beginning")));
  EXPECT_TRUE(fs::is_empty(checkpoint));
}

TEST_F(Journals, AnotherJobsCheckpointIsRefusedAndLeftIntact) {
  take_three();
  const test::Image before = image_of(checkpoint);
  EXPECT_THAT([&] { open("other"); }, fails_with(ErrorCode::io, "belongs to another job (job)"));
  EXPECT_EQ(image_of(checkpoint), before);
}

TEST_F(Journals, AFolderThatALiveJobHoldsIsRefused) {
  auto live = open();
  Data unnamed = live->new_data(0);
  const fs::path path = live->add_file(unnamed, checkpoint);
  std::ofstream(path) << "in use";
  EXPECT_THAT([&] { open(); }, fails_with(ErrorCode::io, "in use by another job"));
  EXPECT_TRUE(fs::exists(path));
  live.reset();
  EXPECT_NO_THROW(open());
}

TEST_F(Journals, AFinishedJobRemovesItsOwnFilesAndNoOthers) {
  take_three();
  for (const char* name : {"notes", "teralimb.data.1.txt", "teralimb.journal.old"})
    std::ofstream(checkpoint / name) << name;
  std::ofstream(folder / "elsewhere") << "mine";
  fs::create_symlink(folder / "elsewhere", checkpoint / "teralimb.data.9.0");
  open()->finish();
  EXPECT_EQ(image_of(checkpoint).size(), 3);
  EXPECT_TRUE(fs::exists(folder / "elsewhere"));
}

TEST_F(Journals, DataOnAnotherDiskIsFoundAndRemoved) {
  struct stat here {};
  struct stat there {};
  if (stat(folder.path().c_str(), &here) != 0 || stat("/dev/shm", &there) != 0 ||
      here.st_dev == there.st_dev) {
    GTEST_SKIP() << "there is no second file system";
  }
  fs::path path;
  {
    const auto journal = open();
    journal->begin_product();
    storage::Scratch scratch({"/dev/shm"}, traffic);
    Data data = journal->new_data(100);
    journal->create(data, scratch);
    path = journal->paths(data).at(0);
    journal->checkpoint({}, [&] { return Part{{1}, {data}}; });
  }
  EXPECT_EQ(path.parent_path(), "/dev/shm");
  const auto journal = open();
  EXPECT_TRUE(journal->resumed() && fs::exists(path));
  journal->finish();
  EXPECT_FALSE(fs::exists(path));
  EXPECT_TRUE(fs::is_empty(checkpoint));
}

TEST_F(Journals, AFolderInRamGetsAWarning) {
  if (!storage::is_in_ram("/dev/shm")) GTEST_SKIP() << "there is no tmpfs";
  const test::TestFolder in_ram("/dev/shm/");
  options.checkpoint = in_ram.path();
  engine::Runtime runtime(options);
  const engine::ResumableJob job(runtime, "job");
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("lies in RAM")));
}

TEST_F(Journals, AJobWithoutAFolderOrWithinAnotherDoesNothing) {
  engine::Runtime runtime(options);
  const engine::ResumableJob outer(runtime, "outer");
  engine::ResumableJob(runtime, "inner").finish();
  EXPECT_NE(runtime.journal(), nullptr);
  options.checkpoint.clear();
  engine::Runtime plain(options);
  const engine::ResumableJob none(plain, "job");
  EXPECT_EQ(plain.journal(), nullptr);
}

TEST_F(Journals, AFingerprintFollowsTheContentsAndALargeFilesTime) {
  for (const Word bytes : {1 << 10, 5 << 20}) {
    std::ofstream(folder / "input") << std::string(bytes, 'x');
    const auto print = [&] {
      return engine::fingerprint(*storage::open_file(folder / "input", traffic), folder / "input");
    };
    fs::last_write_time(folder / "input", fs::file_time_type::clock::now() - std::chrono::hours(1));
    const std::string before = print();
    EXPECT_EQ(print(), before);
    flip_bit(folder / "input", static_cast<std::streamoff>(bytes / 3));
    EXPECT_NE(print(), before);
  }
}

}  // namespace
}  // namespace teralimb::journal
