#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <limits>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "storage/forks.hpp"
#include "storage/gpu.hpp"
#include "storage/gpu_calls.hpp"
#include "storage/system.hpp"
#include "teralimb/error.hpp"

namespace teralimb::storage {
namespace {

/// Clears a failure too, or the caller's next check of a kernel launch would report it.
bool succeeded(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

void check(cudaError_t status, const char* action) {
  if (succeeded(status)) return;
  throw Error(ErrorCode::gpu, std::string("cannot ") + action + ": " + cudaGetErrorString(status));
}

void require_gpu() {
  const GpuList& list = find_gpus();
  if (list.gpus.empty()) throw Error(ErrorCode::gpu, "no usable GPU: " + list.why_none);
}

ForkMark cuda_started;

/// Lends a thread a stream for its life. `cudaStreamPerThread` will not do: the driver's destructor
/// waits for each of those, through memory that a forked child does not inherit, and so crashes
/// that child as it exits.
class StreamLoan {
 public:
  explicit StreamLoan(cudaStream_t& stream) : stream_(stream) {}
  StreamLoan(const StreamLoan&) = delete;
  StreamLoan& operator=(const StreamLoan&) = delete;
  ~StreamLoan() {
    if (stream_ == nullptr || cuda_started.is_inherited()) return;
    const std::lock_guard lock(shelf().mutex);
    shelf().spare.push_back(std::exchange(stream_, nullptr));
  }

  static cudaStream_t take() {
    const OnFirstGpu scope;
    const std::lock_guard lock(shelf().mutex);
    std::vector<cudaStream_t>& spare = shelf().spare;
    cudaStream_t stream = nullptr;
    if (spare.empty()) {
      spare.reserve(++shelf().streams);  // so that giving one back cannot fail
      check(cudaStreamCreate(&stream), "make a CUDA stream");
    } else {
      stream = spare.back();
      spare.pop_back();
    }
    return stream;
  }

 private:
  struct Shelf {
    std::mutex mutex;
    std::vector<cudaStream_t> spare;
    std::size_t streams = 0;
  };

  /// Never destroyed, since threads may end while the process does.
  static Shelf& shelf() {
    static auto* const shelf = new Shelf;
    return *shelf;
  }

  cudaStream_t& stream_;
};

cudaStream_t own_stream() {
  // It outlives the loan, because static destructors come later and may still compute.
  thread_local cudaStream_t stream = nullptr;
  if (stream == nullptr) {
    stream = StreamLoan::take();
    thread_local const StreamLoan loan(stream);
  }
  return stream;
}

/// Waits for this thread's stream, then reports `queued`: copies queued before a refused one still
/// use their buffers. The wait spins, since waking from a sleep takes longer than a piece does.
void finish_own_stream(cudaError_t queued, const char* action) {
  const cudaError_t finished = cudaStreamSynchronize(own_stream());
  check(queued, action);
  check(finished, action);
}

bool is_pitch(std::uint64_t stride_bytes, std::uint64_t run_bytes) {
  return run_bytes <= stride_bytes && stride_bytes <= std::numeric_limits<int>::max();
}

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

std::string explain_absence(cudaError_t status) {
  int driver = 0;
  if (!succeeded(cudaDriverGetVersion(&driver)) || driver == 0 || status == cudaErrorStubLibrary) {
    return "no NVIDIA driver is installed";
  }
  if (status == cudaErrorInsufficientDriver) {
    return "the NVIDIA driver supports CUDA " + version_text(driver) + " and this build needs " +
           version_text(CUDART_VERSION);
  }
  if (status == cudaSuccess || status == cudaErrorNoDevice) return "no NVIDIA GPU is visible";
  return std::string("CUDA does not start: ") + cudaGetErrorString(status);
}

GpuList list_gpus() {
  cuda_started.set();
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (!succeeded(status) || count == 0) return {{}, explain_absence(status)};

  GpuList list;
  for (int device = 0; device < count; ++device) {
    cudaDeviceProp properties{};
    int ratio = 0;
    status = cudaGetDeviceProperties(&properties, device);
    if (status == cudaSuccess) {
      status = cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, device);
    }
    if (!succeeded(status)) {
      if (device == 0) list.why_none = explain_absence(status);
      break;
    }
    list.gpus.push_back({.name = properties.name,
                         .total_bytes = properties.totalGlobalMem,
                         .compute_capability = 10 * properties.major + properties.minor,
                         .multiprocessors = properties.multiProcessorCount,
                         .fp32_per_fp64 = ratio,
                         .l2_cache_bytes = static_cast<std::uint64_t>(properties.l2CacheSize)});
  }
  return list;
}

/// It is never destroyed, since static destructors may still compute.
GpuList& gpu_list() {
  static auto* const list = new GpuList(list_gpus());
  return *list;
}

/// CUDA's number for the first of the list.
std::atomic<int> first_device = 0;
std::atomic<bool> is_choice_made = false;

}  // namespace

void prefer_gpu(std::uint64_t index) {
  if (find_gpus().gpus.empty() || is_choice_made.exchange(true)) return;
  std::vector<Gpu>& gpus = gpu_list().gpus;
  first_device = static_cast<int>(index % gpus.size());
  std::rotate(gpus.begin(), gpus.begin() + first_device, gpus.end());
}

OnFirstGpu::OnFirstGpu() {
  require_gpu();
  check(cudaGetDevice(&previous_), "find the current GPU");
  is_choice_made = true;
  if (previous_ != first_device) check(cudaSetDevice(first_device), "select the GPU");
}

void OnFirstGpu::restore() const noexcept {
  // Every thread starts on device 0, and going back to it would start a context there.
  if (previous_ != first_device && previous_ != 0) succeeded(cudaSetDevice(previous_));
}

const GpuList& find_gpus() {
  if (cuda_started.is_inherited()) {
    static const auto* const none = new GpuList{{}, "this process was forked after CUDA started"};
    return *none;
  }
  return gpu_list();
}

std::uint64_t free_gpu_bytes() {
  const OnFirstGpu scope;
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes), "start the GPU");
  return free_bytes;
}

