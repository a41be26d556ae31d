#include <gmp.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "src/bench/convolution_check.hpp"
#include "src/bench/cufft_baseline.hpp"
#include "src/bench/operands.hpp"
#include "src/bench/timing.hpp"
#include "src/engine/runtime.hpp"
#include "storage/gpu.hpp"
#include "storage/memory.hpp"
#include "storage/system.hpp"
#include "teralimb/benchmark.hpp"
#include "teralimb/engine.hpp"
#include "teralimb/error.hpp"

namespace teralimb::bench {
namespace {

using formats::kLimbBytes;

constexpr std::uint64_t kNoLimit = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t kMaxLimbs = std::uint64_t{1} << 48;
constexpr std::uint64_t kStagingBytes = std::uint64_t{64} << 20;

/// In the order that they run: GMP is first, so that the others can be compared with it.
constexpr std::array kColumns = {"gmp", "gpu", "ram", "cufft"};

bool wants(const BenchmarkSettings& settings, const std::string& column) {
  return std::count(settings.columns.begin(), settings.columns.end(), column) != 0;
}

void validate(const BenchmarkSettings& settings) {
  if (settings.sizes.empty() || settings.columns.empty()) {
    throw Error(ErrorCode::invalid_argument, "a benchmark needs at least one size and one column");
  }
  for (const std::uint64_t limbs : settings.sizes) {
    if (limbs == 0 || limbs > kMaxLimbs) {
      throw Error(ErrorCode::invalid_argument, "a benchmark's sizes run from 1 to 2^48 limbs");
    }
  }
  for (const std::string& column : settings.columns) {
    if (std::find(kColumns.begin(), kColumns.end(), column) == kColumns.end()) {
      throw Error(ErrorCode::invalid_argument,
                  "there is no column '" + column + "'; the columns are gpu, ram, gmp, cufft");
    }
  }
}

/// Of the sizes up to `limit`; 0 if there is none.
std::uint64_t largest_size(const BenchmarkSettings& settings, std::uint64_t limit = kNoLimit) {
  std::uint64_t largest = 0;
  for (const std::uint64_t limbs : settings.sizes) {
    if (limbs <= limit) largest = std::max(largest, limbs);
  }
  return largest;
}

Timing not_run(const std::string& reason) {
  Timing timing;
  timing.why_not_run = reason;
  return timing;
}

/// Every size uses the start of the same arrays.
struct HostArrays {
  HostArrays(const BenchmarkSettings& settings, unsigned threads)
      : limbs(largest_size(settings)),
        ram_limbs(wants(settings, "ram") ? limbs : 0),
        gmp_limbs(wants(settings, "gmp") ? largest_size(settings, settings.gmp_limit) : 0),
        budget("RAM", require_ram(2 * kLimbBytes * (limbs + ram_limbs + gmp_limbs))),
        a(budget, limbs, 1, threads),
        b(budget, limbs, 2, threads),
        product(budget, 2 * ram_limbs, 3, threads),
        gmp_product(budget, 2 * gmp_limbs, 4, threads) {}

  static std::uint64_t require_ram(std::uint64_t bytes) {
    const std::uint64_t available_bytes = storage::available_ram_bytes();
    if (bytes <= available_bytes) return bytes;
    throw Error(ErrorCode::memory,
                "the operands and products need " + storage::format_bytes(bytes) + " of RAM and " +
                    storage::format_bytes(available_bytes) + " is free; choose smaller --sizes");
  }

  std::uint64_t limbs, ram_limbs, gmp_limbs;
  storage::Budget budget;
  HostLimbs a, b, product, gmp_product;
};

struct GpuArrays {
  GpuArrays(const HostArrays& host, std::uint64_t limbs, bool with_product)
      : a(storage::allocate_gpu(budget, limbs * kLimbBytes)),
        b(storage::allocate_gpu(budget, limbs * kLimbBytes)) {
    a->write(0, std::as_bytes(host.a.first(limbs)));
    b->write(0, std::as_bytes(host.b.first(limbs)));
    if (!with_product) return;
    product = storage::allocate_gpu(budget, 2 * limbs * kLimbBytes);
    staging = storage::allocate_ram(budget, std::min(product->bytes(), kStagingBytes), true);
  }

  static std::span<std::uint64_t> first(const storage::Store& store, std::uint64_t limbs) {
    return {reinterpret_cast<std::uint64_t*>(store.address()), limbs};
  }

  storage::Budget budget{"benchmark", kNoLimit};
  std::unique_ptr<storage::Store> a, b, product, staging;
};

class MultiplyBenchmark {
 public:
  MultiplyBenchmark(const BenchmarkSettings& settings, const Options& options)
      : settings_(settings),
        threads_(options.threads != 0 ? options.threads : storage::available_threads()),
        host_(settings, threads_),
        engine_(options) {  // after the arrays, so that its default budget allows for them
    if (options.backend == Backend::cpu) {
      why_no_gpu_ = "the back end is cpu";
    } else if (storage::find_gpus().gpus.empty()) {
      why_no_gpu_ = storage::find_gpus().why_none;
    } else {
      if (wants(settings, "gpu") || wants(settings, "cufft")) upload();
      start_gpu();
    }
  }

  BenchmarkRow run(std::uint64_t limbs) {
    BenchmarkRow row{"mul", limbs, 1, std::vector<Timing>(settings_.columns.size())};
    ProductCheck check(host_.a.first(limbs), host_.b.first(limbs), threads_);
    for (const std::string column : kColumns) {
      if (!wants(settings_, column)) continue;
      Timing timing = time_column(column, limbs, check);
      timing.column = column;
      for (std::size_t i = 0; i < row.timings.size(); ++i) {
        if (settings_.columns[i] == column) row.timings[i] = timing;
      }
    }
    return row;
  }

