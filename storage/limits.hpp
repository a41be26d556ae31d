#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace teralimb::storage {

/// What `/proc` and the cgroup files under `root` leave to this process, given its `RLIMIT_AS`.
/// `physical_bytes` stands in where they do not say what is available.
std::uint64_t ram_headroom_bytes(const std::filesystem::path& root, std::uint64_t physical_bytes,
                                 std::optional<std::uint64_t> address_space_bytes);

/// The tightest CPU quota of this process's cgroups under `root`, rounded up to whole CPUs.
std::optional<std::uint64_t> cpu_quota(const std::filesystem::path& root);

}  // namespace teralimb::storage
