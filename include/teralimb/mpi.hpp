#pragma once

#include <mpi.h>

#include <cstdint>
#include <filesystem>

#include "teralimb/constants.hpp"
#include "teralimb/files.hpp"
#include "teralimb/options.hpp"
#include "teralimb/tune.hpp"

namespace teralimb::mpi {

/// How residues travel from every rank to every other.
enum class Exchange {
  automatic,  ///< what `tune` found quickest for the size, or else `window`
  library,    ///< `MPI_Alltoallv`
  pairwise,   ///< one partner at a time
  window,     ///< a few partners at a time, by non-blocking messages
  topology,   ///< in phases, in which no link carries two transfers
};

/// The ranks that share a job, and what this one brings to it.
struct Cluster {
  MPI_Comm communicator = MPI_COMM_WORLD;
  /// This rank's own. Ranks on one node divide the default budgets and threads among themselves.
  Options options = {};
  /// For these two, rank 0's count.
  Exchange exchange = Exchange::automatic;
  /// A file that gives nodes by switch, as Slurm's topology.conf does. Empty is one switch.
  std::filesystem::path topology = {};
};

// Every rank makes the same call, and if one fails they all throw the same `Error`. Exchanges
// overlap with the arithmetic if MPI was started with `MPI_THREAD_SERIALIZED` or more.

/// If all three are .bin or .tlimb files, they are on a file system that the ranks share, and no
/// rank holds a whole number. The report's peaks are then those of the highest rank, and its
/// traffic is that of all together. With any other format it goes as `write_constant` does.
Report multiply_files(const Cluster& cluster, const NumberFile& product, const NumberFile& a,
                      const NumberFile& b, Action action = Action::run);

/// The hidden file that ranks write a product in until it is whole. It is a job's own once the
/// progress phase "drafted" is reported. A job that is killed leaves it, unless its signal handler
/// removes it, and the next job with that output replaces it.
std::filesystem::path draft_path(const std::filesystem::path& product);

/// Rank 0 holds the numbers and writes the file, and only its report is filled in.
ExpansionReport write_constant(const Cluster& cluster, const NumberFile& file,
                               const Expansion& expansion, Action action = Action::run);

/// Times each exchange by the size of its messages. Rank 0 saves the winners, for jobs whose ranks
/// lie on nodes and switches in the same way.
Tuning tune(const Cluster& cluster);

// Models of a job on ranks that each have `options`. They need no MPI, GPU, files or disk space.

/// `b_bytes` of 0 is the square of the first operand.
Report model_product(const Options& options, unsigned ranks, std::uint64_t a_bytes,
                     std::uint64_t b_bytes);
Report model_constant(const Options& options, unsigned ranks, const Expansion& expansion);

}  // namespace teralimb::mpi
