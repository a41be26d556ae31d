#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace teralimb::storage {

struct Gpu {
  std::string name;
  std::uint64_t total_bytes = 0;
  int compute_capability = 0;  ///< 90 for 9.0
  int multiprocessors = 0;
  int fp32_per_fp64 = 0;  ///< how many times slower FP64 is than FP32
  std::uint64_t l2_cache_bytes = 0;
};

struct GpuList {
  std::vector<Gpu> gpus;
  std::string why_none;  ///< such as "no NVIDIA driver is installed"
};

/// The visible GPUs; work runs on the first. Found once, without starting a context.
const GpuList& find_gpus();

/// Makes another GPU the first, counting round and round, unless one has been used already. No
/// other thread may be using the list.
void prefer_gpu(std::uint64_t index);

/// Makes the first GPU current for a scope, on a thread whose owner may have chosen another.
class OnFirstGpu {
 public:
  OnFirstGpu();
  OnFirstGpu(const OnFirstGpu&) = delete;
  OnFirstGpu& operator=(const OnFirstGpu&) = delete;
  ~OnFirstGpu() { restore(); }

 private:
  void restore() const noexcept;

  int previous_ = 0;
};

/// Starts the first GPU's context if need be.
std::uint64_t free_gpu_bytes();

/// Whether `address` is memory of the first GPU.
bool is_gpu_address(const void* address);

/// The calling thread's own `cudaStream_t`. Unlike the default stream, it runs beside the movers'.
void* thread_stream();

/// Returns when the work queued on a `cudaStream_t` is done.
void finish_stream(void* stream);

}  // namespace teralimb::storage
