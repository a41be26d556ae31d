#include "src/engine/holdings.hpp"

#include "kernels/cpu/cpu_kernels.hpp"
#include "storage/memory.hpp"

namespace teralimb::engine {

std::uint64_t Holdings::ram_bytes() const {
  return ram_arena_bytes() +
         (movers_ ? 2 * movers_->settings.threads * movers_->settings.staging_bytes : 0);
}

void Holdings::drop_what_is_in_the_way(const plan::Plan& plan) {
  const bool gpu = plan.processor == plan::Processor::gpu;
  std::unique_ptr<storage::Store>& arena = gpu ? gpu_arena_ : ram_arena_;
  if (arena && arena->bytes() < plan.arena_bytes) arena.reset();
  if (movers_ && plan.moves && movers_->settings != plan.movers) movers_.reset();

  std::uint64_t reused = 0;
  if (!gpu && ram_arena_) reused += plan.arena_bytes;
  if (plan.moves) reused += ram_bytes() - ram_arena_bytes();
  if (ram_.used_bytes() - reused + plan.usage.memory > ram_.limit_bytes()) {
    ram_arena_.reset();
    movers_.reset();
  }
}

product::Workshop Holdings::equip(const plan::Plan& plan, GpuContext* gpu) {
  drop_what_is_in_the_way(plan);
  product::Workshop shop;
  if (gpu != nullptr) {
    shop.kernels = &gpu->kernels();
    if (!gpu_arena_ && plan.arena_bytes != 0)
      gpu_arena_ = storage::allocate_gpu(gpu->budget(), plan.arena_bytes);
    shop.arena = gpu_arena_.get();
  } else {
    if (plan.processor == plan::Processor::cpu) {
      if (!cpu_kernels_) cpu_kernels_ = kernels::cpu::make_kernels();
      shop.kernels = cpu_kernels_.get();
    }
    if (!ram_arena_ && plan.arena_bytes != 0)
      ram_arena_ = storage::allocate_ram(ram_, plan.arena_bytes);
    shop.arena = ram_arena_.get();
  }
  if (plan.moves) {
    if (!movers_) movers_ = std::make_unique<Movers>(ram_, plan.movers);
    shop.loads = &movers_->loads;
    shop.saves = &movers_->saves;
  }
  return shop;
}

void Holdings::release() {
  movers_.reset();
  ram_arena_.reset();
  gpu_arena_.reset();
}

}  // namespace teralimb::engine
