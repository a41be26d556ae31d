#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "storage/store.hpp"
#include "teralimb/error.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/folder.hpp"

namespace teralimb::storage {

using Bytes = std::vector<std::byte>;

inline constexpr std::uint64_t kKiB = 1024;
inline constexpr std::uint64_t kMiB = 1024 * kKiB;
inline constexpr std::uint64_t kGiB = 1024 * kMiB;

Bytes random_bytes(std::uint64_t count, std::uint64_t seed);
Bytes contents_of(const Store& store);
Bytes read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const Bytes& contents);

testing::AssertionResult same_bytes(std::span<const std::byte> actual,
                                    std::span<const std::byte> expected);

using test::fails_with;
using test::TestFolder;

}  // namespace teralimb::storage
