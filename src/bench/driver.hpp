#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "src/bench/arrays.hpp"
#include "src/bench/timing.hpp"
#include "teralimb/benchmark.hpp"
#include "teralimb/engine.hpp"

namespace teralimb::bench {

/// An operation to time. Its arrays hold a whole batch, item after item.
struct Workload {
  std::string operation;
  std::string variant;
  /// Whether it is the product of integers, which has GMP and cuFFT to compare with.
  bool has_peers = false;
  /// Whether it works on the output, which starts as a copy of `a`.
  bool in_place = false;
  /// Of one item. It throws for a size that is not supported.
  std::function<Shape(std::uint64_t size)> shape;
  std::function<Repeat(Engine&, const Arrays&, Location)> loop;
  /// Of arrays in RAM.
  std::function<bool(const Arrays&, unsigned threads)> is_right;
};

/// Times each column at each size, and checks what each computes.
std::vector<BenchmarkRow> run_benchmark(const Workload& workload, const BenchmarkSettings& settings,
                                        const Options& options);

}  // namespace teralimb::bench
