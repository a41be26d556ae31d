#pragma once

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <string>

#include "teralimb/files.hpp"
#include "tests/storage/helpers.hpp"
#include "tests/support/folder.hpp"

namespace teralimb::formats {

using storage::fails_with;
using storage::kKiB;
using storage::kMiB;
using test::read_text;

/// Exactly `bytes` bytes. An odd seed gives long runs of ones and zeros.
mpz_class random_number(std::uint64_t bytes, unsigned seed);

/// The file that holds `value` in a format, as GMP writes it where GMP can.
std::string file_text(const mpz_class& value, const std::string& format);

/// Little-endian.
std::string word_text(std::uint64_t word);

/// With a checksum that is right.
std::string tlimb_header(std::uint64_t version, std::uint64_t sign, std::uint64_t limbs);

void expect_within_plan(const Report& report, const Options& options);

/// A test with a folder of its own.
class FileTest : public testing::Test {
 protected:
  [[nodiscard]] std::filesystem::path at(const std::string& name) const {
    return folder_.path() / name;
  }
  [[nodiscard]] std::int64_t entries() const { return folder_.entries(); }
  /// With the folder for scratch.
  [[nodiscard]] Options options(std::uint64_t memory = 64 * kMiB) const;

  /// It also holds the run to its plan.
  Report convert(const NumberFile& to, const NumberFile& from, std::uint64_t memory = 16 * kMiB);

  std::filesystem::path save_text(const std::string& name, const std::string& text);
  /// These go by the name's extension.
  std::filesystem::path save(const std::string& name, const mpz_class& value);
  [[nodiscard]] testing::AssertionResult holds(const std::string& name,
                                               const mpz_class& value) const;

 private:
  storage::TestFolder folder_;
};

}  // namespace teralimb::formats
