#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "storage/file.hpp"

namespace teralimb::storage {

/// Below this a request costs a disk more than the page cache costs the CPU.
inline constexpr std::uint64_t kLeastDirectBytes = 128 << 10;

/// Owns a file descriptor, or none.
class Descriptor {
 public:
  Descriptor() = default;
  /// Opens `path` from the folder `at` (or `AT_FDCWD`). If that fails it is false, with `errno`
  /// set.
  Descriptor(int at, const std::string& path, int flags, mode_t mode = 0);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }
  /// A path that reaches the file even if it has no name.
  [[nodiscard]] std::string proc_path() const;

 private:
  int number_ = -1;
};

/// Throws "cannot `action` `name`: reason", as `ErrorCode::space` with a remedy if space ran out.
[[noreturn]] void throw_file_error(const char* action, const std::string& name, int error_number);

/// Bytes free on an open file's or folder's file system; the maximum if it keeps no count.
std::uint64_t free_disk_bytes(const Descriptor& file, const std::string& name);

/// Whether `ulimit -f` and its file system let a file have `bytes`. It moves the file's offset.
bool allows_size(int descriptor, std::uint64_t bytes);

/// Waits until a folder's entries are on the disk.
void sync_folder(const std::filesystem::path& folder);

/// A hidden file name that no one else is likely to choose.
std::string temporary_name();

/// A new, empty file, open for reading and writing.
struct NewFile {
  Descriptor buffered;
  Descriptor direct;
  std::string temporary_name;  ///< empty unless the system cannot make a file without a name
};

NewFile create_in(const Descriptor& folder, mode_t mode, const std::string& name);

/// An open file whose large aligned requests bypass the page cache. Thread-safe.
class DiskFile {
 public:
  /// `direct` is the same file opened with `O_DIRECT`, or none. `name` is for errors.
  DiskFile(Descriptor buffered, Descriptor direct, std::string name, Traffic& traffic);

  /// Writes constant bytes, and reads into any others. `request_bytes` is the size of the request
  /// that this is all or a stripe of.
  template <typename Byte>
  void transfer(std::uint64_t offset, std::span<Byte> ram, std::uint64_t request_bytes) const;
  void read(std::uint64_t offset, std::span<std::byte> to, std::uint64_t request_bytes) const {
    transfer(offset, to, request_bytes);
  }
  void write(std::uint64_t offset, std::span<const std::byte> from, std::uint64_t request_bytes) {
    transfer(offset, from, request_bytes);
  }

  /// Grows it to `bytes`, with the space set aside where the file system can do that.
  void reserve(std::uint64_t bytes);

  /// Waits until its bytes and its size are on the disk.
  void sync();

  [[nodiscard]] const Descriptor& descriptor() const { return buffered_; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  void read_ahead(std::uint64_t offset, std::uint64_t bytes) const;

  Descriptor buffered_;
  Descriptor direct_;
  std::string name_;
  Traffic* traffic_;
  mutable std::atomic<bool> direct_works_;
  mutable std::atomic<std::uint64_t> last_buffered_read_end_ = 0;
  /// The kernel takes one buffered write to a file at a time, and the others would spin there.
  mutable std::mutex buffered_write_mutex_;
};

/// Opens a file to read and write, with any more `flags`. A new one is private to its owner.
std::unique_ptr<DiskFile> open_disk_file(const std::filesystem::path& path, int flags,
                                         Traffic& traffic);

}  // namespace teralimb::storage
