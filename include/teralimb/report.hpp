#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace teralimb {

/// Peaks and file traffic, in bytes.
struct Usage {
  std::uint64_t memory = 0;
  std::uint64_t gpu_memory = 0;
  std::uint64_t scratch = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
  /// What checkpoints keep on disk, beside `scratch`.
  std::uint64_t checkpoint = 0;
  /// From rank to rank, in a job over MPI.
  std::uint64_t bytes_sent = 0;

  bool operator==(const Usage&) const = default;
};

struct PhaseTime {
  std::string phase;
  double seconds = 0;
};

/// What an operation will take or has taken. A plan leaves `measured` and `seconds` empty.
struct Report {
  std::string backend;      ///< "cuda", "cpu" or "gmp"
  std::string strategy;     ///< "memory", "blocks" or "two-pass"
  std::string description;  ///< the plan's shape and its reasons, in lines for people
  double predicted_seconds = 0;
  Usage planned;
  Usage measured;
  std::vector<PhaseTime> seconds;
  bool resumed = false;  ///< from a checkpoint
  /// The parts of `predicted_seconds`, for a job of several phases.
  std::vector<PhaseTime> predicted_phases;
  /// The part of `planned.scratch` that the run is not expected to take, since RAM will hold it.
  std::uint64_t scratch_margin = 0;
};

}  // namespace teralimb
