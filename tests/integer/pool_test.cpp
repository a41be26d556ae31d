#include "storage/pool.hpp"

#include <gtest/gtest.h>

#include <map>

#include "src/integer/large.hpp"
#include "storage/memory.hpp"
#include "teralimb/constants.hpp"
#include "teralimb/modulus.hpp"
#include "teralimb/trees.hpp"
#include "tests/integer/values.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/folder.hpp"

namespace teralimb::integer {
namespace {

using storage::Block;
using storage::Heap;
using storage::kLimbBytes;
using storage::Tier;
using test::fails_with;
using test::same_value;

TEST(HeapTest, PiecesNeverOverlapAndEverySlabGoesBack) {
  storage::Budget budget("RAM", 8 << 20);
  Heap heap([&](Word bytes) { return storage::allocate_ram(budget, bytes); });
  heap.limit(budget, budget.limit_bytes());
  std::mt19937_64 random(20261225);
  std::map<const std::byte*, Heap::Piece> taken;
  Word refusals = 0;
  for (int round = 0; round < 5000; ++round) {
    const Word bytes = 1 + random() % (Word{1} << random() % 22);
    const std::optional<Heap::Piece> piece = heap.take(bytes);
    if (piece) {
      ASSERT_GE(piece->bytes, bytes);
      ASSERT_LE(piece->offset + piece->bytes, piece->store->bytes());
      const std::byte* start = piece->store->address() + piece->offset;
      const auto next = taken.lower_bound(start);
      ASSERT_TRUE(next == taken.end() || start + piece->bytes <= next->first);
      ASSERT_TRUE(next == taken.begin() ||
                  std::prev(next)->first + std::prev(next)->second.bytes <= start);
      taken[start] = *piece;
    }
    refusals += piece ? 0 : 1;
    for (int count = piece ? 0 : 9; count > 0 && !taken.empty(); --count) {
      const auto victim = std::next(taken.begin(), static_cast<long>(random() % taken.size()));
      heap.give_back(victim->second);
      taken.erase(victim);
    }
  }
  EXPECT_GT(refusals, 0U);
  for (const auto& entry : taken) heap.give_back(entry.second);
  heap.trim();
  EXPECT_EQ(budget.used_bytes(), 0U);
}

TEST(PoolTest, CompactingClosesGapsAndKeepsEveryLimb) {
  storage::Pool pool((8 << 20) + 1000, {}, {});
  const auto lock = pool.lock();
  pool.start_mover(Tier::ram, 1);
  pool.reserve(Tier::ram, pool.limit_bytes(Tier::ram));
  std::mt19937_64 random(20261229);
  const auto limbs_of = [](const Block& block) {
    return std::span(reinterpret_cast<Word*>(block.piece.store->address() + block.piece.offset),
                     block.limbs);
  };
  std::vector<std::pair<Slice, test::Number>> numbers;
  for (Word limbs = 30'000; pool.spare_bytes(Tier::ram) > 1 << 19;
       limbs = 4000 + random() % 50'000) {
    const auto& [slice, value] =
        numbers.emplace_back(pool.make_block(limbs), test::random_limbs(limbs, random));
    pool.place_low(*slice.block);
    std::ranges::copy(value, limbs_of(*slice.block).begin());
  }
  std::erase_if(numbers, [](const auto& number) { return number.first.block->id % 3 == 1; });

  const Word spare = pool.spare_bytes(Tier::ram);
  const Word bytes = spare / storage::kPageBytes * storage::kPageBytes;
  ASSERT_TRUE(pool.is_crowded(Tier::ram, bytes));
  pool.compact(Tier::ram, bytes);
  EXPECT_FALSE(pool.is_crowded(Tier::ram, bytes));
  EXPECT_EQ(pool.spare_bytes(Tier::ram), spare);
  for (const auto& [slice, value] : numbers)
    EXPECT_TRUE(std::ranges::equal(limbs_of(*slice.block), value));
}

TEST(PoolTest, KeepsInRamWhatScratchHasNoRoomFor) {
  const test::TestFolder folder;
  storage::Pool pool(8 << 20, {folder.path()}, {}, {3 << 19});
  const auto lock = pool.lock();
  pool.start_mover(Tier::ram, 1);
  std::vector<Slice> numbers;
  for (int i = 0; i < 3; ++i) pool.place_low(*numbers.emplace_back(pool.make_block(1 << 17)).block);
  pool.reclaim(Tier::ram, UINT64_MAX);
  pool.place_low(*numbers.emplace_back(pool.make_block(1 << 17)).block, 8 << 20);
  EXPECT_TRUE(numbers[0].block->is_in(Tier::file));
  for (const Slice& x : std::span(numbers).subspan(1)) EXPECT_TRUE(x.block->is_in(Tier::ram));
}

class Faults : public testing::Test {
 protected:
  Faults() : engine_(options()), scope_(engine_) {}

  Options options() {
    Options chosen;
    chosen.backend = Backend::cpu;
    chosen.threads = 1;
    chosen.warning = [this](std::string_view) { ++warnings_; };
    chosen.progress = [this](const Progress&) { strike(); };
    return chosen;
  }

  /// Before step `target_`, flips a bit of the block that was made last and holds limbs.
  void strike() {
    if (steps_++ != target_) return;
    const Block* newest = nullptr;
    for (const auto& entry : product::state_of(engine_).pool.blocks()) {
      if (entry.second->is_in(Tier::ram)) newest = entry.second;
    }
    if (newest != nullptr) flip(*newest);
  }

  void flip(const Block& block) {
    block.piece.store->address()[block.piece.offset + random_() % (block.limbs * kLimbBytes)] ^=
        std::byte{4};
  }

