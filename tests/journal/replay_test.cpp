#include <gmpxx.h>

#include <cerrno>

#include "src/integer/home.hpp"
#include "src/journal/record.hpp"
#include "teralimb/integer.hpp"
#include "tests/journal/jobs.hpp"

namespace teralimb::test {
namespace {

using journal::Word;

class Replays : public JobTest {
 protected:
  Replays() {
    options.checkpoint_seconds = 1e9;
    options.progress = [this, count = options.progress](const Progress& progress) {
      if (strike && ticks >= first_strike) strike();
      count(progress);
    };
  }

  /// Returns whether it resumed.
  bool compute() {
    Engine engine(options);
    const EngineScope scope(engine);
    vault = &integer::Home::of(engine::Runtime::of(engine)).vault;
    engine::ResumableJob kept(engine::Runtime::of(engine), "integers");
    ticks = 0;
    const Integer x(text);
    const Integer y = x >> 60'000;
    EXPECT_TRUE((x * y / (y + 1) + x).to_string() == expected);
    kept.finish();
    return kept.resumed();
  }

  void flip_a_number(bool newest) {
    std::vector<const integer::Block*> written;
    for (const auto& entry : vault->blocks()) {
      if (entry.second->is_in(storage::Tier::ram)) written.push_back(entry.second);
    }
    if (written.empty()) return;
    const integer::Block& block = newest ? *written.back() : *written[random() % written.size()];
    block.piece.store->address()[block.piece.offset + random() % (8 * block.limbs)] ^= std::byte{4};
  }

  /// Strikes a run from ticks all through the job, and cancels it a while later, which takes a
  /// checkpoint. The next run must be right. Returns how many of those had to try something again.
  unsigned expect_the_next_run_to_recover(const std::function<void()>& each_tick) {
    compute();
    const std::uint64_t all_ticks = ticks;
    unsigned retried = 0;
    for (first_strike = 0; first_strike < all_ticks && !HasFailure();
         first_strike += 1 + random() % (all_ticks / 20)) {
      SCOPED_TRACE(first_strike);
      strike = each_tick;
      most_ticks = first_strike + 1 + random() % (all_ticks / 3);
      try {
        compute();
      } catch (const Error& error) {
        EXPECT_THAT(error.code(), testing::AnyOf(ErrorCode::wrong_result, ErrorCode::interrupted));
        strike = {};
        most_ticks = ~std::uint64_t{0};
        warnings.clear();
        retried += compute() && !warnings.empty() ? 1 : 0;
      }
    }
    return retried;
  }

  PowerCuts disk;
  integer::Vault* vault = nullptr;
  std::function<void()> strike;
  std::uint64_t first_strike = 0;
  const mpz_class value = (mpz_class(1) << 150'000) / 1'000'003;
  const std::string text = value.get_str();
  const std::string expected =
      mpz_class(value * (value >> 60'000) / ((value >> 60'000) + 1) + value).get_str();
};

TEST_F(Replays, ANumberThatFlipsAtRestNeverFailsTheResumedJob) {
  const auto flip_once = [this] {
    if (ticks == first_strike) flip_a_number(false);
  };
  EXPECT_GT(expect_the_next_run_to_recover(flip_once), 0);
}

TEST_F(Replays, FaultsInBothTriesNeverFailTheResumedJob) {
  EXPECT_GT(expect_the_next_run_to_recover([this] { flip_a_number(true); }), 0);
}

TEST_F(Replays, ASpoiltNumberIsNotSavedAndTheCheckpointBeforeStands) {
  const auto job = [&](bool flips) {
    Engine engine(options);
    const EngineScope scope(engine);
    vault = &integer::Home::of(engine::Runtime::of(engine)).vault;
    const engine::ResumableJob kept(engine::Runtime::of(engine), "integers");
    const Integer x(text);
    if (flips) flip_a_number(true), most_ticks = ticks;
    return (x + 1).to_string();
  };
  most_ticks = 3;
  EXPECT_THAT([&] { job(false); }, fails_with(ErrorCode::interrupted, "cancelled"));
  const Image before = image_of(checkpoint);
  ASSERT_FALSE(before.empty());
  most_ticks = ~std::uint64_t{0};
  EXPECT_THAT([&] { job(true); }, fails_with(ErrorCode::interrupted, "cancelled"));
  EXPECT_TRUE(image_of(checkpoint) == before);
  most_ticks = ~std::uint64_t{0};
  EXPECT_TRUE(job(false) == mpz_class(value + 1).get_str());
}

TEST_F(Replays, AFullOrFailingDiskStopsTheJobAndItResumesOnceMended) {
  options.checkpoint_seconds = 0;
  for (const int error : {ENOSPC, EIO}) {
    disk.calls = 0;
    disk.failing_call = 200 + random() % 200;
    disk.error = error;
    EXPECT_THAT([&] { compute(); },
                fails_with(error == EIO ? ErrorCode::io : ErrorCode::space, checkpoint.string()));
  }
  disk.failing_call = ~std::uint64_t{0};
  options.checkpoint_seconds = 1e9;
  EXPECT_TRUE(compute());
}

TEST_F(Replays, StepsOfALaterVersionAreRefusedAndLeftIntact) {
  most_ticks = 20;
  EXPECT_THROW(compute(), Error);
  const std::filesystem::path path = checkpoint / "teralimb.journal.1";
  std::vector<Word> words(std::filesystem::file_size(path) / sizeof(Word));
  read_text(path).copy(reinterpret_cast<char*>(words.data()), words.size() * sizeof(Word));
  journal::Record record = journal::decode(words, path);
  ASSERT_EQ(record.steps.words.at(0)++, 1);
  words = journal::encode(record);
  std::ofstream(path) << std::string_view(reinterpret_cast<char*>(words.data()), 8 * words.size());

  const Image before = image_of(checkpoint);
  most_ticks = ~std::uint64_t{0};
  EXPECT_THAT([&] { compute(); }, fails_with(ErrorCode::format, "steps of version 2"));
  EXPECT_TRUE(image_of(checkpoint) == before);
}

}  // namespace
}  // namespace teralimb::test
