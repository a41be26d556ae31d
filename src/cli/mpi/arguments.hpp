#pragma once

#include <optional>

#include "src/cli/arguments.hpp"
#include "teralimb/mpi.hpp"

namespace teralimb::cli {

struct ClusterArguments : Arguments {
  /// What its commands are given is always one of these.
  static const ClusterArguments& of(const Arguments& arguments) {
    return static_cast<const ClusterArguments&>(arguments);
  }

  mpi::Exchange exchange = mpi::Exchange::automatic;
  std::filesystem::path topology;
  /// Unless it is 0, the job is only modelled, on so many ranks.
  unsigned ranks = 0;
};

/// As `parse_arguments`.
std::optional<ClusterArguments> parse_cluster_arguments(int argc, const char* const* argv);

}  // namespace teralimb::cli
