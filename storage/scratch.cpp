#include "storage/scratch.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <string>

#include "storage/disk_file.hpp"
#include "storage/system.hpp"

namespace teralimb::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kStripeBytes = 1 << 20;
constexpr std::uint64_t kNoLimit = std::numeric_limits<std::uint64_t>::max();

/// The part of a store of `bytes` that falls to one folder of `folders`.
std::uint64_t share_bytes(std::uint64_t bytes, std::uint64_t folder, std::uint64_t folders) {
  const std::uint64_t rest_bytes = bytes % (folders * kStripeBytes);
  const std::uint64_t last_bytes = rest_bytes - std::min(rest_bytes, folder * kStripeBytes);
  return bytes / (folders * kStripeBytes) * kStripeBytes + std::min(last_bytes, kStripeBytes);
}

std::string name_of(const fs::path& folder) { return "scratch " + folder.string(); }

Descriptor open_folder(const fs::path& folder) {
  const std::string name = name_of(folder);
  Descriptor descriptor(AT_FDCWD, folder.native(), O_PATH | O_DIRECTORY);
  if (descriptor) return descriptor;
  if (errno == ENOENT) {
    throw Error(ErrorCode::io, name + " does not exist; create it or give another --scratch");
  }
  if (errno == ENOTDIR)
    throw Error(ErrorCode::io, name + " is not a folder; give another --scratch");
  throw_file_error("use", name, errno);
}

std::unique_ptr<DiskFile> create_nameless(const fs::path& folder, Traffic& traffic) {
  const Descriptor at = open_folder(folder);
  const std::string name = "a file in " + name_of(folder);
  NewFile file = create_in(at, 0600, name);
  if (!file.temporary_name.empty() && unlinkat(at.number(), file.temporary_name.c_str(), 0) != 0) {
    throw_file_error("unlink", name, errno);
  }
  return std::make_unique<DiskFile>(std::move(file.buffered), std::move(file.direct), name,
                                    traffic);
}

/// A file system, and the indices of the scratch folders on it.
struct Disk {
  dev_t device = 0;
  std::uint64_t free_bytes = 0;
  std::vector<std::uint64_t> folders;
};

std::vector<Disk> find_disks(const std::vector<fs::path>& folders) {
  std::vector<Disk> disks;
  for (std::uint64_t index = 0; index < folders.size(); ++index) {
    const Descriptor folder = open_folder(folders[index]);
    const std::string name = name_of(folders[index]);
    struct stat status {};
    if (fstat(folder.number(), &status) != 0) throw_file_error("use", name, errno);
    const auto known = std::find_if(disks.begin(), disks.end(),
                                    [&](const Disk& disk) { return disk.device == status.st_dev; });
    if (known == disks.end()) {
      disks.push_back({status.st_dev, free_disk_bytes(folder, name), {index}});
    } else {
      known->folders.push_back(index);
    }
  }
  return disks;
}

std::uint64_t needed_bytes(const Disk& disk, std::uint64_t bytes, std::uint64_t folders) {
  std::uint64_t sum = 0;
  for (const std::uint64_t folder : disk.folders) sum += share_bytes(bytes, folder, folders);
  return sum;
}

class StripedStore final : public Store {
 public:
  StripedStore(Budget::Lease lease, std::vector<std::unique_ptr<DiskFile>> files,
               std::uint64_t bytes)
      : lease_(std::move(lease)), files_(std::move(files)), bytes_(bytes) {}

  [[nodiscard]] Tier tier() const override { return Tier::file; }
  [[nodiscard]] std::uint64_t bytes() const override { return bytes_; }

  void read(std::uint64_t offset, std::span<std::byte> to) const override {
    for_each_stripe(offset, to, [&](DiskFile& file, std::uint64_t at, auto stripe) {
      file.read(at, stripe, to.size());
    });
  }

  void write(std::uint64_t offset, std::span<const std::byte> from) override {
    for_each_stripe(offset, from, [&](DiskFile& file, std::uint64_t at, auto stripe) {
      file.write(at, stripe, from.size());
    });
  }

 private:
  template <typename Byte, typename Visit>
  void for_each_stripe(std::uint64_t offset, std::span<Byte> ram, const Visit& visit) const {
    check_range(offset, ram.size());
    while (!ram.empty()) {
      const std::uint64_t stripe = offset / kStripeBytes;
      const std::uint64_t within = offset % kStripeBytes;
      const std::uint64_t part_bytes =
          files_.size() == 1 ? ram.size() : std::min(ram.size(), kStripeBytes - within);
      visit(*files_[stripe % files_.size()], stripe / files_.size() * kStripeBytes + within,
            ram.first(part_bytes));
      offset += part_bytes;
      ram = ram.subspan(part_bytes);
    }
  }

  Budget::Lease lease_;
  std::vector<std::unique_ptr<DiskFile>> files_;
  std::uint64_t bytes_;
};

}  // namespace

Scratch::Scratch(std::vector<fs::path> folders, Traffic& traffic)
    : folders_(std::move(folders)),
      traffic_(&traffic),
      budget_("scratch", kNoLimit, ErrorCode::space) {
  // Permission bits do not tell whether a file can be made; making one does.
  for (const fs::path& folder : folders_) create_nameless(folder, traffic);
}

std::uint64_t Scratch::free_bytes() const {
  if (folders_.empty()) return 0;
  const std::vector<Disk> disks = find_disks(folders_);
  // Every disk's need grows with the store, so the largest that fits is found bit by bit.
  std::uint64_t bytes = 0;
  for (std::uint64_t bit = std::uint64_t{1} << 62; bit != 0; bit >>= 1) {
    const auto fits = [&](const Disk& disk) {
      return needed_bytes(disk, bytes | bit, folders_.size()) <= disk.free_bytes;
    };
    if (std::all_of(disks.begin(), disks.end(), fits)) bytes |= bit;
  }
  return bytes;
}

void Scratch::require(std::uint64_t bytes) const {
  if (bytes == 0) return;
  if (folders_.empty()) {
    throw Error(ErrorCode::space, "there is no scratch folder and this product needs " +
                                      format_bytes(bytes) + "; add a --scratch or raise --memory");
  }
  for (const Disk& disk : find_disks(folders_)) {
    const std::uint64_t needed = needed_bytes(disk, bytes, folders_.size());
    if (needed <= disk.free_bytes) continue;
    throw Error(ErrorCode::space,
                name_of(folders_[disk.folders.front()]) + " has " + format_bytes(disk.free_bytes) +
                    " free and this product needs " + format_bytes(needed) +
                    (needed == bytes ? "" : " there") + "; add another --scratch");
  }
}

std::unique_ptr<Store> Scratch::create(std::uint64_t bytes) {
  require(bytes);
  std::vector<std::unique_ptr<DiskFile>> files;
  for (std::uint64_t index = 0; index < folders_.size() && index * kStripeBytes < bytes; ++index) {
    files.push_back(create_nameless(folders_[index], *traffic_));
    files.back()->reserve(share_bytes(bytes, index, folders_.size()));
  }
  return std::make_unique<StripedStore>(budget_.take(bytes), std::move(files), bytes);
}

}  // namespace teralimb::storage