 private:
  /// Takes the largest size that the GPU has room for.
  void upload() {
    for (gpu_limbs_ = host_.limbs; gpu_limbs_ != 0;
         gpu_limbs_ = largest_size(settings_, gpu_limbs_ - 1)) {
      try {
        gpu_.emplace(host_, gpu_limbs_, wants(settings_, "gpu"));
        return;
      } catch (const Error& error) {
        if (error.code() != ErrorCode::memory) throw;
        why_no_gpu_ = "the operands do not fit in GPU memory";
      }
    }
  }

  /// Left to itself, the engine would start the GPU in the middle of some timing. Planning a
  /// product there starts it now.
  void start_gpu() {
    constexpr storage::Tier kGpu = storage::Tier::gpu;
    engine::Runtime& runtime = engine::Runtime::of(engine_);
    const auto turn = runtime.take_turn();
    try {
      static_cast<void>(runtime.plan({1, 1, false, kGpu, kGpu, kGpu}));
    } catch (const Error&) {
      // Any column that needs the GPU meets the same error, and reports it.
    }
  }

  Timing time_column(const std::string& column, std::uint64_t limbs, ProductCheck& check) {
    if (column == "gmp") return time_gmp(limbs, check);
    try {
      if (column == "ram") return time_ram(limbs, check);
      if (limbs > gpu_limbs_) return not_run(why_no_gpu_);
      return column == "gpu" ? time_gpu(limbs, check) : time_cufft(limbs);
    } catch (const Error& error) {
      const bool cufft_cannot_run = column == "cufft" && error.code() == ErrorCode::gpu;
      if (error.code() != ErrorCode::memory && !cufft_cannot_run) throw;
      return not_run(error.what());
    }
  }

  Timing time_gmp(std::uint64_t limbs, ProductCheck& check) const {
    if (limbs > settings_.gmp_limit) {
      return not_run("above the limit of " + std::to_string(settings_.gmp_limit) + " limbs");
    }
    const std::span<std::uint64_t> product = host_.gmp_product.first(2 * limbs);
    const std::uint64_t* const a = host_.a.first(limbs).data();
    const std::uint64_t* const b = host_.b.first(limbs).data();
    const auto size = static_cast<mp_size_t>(limbs);
    Timing timing = time_calls([&] { mpn_mul(product.data(), a, size, b, size); }, settings_);
    timing.backend = "gmp";
    check.check(product, "gmp");
    check.compare_with(product);
    return timing;
  }

  Timing time_ram(std::uint64_t limbs, const ProductCheck& check) {
    const std::span<std::uint64_t> product = host_.product.first(2 * limbs);
    const std::span<const std::uint64_t> a = host_.a.first(limbs);
    const std::span<const std::uint64_t> b = host_.b.first(limbs);
    Timing timing = time_calls([&] { engine_.multiply(product, a, b); }, settings_);
    timing.backend = engine_.plan(limbs, limbs).backend;
    check.check(product, "ram");
    return timing;
  }

  Timing time_gpu(std::uint64_t limbs, const ProductCheck& check) {
    const std::span<std::uint64_t> product = GpuArrays::first(*gpu_->product, 2 * limbs);
    const std::span<const std::uint64_t> a = GpuArrays::first(*gpu_->a, limbs);
    const std::span<const std::uint64_t> b = GpuArrays::first(*gpu_->b, limbs);
    Timing timing = time_calls([&] { engine_.multiply(product, a, b, on_gpu()); }, settings_);
    timing.backend = "cuda";
    check.check(*gpu_->product, *gpu_->staging, "gpu");
    return timing;
  }

  Timing time_cufft(std::uint64_t limbs) {
    std::unique_ptr<CufftBaseline> baseline;
    try {
      baseline = make_cufft_baseline(limbs);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::memory) throw;
      engine_.release_memory();
      baseline = make_cufft_baseline(limbs);
    }
    const std::uint64_t* const a = GpuArrays::first(*gpu_->a, limbs).data();
    const std::uint64_t* const b = GpuArrays::first(*gpu_->b, limbs).data();
    Timing timing = time_calls([&] { baseline->run(a, b); }, settings_);
    timing.backend = "cufft";
    if (!is_convolution([&](std::uint64_t index) { return baseline->coefficient(index); },
                        host_.a.first(limbs), host_.b.first(limbs))) {
      throw Error(ErrorCode::wrong_result,
                  "cuFFT's convolution of " + std::to_string(limbs) + " limbs is wrong");
    }
    return timing;
  }

  const BenchmarkSettings& settings_;
  unsigned threads_;
  HostArrays host_;
  std::optional<GpuArrays> gpu_;
  std::uint64_t gpu_limbs_ = 0;
  std::string why_no_gpu_;
  Engine engine_;
};

}  // namespace
}  // namespace teralimb::bench

namespace teralimb {

std::vector<BenchmarkRow> benchmark_multiply(const BenchmarkSettings& settings,
                                             const Options& options) {
  bench::validate(settings);
  bench::MultiplyBenchmark benchmark(settings, options);
  std::vector<BenchmarkRow> rows;
  for (const std::uint64_t limbs : settings.sizes) {
    rows.push_back(benchmark.run(limbs));
    if (settings.on_row) settings.on_row(rows.back());
  }
  return rows;
}

}  // namespace teralimb
