#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <span>

#include "storage/gpu.hpp"
#include "storage/memory.hpp"
#include "tests/support/numbers.hpp"

namespace teralimb::test {

class NeedsGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (storage::find_gpus().gpus.empty()) GTEST_SKIP() << storage::find_gpus().why_none;
  }
};

/// A copy of some limbs in GPU memory.
class GpuLimbs {
 public:
  explicit GpuLimbs(const Number& limbs)
      : store_(storage::allocate_gpu(budget_, limbs.size() * sizeof(std::uint64_t))) {
    store_->write(0, std::as_bytes(std::span(limbs)));
  }

  [[nodiscard]] std::span<std::uint64_t> span() const {
    return {reinterpret_cast<std::uint64_t*>(store_->address()),
            store_->bytes() / sizeof(std::uint64_t)};
  }

  [[nodiscard]] Number download() const {
    Number limbs(span().size());
    store_->read(0, std::as_writable_bytes(std::span(limbs)));
    return limbs;
  }

 private:
  storage::Budget budget_{"GPU memory", ~std::uint64_t{0}};
  std::unique_ptr<storage::Store> store_;
};

}  // namespace teralimb::test
