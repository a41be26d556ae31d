#include "storage/disk_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <limits>
#include <random>
#include <system_error>
#include <type_traits>

#include "storage/system.hpp"
#include "teralimb/error.hpp"

namespace teralimb::storage {

Descriptor::Descriptor(int at, const std::string& path, int flags, mode_t mode) {
  do {
    number_ = openat(at, path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode);
  } while (number_ < 0 && errno == EINTR);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string Descriptor::proc_path() const { return "/proc/self/fd/" + std::to_string(number_); }

void throw_file_error(const char* action, const std::string& name, int error_number) {
  const std::string message = std::string("cannot ") + action + " " + name + ": " +
                              std::generic_category().message(error_number);
  const auto cause = static_cast<std::errc>(error_number);
  if (error_number == ENOSPC || error_number == EDQUOT) {
    throw Error(ErrorCode::space, message + "; free some space or use another disk", cause);
  }
  if (error_number == EFBIG) {
    throw Error(ErrorCode::space,
                message + "; raise ulimit -f or use a file system that allows larger files", cause);
  }
  throw Error(ErrorCode::io, message, cause);
}

std::uint64_t free_disk_bytes(const Descriptor& file, const std::string& name) {
  struct statvfs status {};
  if (fstatvfs(file.number(), &status) != 0) throw_file_error("find the space for", name, errno);
  if (status.f_blocks == 0) return std::numeric_limits<std::uint64_t>::max();
  return std::uint64_t{status.f_bavail} * status.f_frsize;
}

bool allows_size(int descriptor, std::uint64_t bytes) {
  rlimit limit{};
  if (bytes > std::numeric_limits<off_t>::max() ||
      (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)) {
    return false;
  }
  // Linux refuses to seek past a file system's largest size, which `fpathconf` only guesses.
  return lseek(descriptor, static_cast<off_t>(bytes), SEEK_SET) >= 0 || errno != EINVAL;
}

void sync_folder(const std::filesystem::path& folder) {
  // Not every folder can be read, and not every file system syncs folders.
  const Descriptor readable(AT_FDCWD, folder.native(), O_RDONLY | O_DIRECTORY);
  while (readable && fsync(readable.number()) != 0 && errno != EINVAL && errno != EOPNOTSUPP) {
    if (errno != EINTR) throw_file_error("sync", folder.string(), errno);
  }
}

std::string temporary_name() {
  std::random_device random;
  return ".teralimb-" + std::to_string(std::uint64_t{random()} << 32 | random());
}

NewFile create_in(const Descriptor& folder, mode_t mode, const std::string& name) {
  NewFile file;
  file.buffered = Descriptor(folder.number(), ".", O_TMPFILE | O_RDWR, mode);
  // Without /proc, a file with no name can be neither opened again nor given one.
  if (file.buffered && access(file.buffered.proc_path().c_str(), F_OK) == 0) {
    file.direct = Descriptor(AT_FDCWD, file.buffered.proc_path(), O_RDWR | O_DIRECT);
    return file;
  }
  file.temporary_name = temporary_name();
  Descriptor named(folder.number(), file.temporary_name, O_CREAT | O_EXCL | O_RDWR, mode);
  if (!named) throw_file_error("create", name, errno);
  file.buffered = std::move(named);
  file.direct = Descriptor(folder.number(), file.temporary_name, O_RDWR | O_DIRECT | O_NOFOLLOW);
  return file;
}

DiskFile::DiskFile(Descriptor buffered, Descriptor direct, std::string name, Traffic& traffic)
    : buffered_(std::move(buffered)),
      direct_(std::move(direct)),
      name_(std::move(name)),
      traffic_(&traffic),
      direct_works_(static_cast<bool>(direct_)) {
  // The kernel takes a long run of a strided view for a stream, and reads the gap after it too.
  posix_fadvise(buffered_.number(), 0, 0, POSIX_FADV_RANDOM);
}

/// Keeps a few windows ahead of reads that really are a stream.
void DiskFile::read_ahead(std::uint64_t offset, std::uint64_t bytes) const {
  constexpr std::uint64_t kWindowBytes = 512 << 10;
  constexpr std::uint64_t kLeadWindows = 4;
  const std::uint64_t end = offset + bytes;
  const bool follows = last_buffered_read_end_.exchange(end) == offset && offset != 0;
  if (follows && offset / kWindowBytes != end / kWindowBytes) {
    const std::uint64_t start = (end / kWindowBytes + kLeadWindows) * kWindowBytes;
    posix_fadvise(buffered_.number(), start, kWindowBytes, POSIX_FADV_WILLNEED);
  }
}

template <typename Byte>
void DiskFile::transfer(std::uint64_t offset, std::span<Byte> ram,
                        std::uint64_t request_bytes) const {
  constexpr bool kWrites = std::is_const_v<Byte>;
  bool may_go_direct = request_bytes >= kLeastDirectBytes;
  while (!ram.empty()) {
    const bool aligned = (offset | reinterpret_cast<std::uintptr_t>(ram.data())) % kPageBytes == 0;
    const bool direct = may_go_direct && aligned && ram.size() >= kPageBytes && direct_works_;
    const int file = direct ? direct_.number() : buffered_.number();
    const std::uint64_t asked_bytes = direct ? ram.size() / kPageBytes * kPageBytes : ram.size();
    ssize_t moved_bytes = 0;
    if constexpr (kWrites) {
      std::unique_lock lock(buffered_write_mutex_, std::defer_lock);
      if (!direct) lock.lock();
      moved_bytes = pwrite(file, ram.data(), asked_bytes, offset);
    } else {
      moved_bytes = pread(file, ram.data(), asked_bytes, offset);
    }

    if (moved_bytes > 0) {
      if (!kWrites && !direct) read_ahead(offset, moved_bytes);
      (kWrites ? traffic_->bytes_written : traffic_->bytes_read) += moved_bytes;
      offset += moved_bytes;
      ram = ram.subspan(moved_bytes);
    } else if (moved_bytes == 0) {
      if (kWrites) throw_file_error("write", name_, ENOSPC);
      throw Error(ErrorCode::io, name_ + " shrank while it was being read");
    } else if (direct && errno == EINVAL) {
      direct_works_ = false;
    } else if (direct && errno == EFAULT) {
      may_go_direct = false;  // memory that a driver mapped cannot take part in direct I/O
    } else if (errno != EINTR) {
      throw_file_error(kWrites ? "write" : "read", name_, errno);
    }
  }
}

template void DiskFile::transfer(std::uint64_t, std::span<std::byte>, std::uint64_t) const;
template void DiskFile::transfer(std::uint64_t, std::span<const std::byte>, std::uint64_t) const;

void DiskFile::sync() {
  while (fdatasync(buffered_.number()) != 0) {
    if (errno != EINTR) throw_file_error("write", name_, errno);
  }
}

void DiskFile::reserve(std::uint64_t bytes) {
  if (bytes == 0) return;
  // Asked first: a doomed fallocate fills the disk before it fails, and not every system has it.
  if (const std::uint64_t free_bytes = free_disk_bytes(buffered_, name_); bytes > free_bytes) {
    throw Error(ErrorCode::space,
                name_ + " needs " + format_bytes(bytes) + " and its disk has " +
                    format_bytes(free_bytes) + " free; free some space or use another disk",
                std::errc::no_space_on_device);
  }
  // Passing the limit on file size would raise SIGXFSZ, which ends the process.
  if (!allows_size(buffered_.number(), bytes)) throw_file_error("reserve space for", name_, EFBIG);
  int result = 0;
  do {
    result = fallocate(buffered_.number(), 0, 0, bytes);
  } while (result != 0 && errno == EINTR);
  if (result != 0 && (errno == EOPNOTSUPP || errno == ENOSYS || errno == EINVAL)) {
    result = ftruncate(buffered_.number(), bytes);
  }
  if (result != 0) throw_file_error("reserve space for", name_, errno);
}

std::unique_ptr<DiskFile> open_disk_file(const std::filesystem::path& path, int flags,
                                         Traffic& traffic) {
  Descriptor buffered(AT_FDCWD, path.native(), O_RDWR | flags, 0600);
  if (!buffered) throw_file_error((flags & O_CREAT) != 0 ? "create" : "open", path.string(), errno);
  Descriptor direct(AT_FDCWD, buffered.proc_path(), O_RDWR | O_DIRECT);
  return std::make_unique<DiskFile>(std::move(buffered), std::move(direct), path.string(), traffic);
}

}  // namespace teralimb::storage