bool is_gpu_address(const void* address) {
  if (address == nullptr || find_gpus().gpus.empty()) return false;
  cudaPointerAttributes attributes{};
  return succeeded(cudaPointerGetAttributes(&attributes, address)) &&
         attributes.type == cudaMemoryTypeDevice && attributes.device == first_device;
}

void* thread_stream() { return own_stream(); }

void finish_stream(void* stream) {
  const OnFirstGpu scope;
  check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "finish a CUDA stream");
}

namespace gpu_calls {

std::byte* allocate(std::uint64_t bytes) {
  const OnFirstGpu scope;
  if (bytes == 0) return nullptr;
  void* address = nullptr;
  const cudaError_t status = cudaMalloc(&address, bytes);
  if (!succeeded(status) && status == cudaErrorMemoryAllocation) {
    throw Error(ErrorCode::memory, "the GPU has " + format_bytes(free_gpu_bytes()) +
                                       " free and cannot give " + format_bytes(bytes) +
                                       "; lower --gpu-memory");
  }
  check(status, "allocate GPU memory");
  return static_cast<std::byte*>(address);
}

void release(std::byte* address) noexcept {
  if (address != nullptr && !cuda_started.is_inherited()) succeeded(cudaFree(address));
}

bool pin(std::byte* address, std::uint64_t bytes) {
  if (find_gpus().gpus.empty()) return false;
  const OnFirstGpu scope;
  return succeeded(cudaHostRegister(address, bytes, cudaHostRegisterPortable));
}

void unpin(std::byte* address) noexcept {
  if (!cuda_started.is_inherited()) succeeded(cudaHostUnregister(address));
}

void copy(const std::byte* from, std::uint64_t from_stride_bytes, std::byte* to,
          std::uint64_t to_stride_bytes, std::uint64_t run_bytes, std::uint64_t runs) {
  if (run_bytes == 0) return;
  const OnFirstGpu scope;
  // The driver may refuse pitches that it did not choose; the runs then go one by one.
  const bool queued_whole =
      runs > 1 && is_pitch(from_stride_bytes, run_bytes) && is_pitch(to_stride_bytes, run_bytes) &&
      succeeded(cudaMemcpy2DAsync(to, to_stride_bytes, from, from_stride_bytes, run_bytes, runs,
                                  cudaMemcpyDefault, own_stream()));
  cudaError_t status = cudaSuccess;
  for (std::uint64_t run = 0; !queued_whole && run < runs && status == cudaSuccess; ++run) {
    status = cudaMemcpyAsync(to + run * to_stride_bytes, from + run * from_stride_bytes, run_bytes,
                             cudaMemcpyDefault, own_stream());
  }
  finish_own_stream(status, "copy to or from the GPU");
}

void zero(std::byte* to, std::uint64_t stride_bytes, std::uint64_t run_bytes, std::uint64_t runs) {
  if (run_bytes == 0) return;
  const OnFirstGpu scope;
  const bool queued_whole =
      runs > 1 && is_pitch(stride_bytes, run_bytes) &&
      succeeded(cudaMemset2DAsync(to, stride_bytes, 0, run_bytes, runs, own_stream()));
  cudaError_t status = cudaSuccess;
  for (std::uint64_t run = 0; !queued_whole && run < runs && status == cudaSuccess; ++run) {
    status = cudaMemsetAsync(to + run * stride_bytes, 0, run_bytes, own_stream());
  }
  finish_own_stream(status, "clear GPU memory");
}

}  // namespace gpu_calls
}  // namespace teralimb::storage
