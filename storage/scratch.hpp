#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "storage/budget.hpp"
#include "storage/file.hpp"
#include "storage/store.hpp"

namespace teralimb::storage {

/// Makes scratch stores, striped evenly over its folders. Their files have no names, so none
/// outlives the process however it ends.
class Scratch {
 public:
  /// With no folders it has no space. Throws if one is not a folder that can be written.
  Scratch(std::vector<std::filesystem::path> folders, Traffic& traffic);

  /// The largest store that could be made now.
  [[nodiscard]] std::uint64_t free_bytes() const;

  /// Throws, naming the folder that is short, unless a store of `bytes` could be made now.
  void require(std::uint64_t bytes) const;

  /// Reserves all its space at once.
  [[nodiscard]] std::unique_ptr<Store> create(std::uint64_t bytes);

  [[nodiscard]] const std::vector<std::filesystem::path>& folders() const { return folders_; }
  /// Counts the bytes in live stores, for their peak.
  [[nodiscard]] Budget& budget() { return budget_; }

 private:
  std::vector<std::filesystem::path> folders_;
  Traffic* traffic_;
  Budget budget_;
};

}  // namespace teralimb::storage
