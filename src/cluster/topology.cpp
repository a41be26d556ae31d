#include "src/cluster/topology.hpp"

#include <map>

namespace teralimb::cluster {

std::string Topology::layout() const {
  std::map<Word, std::map<Word, Word>> ranks_on;
  for (Word rank = 0; rank < ranks(); ++rank) ++ranks_on[network_switch[rank]][node[rank]];
  std::string text;
  for (const auto& nodes : ranks_on) {
    const char* lead = text.empty() ? "[" : " [";
    for (const auto& on_node : nodes.second) {
      text += lead + std::to_string(on_node.second);
      lead = " ";
    }
    text += ']';
  }
  return text;
}

std::vector<Word> number_names(const std::vector<std::string>& names) {
  std::map<std::string, Word> known;
  std::vector<Word> numbers;
  numbers.reserve(names.size());
  for (const std::string& name : names)
    numbers.push_back(known.emplace(name, known.size()).first->second);
  return numbers;
}

}  // namespace teralimb::cluster
