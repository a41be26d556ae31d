#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "storage/file.hpp"
#include "storage/store.hpp"
#include "teralimb/error.hpp"

namespace teralimb::storage {

/// XXH3, of 64 bits.
std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed = 0);

/// Bytes that came back from a file other than they were written.
class Damage : public Error {
 public:
  explicit Damage(const std::string& message) : Error(ErrorCode::io, message) {}
};

/// What a write of part of a page does with the rest of that page.
enum class Neighbours {
  verify,
  /// For a store whose user has a check of its own. Writing again then mends a page that a crash
  /// left out of step with its checksum.
  trust,
};

constexpr std::uint64_t checksum_table_bytes(std::uint64_t bytes) {
  return round_up_to_pages(bytes) / kPageBytes * sizeof(std::uint64_t);
}

/// What a scratch store of `bytes` takes on disk: whole pages, for it and for its table.
constexpr std::uint64_t scratch_bytes_for(std::uint64_t bytes) {
  return round_up_to_pages(bytes) + round_up_to_pages(checksum_table_bytes(bytes));
}

struct CheckedParts {
  /// Whole pages. Like the table, they are all zeros when new.
  std::unique_ptr<Store> pages;
  /// Null if it follows the last page in `pages`.
  std::unique_ptr<Store> table;
  /// The file that holds a byte, for errors.
  std::function<std::string(std::uint64_t offset)> name_at;
};

/// A store with a checksum for each page, whose reads throw `Damage`. `traffic` counts the bytes
/// asked for, and not the table or the rest of a page.
std::unique_ptr<Store> with_checksums(CheckedParts parts, std::uint64_t bytes,
                                      Neighbours neighbours, Traffic& traffic);

}  // namespace teralimb::storage
