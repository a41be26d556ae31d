#pragma once

#include "src/plan/plan.hpp"

namespace teralimb::plan {

/// What one processor takes for a product that lies in its own memory.
struct Speed {
  /// For each point of a transform of 2^20 points, on one thread if it has threads.
  double point_seconds = 0;
  /// For any product, however short.
  double fixed_seconds = 0;
  /// Levels of butterflies in the pass that splits and merges, where the length allows.
  unsigned outer_levels = 8;

  bool operator==(const Speed&) const = default;
};

inline constexpr Speed kCpuSpeed{30e-9, 5e-6};
inline constexpr Speed kFp64GpuSpeed{0.11e-9, 40e-6};
inline constexpr Speed kIntegerGpuSpeed{0.2e-9, 50e-6};

/// Bytes a second between tiers. The defaults suit PCIe 4 and one SSD.
struct Links {
  double ram = 8e9;
  double pinned = 24e9;
  double pageable = 15e9;
  double disk = 1.3e9;
  /// What each request to a disk, and each batch of copies, costs beside its bytes.
  double request_seconds = 35e-6;
  double batch_seconds = 60e-6;

  bool operator==(const Links&) const = default;
};

/// A processor, and all that it may use.
struct Machine {
  Processor processor = Processor::cpu;
  Word ram_bytes = 0;
  Word gpu_bytes = 0;
  bool scratch = true;
  unsigned threads = 1;
  Speed speed = kCpuSpeed;
  Links links;

  bool operator==(const Machine&) const = default;
};

}  // namespace teralimb::plan
