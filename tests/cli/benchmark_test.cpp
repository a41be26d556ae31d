#include "teralimb/benchmark.hpp"

#include <vector>

#include "src/bench/convolution_check.hpp"
#include "src/bench/cufft_baseline.hpp"
#include "src/bench/operands.hpp"
#include "src/bench/timing.hpp"
#include "storage/gpu.hpp"
#include "storage/memory.hpp"
#include "tests/formats/number_files.hpp"

namespace teralimb::bench {
namespace {

using storage::fails_with;

TEST(Timing, SummarisesSamplesByTheirQuartiles) {
  const Timing timing = summarise({5, 100, 3, 1, 4});
  EXPECT_EQ(timing.samples, 5);
  EXPECT_EQ(timing.median_seconds, 4);
  EXPECT_EQ(timing.min_seconds, 1);
  EXPECT_EQ(timing.max_seconds, 100);
  EXPECT_EQ(timing.spread, 0.5);
}

TEST(ProductCheck, AcceptsGmpsProductAndRejectsAnyOther) {
  constexpr std::uint64_t kLimbs = 1000;
  storage::Budget ram("RAM", storage::kMiB);
  const HostLimbs a(ram, kLimbs, 1, 2);
  const HostLimbs b(ram, kLimbs, 2, 2);
  std::vector<std::uint64_t> product(2 * kLimbs);
  mpn_mul_n(product.data(), a.first(kLimbs).data(), b.first(kLimbs).data(), kLimbs);
  const auto store = storage::borrow(storage::Tier::ram, product.data(), 16 * kLimbs);
  const auto staging = storage::allocate_ram(ram, 4096);

  ProductCheck check(a.first(kLimbs), b.first(kLimbs), 2);
  const auto rejects = [&] {
    return fails_with(ErrorCode::wrong_result, "'ram'", [&] { check.check(product, "ram"); }) &&
           fails_with(ErrorCode::wrong_result, "'gpu'",
                      [&] { check.check(*store, *staging, "gpu"); });
  };
  check.check(product, "ram");
  check.check(*store, *staging, "gpu");
  product.back() ^= 1;
  EXPECT_TRUE(rejects());

  const std::vector<std::uint64_t> other = product;
  product.back() ^= 1;
  check.compare_with(other);
  EXPECT_TRUE(rejects());
}

TEST(CufftBaseline, ItsCheckTellsAConvolutionFromAnythingElse) {
  const std::vector<std::uint64_t> a = {0x0004000300020001};
  const std::vector<std::uint64_t> b = {0x0008000700060005};
  const std::vector<double> exact = {5, 16, 34, 60, 61, 52, 32, 0};
  EXPECT_TRUE(is_convolution([&](std::uint64_t i) { return exact[i] + 1e-6; }, a, b));
  EXPECT_FALSE(is_convolution([&](std::uint64_t i) { return exact[i + 1]; }, a, b));
}

TEST(CufftBaseline, PadsLittleAndNeverAPowerOfTwo) {
  EXPECT_EQ(cufft_length(1), 8);
  EXPECT_EQ(cufft_length(1 << 27), 1 << 30);
  for (std::uint64_t limbs = 100; limbs < 100'000; limbs += 97) {
    EXPECT_GE(cufft_length(limbs), 8 * limbs);
    EXPECT_LE(cufft_length(limbs), 9 * limbs);
  }
}

TEST(Benchmark, GivesTheColumnsAskedForInTheirOrder) {
  BenchmarkSettings settings;
  settings.sizes = {1, 20'000};
  settings.columns = {"ram", "cufft", "gmp"};
  settings.min_seconds = 0;
  Options options;
  options.backend = Backend::cpu;
  const std::vector<BenchmarkRow> rows = benchmark_multiply(settings, options);
  ASSERT_EQ(rows.size(), 2);
  for (const BenchmarkRow& row : rows) {
    ASSERT_EQ(row.timings.size(), 3);
    EXPECT_EQ(row.timings[0].backend, row.size == 1 ? "gmp" : "cpu");
    EXPECT_EQ(row.timings[1].why_not_run, "the back end is cpu");
    EXPECT_EQ(row.timings[2].column, "gmp");
    EXPECT_EQ(row.timings[2].samples, 3);
  }
}

TEST(Benchmark, RefusesOperandsThatCannotFitInRam) {
  BenchmarkSettings settings;
  settings.sizes = {std::uint64_t{1} << 45};
  EXPECT_TRUE(fails_with(ErrorCode::memory, "--sizes", [&] { benchmark_multiply(settings); }));
}

TEST(BenchmarkOnGpu, RunsAndChecksEveryColumn) {
  if (storage::find_gpus().gpus.empty()) GTEST_SKIP() << storage::find_gpus().why_none;
  BenchmarkSettings settings;
  settings.sizes = {1, 1000, 1 << 16, 92'682, 5'000'000};
  settings.gmp_limit = 100'000;
  settings.min_seconds = 0;
  for (const BenchmarkRow& row : benchmark_multiply(settings)) {
    for (const Timing& timing : row.timings) {
      EXPECT_EQ(timing.samples == 0, timing.column == "gmp" && row.size > settings.gmp_limit)
          << row.size << " limbs, " << timing.column << ": " << timing.why_not_run;
    }
  }
}

}  // namespace
}  // namespace teralimb::bench
