#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace teralimb::storage {

/// RAM that this process could still take: what the system has available, within the limits of
/// its cgroups and its address space, less its threads' stacks.
std::uint64_t available_ram_bytes();

/// Under a limit on address space, keeps `malloc` from taking 64 MiB of it for each new thread.
void spare_address_space();

/// CPUs that this process may keep busy, by its affinity and its cgroups' quota.
unsigned available_threads();

/// `TMPDIR` if it is set and on a disk, else `/var/tmp` (which, unlike `/tmp`, is), else `/tmp`.
std::filesystem::path default_scratch_folder();

/// Such as "31 GiB" or "1.5 MiB".
std::string format_bytes(std::uint64_t bytes);

}  // namespace teralimb::storage
