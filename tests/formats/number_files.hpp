#pragma once

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <string>

#include "tests/storage/helpers.hpp"

namespace teralimb::formats {

using storage::fails_with;
using storage::kKiB;
using storage::kMiB;

/// Exactly `bytes` bytes. An odd seed gives long runs of ones and zeros.
mpz_class random_number(std::uint64_t bytes, unsigned seed);

/// The file that holds `value` in "bin", "bin-be" or "hex", as GMP writes it.
std::string file_text(const mpz_class& value, const std::string& format);

std::string read_text(const std::filesystem::path& path);

/// A test with a folder of its own.
class FileTest : public testing::Test {
 protected:
  [[nodiscard]] std::filesystem::path at(const std::string& name) const {
    return folder_.path() / name;
  }
  [[nodiscard]] std::int64_t entries() const { return folder_.entries(); }

  std::filesystem::path save_text(const std::string& name, const std::string& text);
  /// These go by the name's extension.
  std::filesystem::path save(const std::string& name, const mpz_class& value);
  [[nodiscard]] testing::AssertionResult holds(const std::string& name,
                                               const mpz_class& value) const;

 private:
  storage::TestFolder folder_;
};

}  // namespace teralimb::formats
