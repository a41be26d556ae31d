#pragma once

#include <cstddef>
#include <cstdint>

/// What the stores and the mover need from CUDA. The runtime is left alone until one is called.
namespace teralimb::storage::gpu_calls {

std::byte* allocate(std::uint64_t bytes);
void release(std::byte* address) noexcept;

/// False where there is no GPU or its driver refuses.
bool pin(std::byte* address, std::uint64_t bytes);
void unpin(std::byte* address) noexcept;

/// Copies runs within RAM and GPU memory on this thread's own stream, and sleeps until done.
void copy(const std::byte* from, std::uint64_t from_stride_bytes, std::byte* to,
          std::uint64_t to_stride_bytes, std::uint64_t run_bytes, std::uint64_t runs);

/// Clears runs of GPU memory, likewise.
void zero(std::byte* to, std::uint64_t stride_bytes, std::uint64_t run_bytes, std::uint64_t runs);

}  // namespace teralimb::storage::gpu_calls
