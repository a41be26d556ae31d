// Stands in for gpu_cuda.cpp in a build without CUDA.

#include "storage/gpu.hpp"
#include "storage/gpu_calls.hpp"
#include "teralimb/error.hpp"

namespace teralimb::storage {
namespace {

[[noreturn]] void refuse() {
  throw Error(ErrorCode::gpu, "no usable GPU: " + find_gpus().why_none);
}

}  // namespace

void prefer_gpu(std::uint64_t /*index*/) {}

const GpuList& find_gpus() {
  static const GpuList list{{}, "teralimb was built without CUDA"};
  return list;
}

OnFirstGpu::OnFirstGpu() { refuse(); }
void OnFirstGpu::restore() const noexcept {}

std::uint64_t free_gpu_bytes() { refuse(); }
bool is_gpu_address(const void*) { return false; }
void* thread_stream() { refuse(); }
void finish_stream(void*) { refuse(); }

namespace gpu_calls {

std::byte* allocate(std::uint64_t) { refuse(); }
void release(std::byte*) noexcept {}
bool pin(std::byte*, std::uint64_t) { return false; }
void unpin(std::byte*) noexcept {}
void copy(const std::byte*, std::uint64_t, std::byte*, std::uint64_t, std::uint64_t,
          std::uint64_t) {
  refuse();
}
void zero(std::byte*, std::uint64_t, std::uint64_t, std::uint64_t) { refuse(); }

}  // namespace gpu_calls
}  // namespace teralimb::storage
