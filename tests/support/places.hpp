#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "teralimb/engine.hpp"
#include "tests/support/gpu_limbs.hpp"

namespace teralimb::test {

/// A back end, and where the caller's data is.
struct Place {
  std::string name;
  Backend backend = Backend::cpu;
  Butterfly butterfly = Butterfly::automatic;
  Location location;
};

inline std::ostream& operator<<(std::ostream& out, const Place& place) { return out << place.name; }

inline auto cpu_places() {
  return testing::Values(Place{"ram", Backend::cpu, Butterfly::automatic, {}});
}

inline auto gpu_places() {
  return testing::Values(Place{"from_ram", Backend::cuda, Butterfly::fp64, {}},
                         Place{"fp64", Backend::cuda, Butterfly::fp64, on_gpu()},
                         Place{"integer", Backend::cuda, Butterfly::integer, on_gpu()});
}

/// Words at a place.
class Placed {
 public:
  Placed(const Place& place, Number words) : words_(std::move(words)) {
    if (place.location.gpu && !words_.empty()) gpu_ = std::make_unique<GpuLimbs>(words_);
  }

  template <class T = std::uint64_t>
  std::span<T> span() {
    const std::span<std::uint64_t> all = gpu_ ? gpu_->span() : words_;
    return {reinterpret_cast<T*>(all.data()), all.size_bytes() / sizeof(T)};
  }

  [[nodiscard]] Number words() const { return gpu_ ? gpu_->download() : words_; }

 private:
  Number words_;
  std::unique_ptr<GpuLimbs> gpu_;
};

class AtEachPlace : public testing::TestWithParam<Place> {
 protected:
  void SetUp() override {
    if (GetParam().backend == Backend::cuda && storage::find_gpus().gpus.empty()) {
      GTEST_SKIP() << storage::find_gpus().why_none;
    }
  }

  /// `budget` is for both RAM and the GPU.
  static Engine make_engine(std::uint64_t budget = 0) {
    Options options;
    options.backend = GetParam().backend;
    options.butterfly = GetParam().butterfly;
    options.memory = options.gpu_memory = budget;
    return Engine(options);
  }

  static Placed place(Number words) { return {GetParam(), std::move(words)}; }
  static Location location() { return GetParam().location; }

  std::mt19937_64 random{1};
};

}  // namespace teralimb::test
