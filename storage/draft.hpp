#pragma once

#include "storage/file.hpp"

// An output that several processes write. Unlike any other, it needs a name before it is whole.

namespace teralimb::storage {

std::filesystem::path draft_path(const std::filesystem::path& output);

/// As `create_output`, with `mark` in its first bytes. It replaces a draft that a killed job left,
/// and throws if a live one has it.
std::unique_ptr<OutputFile> create_draft(const std::filesystem::path& output, std::uint64_t bytes,
                                         std::uint64_t mark, Traffic& traffic);

/// The draft that another process made, and will commit. Null if there is none of that size and
/// mark.
std::unique_ptr<OutputFile> join_draft(const std::filesystem::path& output, std::uint64_t bytes,
                                       std::uint64_t mark, Traffic& traffic);

}  // namespace teralimb::storage
