#pragma once

#include <cuda_runtime.h>

#include <limits>
#include <memory>
#include <span>
#include <string>

#include "kernels/cuda/passes.hpp"
#include "teralimb/error.hpp"

namespace teralimb::kernels::cuda {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw Error(ErrorCode::gpu,
              std::string("the GPU failed to ") + action + ": " + cudaGetErrorString(status));
}

template <class Registers>
struct ThreadBlock {
  /// Never undefined: ptxas 13.0 merges a register that enters a loop undefined with another.
  Registers registers{};

  __device__ __forceinline__ unsigned index() const { return blockIdx.x; }

  template <class Phase>
  __device__ __forceinline__ void last_phase(const Phase& phase) {
    phase(threadIdx.x, registers);
  }
  template <class Phase>
  __device__ __forceinline__ void warp_phase(const Phase& phase) {
    last_phase(phase);
    __syncwarp();
  }
  template <class Phase>
  __device__ __forceinline__ void phase(const Phase& phase) {
    last_phase(phase);
    __syncthreads();
  }
};

/// Turing holds 1,024 threads in a multiprocessor.
constexpr unsigned resident_blocks(unsigned wanted) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  return wanted < 4 ? wanted : 4;
#else
  return wanted;
#endif
}

template <class Kernel>
__global__ void __launch_bounds__(kThreads, resident_blocks(Kernel::kBlocksPerMultiprocessor))
    enter(const __grid_constant__ Kernel kernel) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  __shared__ typename Kernel::Shared shared;
  ThreadBlock<typename Kernel::Registers> block;
  kernel.run(block, shared);
}

/// Whether the code that was loaded waits for the kernel before it by itself. It may then be
/// launched early, which hides most of the gap between two short kernels.
template <class Kernel>
bool waits_by_itself() {
  static const bool waits = [] {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, enter<Kernel>), "load a kernel");
    return attributes.ptxVersion >= 90;
  }();
  return waits;
}

/// Launches kernels on the caller's stream, and on side streams that fork from and join it.
class Gpu {
 public:
  Gpu() = default;
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu() {
    for (cudaStream_t side : sides_) {
      if (side != nullptr) cudaStreamDestroy(side);
    }
    if (event_ != nullptr) cudaEventDestroy(event_);
    if (mailbox_ != nullptr) cudaFreeHost(mailbox_);
  }

  void bind(void* stream) { stream_ = static_cast<cudaStream_t>(stream); }

  template <class Kernel>
  void launch(const Kernel& kernel) {
    const Word blocks = kernel.blocks();
    if (blocks == 0) return;
    if (blocks > std::numeric_limits<int>::max()) check(cudaErrorInvalidConfiguration, "launch");
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{static_cast<unsigned>(blocks), kThreads, 0, stream_, &early,
                                    waits_by_itself<Kernel>()};
    check(cudaLaunchKernelEx(&config, enter<Kernel>, kernel), "launch a kernel");
  }

  /// Calls `job(i)` for each i below `jobs`. What different jobs launch may run at once.
  template <class Job>
  void side_by_side(unsigned streams, Word jobs, const Job& job) {
    const cudaStream_t trunk = stream_;
    for (cudaStream_t& side : std::span(sides_, streams)) {
      if (side == nullptr) {
        check(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking), "make a stream");
      }
      order(trunk, side);
    }
    for (Word i = 0; i < jobs; ++i) {
      stream_ = sides_[i % streams];
      job(i);
    }
    stream_ = trunk;
    for (cudaStream_t side : std::span(sides_, streams)) order(side, trunk);
  }

  /// RAM for `kMaxPieces` words that kernels can write, which is quicker than copying them back.
  Word* mailbox() {
    if (mailbox_ == nullptr) {
      check(cudaMallocHost(&mailbox_, kMaxPieces * sizeof(Word)), "pin some RAM");
    }
    return mailbox_;
  }

  void finish() { check(cudaStreamSynchronize(stream_), "run a kernel"); }

 private:
  void order(cudaStream_t before, cudaStream_t after) {
    if (event_ == nullptr) {
      check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "make an event");
    }
    check(cudaEventRecord(event_, before), "order its streams");
    check(cudaStreamWaitEvent(after, event_), "order its streams");
  }

  cudaStream_t stream_ = nullptr;
  cudaStream_t sides_[kMaxStreams] = {};
  cudaEvent_t event_ = nullptr;
  Word* mailbox_ = nullptr;
};

template <class Field>
std::unique_ptr<Kernels> make_kernels(void* table_memory, const Tuning& tuning) {
  static_assert(sizeof(Tables<Field>) <= kTableBytes);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
  cudaError_t status = cudaMemcpyAsync(table_memory, &tables<Field>(), sizeof(Tables<Field>),
                                       cudaMemcpyHostToDevice, stream);
  if (status == cudaSuccess) status = cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
  check(status, "take the root tables");
  return std::make_unique<Passes<Field, Gpu>>(static_cast<const Tables<Field>*>(table_memory),
                                              tuning);
}

}  // namespace teralimb::kernels::cuda
