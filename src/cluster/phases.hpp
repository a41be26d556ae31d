#pragma once

#include <optional>
#include <vector>

#include "src/cluster/topology.hpp"

// An all-to-all exchange as phases, in each of which no link carries two transfers in the same
// direction. A rank, a node and a switch each have one link to what is above them. The method is
// that of Faraj and Yuan, "Message scheduling for all-to-all personalized communication on Ethernet
// switched clusters" (2005), with phases filled greedily.

namespace teralimb::cluster {

struct Transfer {
  Word from = 0;
  Word to = 0;
};

using Phase = std::vector<Transfer>;

/// One transfer from each rank to each other rank.
std::vector<Phase> make_phases(const Topology& topology);

/// What one rank does in one phase. No barrier parts the phases: a transfer waits only for word
/// that the last one on each of its links has arrived.
struct Step {
  std::optional<Word> to;
  /// The ranks whose word the sending waits for.
  std::vector<Word> after;

  std::optional<Word> from;
  /// The transfers that wait for word of this receipt.
  std::vector<Transfer> releases;
};

std::vector<Step> steps_of(const Topology& topology, const std::vector<Phase>& phases, Word rank);

}  // namespace teralimb::cluster
