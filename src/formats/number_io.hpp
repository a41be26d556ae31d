#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "src/formats/format.hpp"
#include "storage/file.hpp"
#include "teralimb/files.hpp"

namespace teralimb::formats {

/// A number file, open for reading.
class Input {
 public:
  Input(const NumberFile& file, storage::Traffic& traffic);

  [[nodiscard]] const Format& format() const { return format_; }
  [[nodiscard]] storage::Store& store() const { return *store_; }
  [[nodiscard]] Source source() const { return {*store_, path_.string()}; }

  /// Whether both are one file, under whatever names, read in one format.
  [[nodiscard]] bool is_same_number(const Input& other) const;

  /// Writes `extent.limbs()` limbs of magnitude. `extent` is what the format measured, and the
  /// format's pieces go below one another.
  void load(const Extent& extent, const Workspace& workspace, storage::Store& magnitude) const;

 private:
  std::filesystem::path path_;
  const Format& format_;
  std::unique_ptr<storage::Store> store_;
};

/// Encodes a number into `output`, and returns how many bytes of it to commit.
std::uint64_t write_number(const storage::Store& magnitude, const Extent& extent,
                           const Format& format, const Workspace& workspace,
                           storage::Store& output);

/// Throws what `storage::create_output` would, but takes no space.
void require_output(const std::filesystem::path& path, std::uint64_t bytes);

/// Whether an output at `path` would take its space from the disk that `folder` is on.
bool shares_disk(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace teralimb::formats
