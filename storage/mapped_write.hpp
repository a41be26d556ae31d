#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "storage/disk_file.hpp"

namespace teralimb::storage {

/// Writes within the present size of a file on tmpfs from several threads, which `pwrite` would
/// make take turns. Returns false, having written any part of it, if the system cannot do that
/// without the risk of SIGBUS or has no room.
bool write_mapped(const Descriptor& file, std::uint64_t offset, std::span<const std::byte> from,
                  unsigned threads);

}  // namespace teralimb::storage
