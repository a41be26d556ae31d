#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace teralimb::cluster {

using Word = std::uint64_t;

/// Ranks on nodes, nodes on switches, and one core that joins the switches. Nodes and switches are
/// numbered in the order of their first ranks.
struct Topology {
  /// Both by rank.
  std::vector<Word> node;
  std::vector<Word> network_switch;

  [[nodiscard]] Word ranks() const { return node.size(); }
  [[nodiscard]] bool is_one_node() const { return std::ranges::max(node) == 0; }

  /// Such as "[2 2] [4]": the ranks on each node of each switch.
  [[nodiscard]] std::string layout() const;
};

/// Numbers names in the order that they first appear.
std::vector<Word> number_names(const std::vector<std::string>& names);

}  // namespace teralimb::cluster
