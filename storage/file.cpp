#include "storage/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "storage/disk_file.hpp"
#include "teralimb/error.hpp"

namespace teralimb::storage {
namespace {

class InputFile final : public Store {
 public:
  InputFile(Descriptor buffered, Descriptor direct, const std::string& name, std::uint64_t bytes,
            Traffic& traffic)
      : file_(std::move(buffered), std::move(direct), name, traffic), bytes_(bytes) {}

  [[nodiscard]] Tier tier() const override { return Tier::file; }
  [[nodiscard]] std::uint64_t bytes() const override { return bytes_; }

  void read(std::uint64_t offset, std::span<std::byte> to) const override {
    check_range(offset, to.size());
    file_.read(offset, to, to.size());
  }

  void write(std::uint64_t, std::span<const std::byte>) override {
    throw Error(ErrorCode::invalid_argument, "cannot write " + file_.name() + ": it is an input");
  }

 private:
  DiskFile file_;
  std::uint64_t bytes_;
};

/// None if direct I/O is refused, or if the path has since come to name another file.
Descriptor open_direct(const std::string& path, const struct stat& first) {
  Descriptor direct(AT_FDCWD, path, O_RDONLY | O_DIRECT);
  struct stat second {};
  const bool same = direct && fstat(direct.number(), &second) == 0 &&
                    first.st_dev == second.st_dev && first.st_ino == second.st_ino;
  return same ? std::move(direct) : Descriptor();
}

}  // namespace

std::unique_ptr<Store> open_file(const std::filesystem::path& path, Traffic& traffic) {
  const std::string name = path.string();
  struct stat status {};
  // Looked at first, because opening a pipe waits for its writer.
  if (stat(name.c_str(), &status) != 0) throw_file_error("open", name, errno);
  if (S_ISDIR(status.st_mode)) throw Error(ErrorCode::io, name + " is a folder, not a file");
  if (!S_ISREG(status.st_mode)) {
    throw Error(ErrorCode::io, name + " is not a regular file; save its contents to one first");
  }
  Descriptor buffered(AT_FDCWD, name, O_RDONLY);
  if (!buffered || fstat(buffered.number(), &status) != 0) throw_file_error("open", name, errno);
  return std::make_unique<InputFile>(std::move(buffered), open_direct(name, status), name,
                                     status.st_size, traffic);
}

}  // namespace teralimb::storage
