#include "src/product/transformed.hpp"

#include "src/product/multiply.hpp"
#include "storage/gpu.hpp"
#include "storage/memory.hpp"
#include "teralimb/engine.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/numbers.hpp"

namespace teralimb::test {
namespace {

struct TwoPasses {
  std::string name;
  Backend backend = Backend::cpu;
  std::uint64_t memory = 0;
  std::uint64_t limbs = 0;
  bool recurses = false;
};

std::ostream& operator<<(std::ostream& out, const TwoPasses& how) { return out << how.name; }

class KeptTransforms : public testing::TestWithParam<TwoPasses> {
 protected:
  void SetUp() override {
    if (GetParam().backend == Backend::cuda && storage::find_gpus().gpus.empty())
      GTEST_SKIP() << storage::find_gpus().why_none;
    start(0);
  }

  void start(std::uint64_t scratch_limit) {
    Options options;
    options.backend = GetParam().backend;
    options.strategy = Strategy::two_pass;
    options.memory = GetParam().memory;
    options.gpu_memory = 4 << 20;
    options.threads = 2;
    options.scratch = {folder_.path()};
    options.scratch_limit = scratch_limit;
    options.tuning_folder = folder_.path();
    options.warning = [this](std::string_view) { ++warnings_; };
    kept_.drop();
    engine_.emplace(options);
  }

  /// Multiplies the kept factor by a new number, and says what that wrote.
  std::uint64_t multiply_by(std::uint64_t limbs) {
    const Number other = long_runs(limbs, random_);
    Number out(limbs + factor_.size());
    const auto store = [](const Number& x) {
      return storage::borrow(storage::Tier::ram, x.data(), x.size() * sizeof x[0]);
    };
    const auto a = store(other);
    const auto b = store(factor_);
    product::multiply(state(), *store(out), {a.get(), limbs}, {b.get(), factor_.size(), &kept_});
    EXPECT_TRUE(same_limbs(out, reference_product(other, factor_)));
    return state().latest.usage.bytes_written;
  }

  product::EngineState& state() { return product::state_of(engine_.value()); }
  [[nodiscard]] const product::Transformed& kept() const { return kept_; }
  [[nodiscard]] int warnings() const { return warnings_; }

 private:
  TestFolder folder_;
  std::optional<Engine> engine_;
  std::mt19937_64 random_{12};
  Number factor_ = random_limbs(GetParam().limbs, random_);
  product::Transformed kept_;
  int warnings_ = 0;
};

TEST_P(KeptTransforms, SpareALaterProductOneOperandsSweeps) {
  const std::uint64_t limbs = GetParam().limbs;
  const std::uint64_t first_bytes = multiply_by(limbs - 5);
  EXPECT_EQ(state().latest.plan.two_pass.recursions.empty(), !GetParam().recurses);
  // It is the longer operand, and then the shorter.
  EXPECT_LT(multiply_by(limbs - 9), first_bytes / 4 * 3);
  EXPECT_LT(multiply_by(limbs + 9), first_bytes / 4 * 3);
  // Another length has a transform of its own.
  const std::uint64_t shorter_bytes = multiply_by(limbs / 2);
  EXPECT_LT(multiply_by(limbs / 2), shorter_bytes / 4 * 3);
  EXPECT_EQ(warnings(), 0);
}

TEST_P(KeptTransforms, AreComputedAgainAfterAFault) {
  multiply_by(GetParam().limbs);
  const std::uint64_t wrong = 12345;
  storage::Pinned(kept().planes()).write(8000, std::as_bytes(std::span(&wrong, 1)));
  multiply_by(GetParam().limbs);
  multiply_by(GetParam().limbs);
  EXPECT_EQ(warnings(), 1);
}

TEST_P(KeptTransforms, AreNotKeptWhereScratchIsShort) {
  start(20 * GetParam().limbs * sizeof(std::uint64_t));
  multiply_by(GetParam().limbs);
  EXPECT_FALSE(kept().is_computed());
  EXPECT_EQ(state().pool.scratch().budget().used_bytes(), 0);
}

INSTANTIATE_TEST_SUITE_P(Cpu, KeptTransforms,
                         testing::Values(TwoPasses{"rows", Backend::cpu, 4 << 20, 100'000},
                                         TwoPasses{"recursions", Backend::cpu, 512 << 10, 500'000,
                                                   true}),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Gpu, KeptTransforms,
                         testing::Values(TwoPasses{"rows", Backend::cuda, 4 << 20, 500'000}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace teralimb::test