  /// Strikes steps all through the work, the last ones too. Each run is right or throws.
  void expect_never_wrong(const std::function<bool()>& is_right) {
    steps_ = 0;
    ASSERT_TRUE(is_right());
    const Word steps = steps_;
    Word caught = 0;
    for (target_ = 0;
         target_<steps; target_ += target_ + 20> steps ? 1 : 1 + random_() % (steps / 30 + 1)) {
      steps_ = 0;
      try {
        ASSERT_TRUE(is_right()) << "step " << target_;
      } catch (const Error& error) {
        ASSERT_EQ(error.code(), ErrorCode::wrong_result) << error.what();
        ++caught;
      }
    }
    EXPECT_GT(warnings_, caught) << "no fault was mended by a second try";
  }

  Engine engine_;
  EngineScope scope_;
  std::mt19937_64 random_{20261225};
  Word warnings_ = 0;
  Word steps_ = 0;
  Word target_ = ~Word{0};
};

TEST_F(Faults, AFlippedBitNeverGivesAWrongQuotientOrRoot) {
  const mpz_class a = test::to_mpz(test::random_limbs(12'000, random_));
  const mpz_class b = test::to_mpz(test::random_limbs(5000, random_));
  const mpz_class expected = sqrt(a / b * a + (a >> 999));
  const auto value = [&](const mpz_class& x) {
    const Word target = std::exchange(target_, ~Word{0});
    Integer made = test::from_mpz(x);
    target_ = target;
    return made;
  };
  expect_never_wrong([&] {
    const Integer x = value(a);
    const Integer y = value(b);
    steps_ = 0;
    return sqrt(x / y * x + (x >> 999)).to_string() == expected.get_str();
  });
}

TEST_F(Faults, AFlippedBitNeverGivesAWrongDigitOfPi) {
  const std::string expected = constant_digits(engine_, {Constant::pi, 60'000});
  expect_never_wrong([&] { return constant_digits(engine_, {Constant::pi, 60'000}) == expected; });
}

TEST_F(Faults, AFlippedBitNeverGivesAWrongRemainderOrSharedFactor) {
  const mpz_class x = test::to_mpz(test::random_limbs(2100, random_));
  std::vector<Integer> moduli;
  std::vector<Integer> expected;
  // Even moduli hide the most from a check of the fractions alone.
  for (int i = 0; i < 75; ++i) {
    const mpz_class modulus = test::to_mpz(test::random_limbs(20, random_)) << 640;
    moduli.push_back(test::from_mpz(modulus));
    expected.push_back(test::from_mpz(x % modulus));
  }
  expect_never_wrong([&] { return remainders(test::from_mpz(x), moduli) == expected; });
  target_ = ~Word{0};
  expected = batch_gcd(moduli);
  expect_never_wrong([&] { return batch_gcd(moduli) == expected; });
}

TEST_F(Faults, ANumberThatChangesAtRestSpoilsNoResultThatIsReadWhole) {
  const Integer x = Integer::from_limbs(test::random_limbs(6000, random_));
  const Integer y = Integer::from_limbs(test::random_limbs(6000, random_)) >> 99;
  flip(*Access::large(x)->magnitude.slice.block);
  const auto read = [](const Integer& result) { test::to_mpz(result); };
  const std::vector<std::function<void()>> operations = {[&] { read(x + y); },
                                                         [&] { read(Integer(x - y) += 1); },
                                                         [&] { read(x * 3); },
                                                         [&] { read(x << 3); },
                                                         [&] { read(x >> 100'001); },
                                                         [&] { read(low_bits(x, 200'001)); },
                                                         [&] { read(x >> 64 * 3'000); },
                                                         [&] { read(low_bits(x, 64 * 3'000)); },
                                                         [&] { read(x & y); },
                                                         [&] { read(x | y); },
                                                         [&] { read(x ^ y); },
                                                         [&] { read(-x ^ y); },
                                                         [&] { (void)(x * y); },
                                                         [&] { (void)(x * (y >> 370'000)); },
                                                         [&] { (void)(x / (y >> 200'000)); },
                                                         [&] { (void)(x / 7); },
                                                         [&] { (void)(x % 7); },
                                                         [&] { (void)(x % y); },
                                                         [&] { sqrt(x); },
                                                         [&] { gcd(x, y); },
                                                         [&] { popcount(x); },
                                                         [&] { (void)Modulus(y).square(x); },
                                                         [&] { (void)x.to_string(); },
                                                         [&] { (void)x.to_string(16); },
                                                         [&] { (void)x.to_string(8); },
                                                         [&] { read(x); },
                                                         [&] {
                                                           save(x, {"/dev/null", "bin"});
                                                         }};
  for (std::size_t i = 0; i < operations.size(); ++i) {
    EXPECT_THAT(operations[i], fails_with(ErrorCode::wrong_result, "residue check")) << i;
  }
}

TEST(PoolTest, ThousandsOfSpilledNumbersShareAFewFiles) {
  const test::TestFolder folder;
  Options options;
  options.backend = Backend::cpu;
  options.memory = 1 << 20;
  options.scratch = {folder.path()};
  Engine engine(options);
  const EngineScope scope(engine);
  const auto open_files = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto before = open_files();
  std::vector<Integer> numbers;
  for (int i = 1; i <= 2000; ++i) numbers.push_back(Integer(i) << 64 * kSmallLimbs);
  EXPECT_LT(open_files() - before, 250);
  for (int i = 1; i <= 2000; i += 37)
    EXPECT_TRUE(same_value(numbers[i - 1] >> 64 * kSmallLimbs, i));
  numbers.clear();
  EXPECT_EQ(product::state_of(engine).pool.scratch().budget().used_bytes(), 0U);
}

}  // namespace
}  // namespace teralimb::integer
