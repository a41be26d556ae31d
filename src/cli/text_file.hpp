#pragma once

#include <filesystem>
#include <string>

namespace teralimb::cli {

/// Throws now if `write_text` would later. An empty path is no file, and passes.
void require_writable(const std::filesystem::path& path);

void write_text(const std::filesystem::path& path, const std::string& text);

/// Throws if standard output has not taken all that `std::cout` was given.
void flush_output();

}  // namespace teralimb::cli
