#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "teralimb/options.hpp"

namespace teralimb {

/// One way of doing an operation, timed after a warm-up. Times are for one call.
struct Timing {
  std::string column;
  std::string backend;        ///< what did the work: "cuda", "cpu", "gmp" or "cufft"
  std::uint64_t samples = 0;  ///< 0 if it was not run
  std::string why_not_run;
  double median_seconds = 0;
  double min_seconds = 0;
  double max_seconds = 0;
  double spread = 0;  ///< the interquartile range over the median
};

struct BenchmarkRow {
  std::string operation;   ///< "mul"
  std::uint64_t size = 0;  ///< for "mul", the limbs in each operand
  std::uint64_t batch = 1;
  std::vector<Timing> timings;  ///< in the order of `BenchmarkSettings::columns`
};

struct BenchmarkSettings {
  std::vector<std::uint64_t> sizes;
  /// - "gpu": `Engine::multiply_on_gpu`, so compute alone
  /// - "ram": `Engine::multiply` on pageable memory, so with any transfers
  /// - "gmp": GMP's `mpn_mul`, on one thread
  /// - "cufft": an FP64 convolution by cuFFT, with no carries and no guarantee of exactness
  std::vector<std::string> columns = {"gpu", "ram", "gmp", "cufft"};
  /// GMP is not run on larger sizes.
  std::uint64_t gmp_limit = std::uint64_t{1} << 22;
  /// A timing goes on until it has both this many samples and this much time.
  std::uint64_t min_samples = 3;
  double min_seconds = 0.1;
  /// Called as each row is finished. Whatever it throws stops the benchmark.
  std::function<void(const BenchmarkRow&)> on_row;
};

/// Times products of two random operands of each size, and throws `ErrorCode::wrong_result` if one
/// is wrong. Operands and products are held beside the budgets in `options`.
std::vector<BenchmarkRow> benchmark_multiply(const BenchmarkSettings& settings,
                                             const Options& options = {});

}  // namespace teralimb
