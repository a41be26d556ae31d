#pragma once

#include <random>

#include "src/cluster/topology.hpp"

namespace teralimb::cluster {

/// Uneven, and with ranks in no order.
inline Topology random_topology(Word ranks, std::mt19937_64& random) {
  const Word node_count = 1 + random() % (2 * ranks);
  const Word switch_count = 1 + random() % 5;
  std::vector<std::string> nodes;
  std::vector<std::string> switches;
  for (Word rank = 0; rank < ranks; ++rank) {
    const Word node = random() % node_count;
    nodes.push_back(std::to_string(node));
    switches.push_back(std::to_string(node * node / 3 % switch_count));
  }
  return {number_names(nodes), number_names(switches)};
}

}  // namespace teralimb::cluster
