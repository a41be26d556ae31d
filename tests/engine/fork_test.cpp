#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <optional>

#include "storage/gpu.hpp"
#include "teralimb/engine.hpp"
#include "teralimb/integer.hpp"
#include "teralimb/teralimb.h"
#include "tests/support/errors.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/numbers.hpp"

namespace teralimb::test {
namespace {

constexpr int kPassed = 7;

class Fork : public testing::Test {
 protected:
  void SetUp() override {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
    GTEST_SKIP() << "a sanitizer's own state does not survive a fork with threads";
#endif
    options.threads = 2;
    options.memory = 64 << 20;
    options.scratch = {folder.path()};
    options.tuning_folder = folder.path();
  }

  void expect_right(Engine engine) const {
    Number product(expected.size());
    engine.multiply(product, a, b);
    EXPECT_TRUE(same_limbs(product, expected));
  }

  /// The child leaves by `exit`, with words in a buffer and a handler of its own that adds more.
  void in_child(const std::function<void()>& work) {
    static std::FILE* last_words = nullptr;
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      work();
      last_words = std::fopen((folder / "words").c_str(), "w");
      std::fputs("done, ", last_words);
      std::atexit([] { std::fputs("goodbye", last_words); });
      std::exit(HasFailure() ? 1 : kPassed);
    }
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == kPassed) << status;
    EXPECT_EQ(read_text(folder / "words"), "done, goodbye");
  }

  void expect_parent_and_child_to_go_their_own_ways(Backend backend) {
    options.backend = backend;
    options.strategy = Strategy::two_pass;
    std::optional<Engine> engine(options);
    expect_right(*engine);
    expect_right(current_engine());
    Integer x = [&] {
      const EngineScope scope(*engine);
      return Integer::from_limbs(a) * Integer::from_limbs(b);
    }();

    in_child([&] {
      const auto is_refused = fails_with(ErrorCode::invalid_argument, "forked from");
      EXPECT_THAT([&] { engine->release_memory(); }, is_refused);
      EXPECT_THAT([&] { x += x; }, is_refused);
      x = 0;
      engine.reset();
      expect_right(current_engine());
      options.backend = Backend::automatic;
      expect_right(Engine(options));
      if (backend == Backend::cuda) {
        options.backend = backend;
        EXPECT_THAT([&] { expect_right(Engine(options)); }, fails_with(ErrorCode::gpu, "forked"));
      }
    });

    expect_right(*engine);
    Number limbs(expected.size());
    x.to_limbs(limbs);
    EXPECT_TRUE(same_limbs(limbs, expected));
  }

  TestFolder folder;
  Options options;
  std::mt19937_64 random{11};
  const Number a = random_limbs(100'000, random);
  const Number b = random_limbs(90'000, random);
  const Number expected = reference_product(a, b);
};

TEST_F(Fork, AChildGetsEnginesOfItsOwnAndLeavesItsParentsAlone) {
  expect_parent_and_child_to_go_their_own_ways(Backend::cpu);
}

TEST_F(Fork, AnEngineThatWasNeverUsedServesAChild) {
  options.backend = Backend::cpu;
  const Engine unused(options);
  expect_right(Engine(options));
  in_child([&] { expect_right(unused); });
}

TEST_F(Fork, TheCApiServesParentAndChild) {
  const auto multiply = [&] {
    Number product(expected.size());
    EXPECT_EQ(teralimb_mul(product.data(), a.data(), a.size(), b.data(), b.size()), TERALIMB_OK);
    EXPECT_TRUE(same_limbs(product, expected));
  };
  multiply();
  in_child(multiply);
}

using ForkGpu = Fork;

TEST_F(ForkGpu, AChildComputesOnTheCpuAndExitsAsItMeansTo) {
  if (storage::find_gpus().gpus.empty()) GTEST_SKIP() << storage::find_gpus().why_none;
  expect_parent_and_child_to_go_their_own_ways(Backend::cuda);
}

}  // namespace
}  // namespace teralimb::test
