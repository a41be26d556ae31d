#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace teralimb::cluster {

/// The switch of each of `nodes`, by a text in the form of Slurm's topology.conf. Throws, with the
/// line and the cause, if it is malformed or lacks one of them. `name` is for errors.
std::vector<std::string> find_switches(std::string_view text, const std::string& name,
                                       const std::vector<std::string>& nodes);

std::vector<std::string> read_switches(const std::filesystem::path& path,
                                       const std::vector<std::string>& nodes);

}  // namespace teralimb::cluster
