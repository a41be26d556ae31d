#include "storage/checksums.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <utility>

namespace teralimb::storage {
namespace {

using Sum = std::uint64_t;

/// A request within so many pages goes through a buffer whole, which saves system calls.
constexpr std::uint64_t kShortPages = 8;
constexpr std::uint64_t kLongPages = 1024;

/// Zero for a page of zeros, so a new file needs no table written. The factor ties it to its place.
Sum sum_of(const std::byte* page, std::uint64_t index) {
  static const Sum of_zeros = checksum(std::array<std::byte, kPageBytes>{});
  return (checksum({page, kPageBytes}) ^ of_zeros) * (2 * index + 1);
}

/// The pages that a range of bytes touches.
struct Pages {
  Pages(std::uint64_t offset, std::uint64_t bytes)
      : first(offset / kPageBytes),
        count(round_up_to_pages(offset + bytes) / kPageBytes - first),
        head_bytes(offset % kPageBytes),
        tail_bytes(count * kPageBytes - head_bytes - bytes) {}

  [[nodiscard]] std::uint64_t last() const { return first + count - 1; }
  [[nodiscard]] bool are_whole() const { return head_bytes == 0 && tail_bytes == 0; }

  std::uint64_t first;
  std::uint64_t count;
  /// Of the first page before the range, and of the last page after it.
  std::uint64_t head_bytes;
  std::uint64_t tail_bytes;
};

class CheckedStore final : public Store {
 public:
  CheckedStore(CheckedParts parts, std::uint64_t bytes, Neighbours neighbours, Traffic& traffic)
      : parts_(std::move(parts)), bytes_(bytes), neighbours_(neighbours), traffic_(traffic) {}

  [[nodiscard]] Tier tier() const override { return Tier::file; }
  [[nodiscard]] std::uint64_t bytes() const override { return bytes_; }

  void read(std::uint64_t offset, std::span<std::byte> to) const override {
    for_each_part(offset, to, [&](const Pages& pages, std::span<std::byte> part) {
      if (pages.are_whole()) return read_pages(pages.first, part);
      const auto locks = lock_ends(pages);
      std::array<std::byte, kShortPages * kPageBytes> buffer;
      read_pages(pages.first, std::span(buffer).first(pages.count * kPageBytes));
      std::memcpy(part.data(), buffer.data() + pages.head_bytes, part.size());
    });
    traffic_.bytes_read += to.size();
  }

  void write(std::uint64_t offset, std::span<const std::byte> from) override {
    for_each_part(offset, from, [&](const Pages& pages, std::span<const std::byte> part) {
      if (!pages.are_whole()) return write_ragged(pages, part);
      parts_.pages->write(pages.first * kPageBytes, part);
      write_sums(pages, part.data());
    });
    traffic_.bytes_written += from.size();
  }

  void sync() override {
    parts_.pages->sync();
    if (parts_.table) parts_.table->sync();
  }

 private:
  /// Each part is either whole pages or short.
  template <class Byte, class Visit>
  void for_each_part(std::uint64_t offset, std::span<Byte> ram, const Visit& visit) const {
    check_range(offset, ram.size());
    while (!ram.empty()) {
      std::uint64_t part_bytes = ram.size();
      if (const Pages pages(offset, ram.size()); pages.count > kShortPages) {
        part_bytes = pages.head_bytes != 0
                         ? kPageBytes - pages.head_bytes
                         : std::min(ram.size() / kPageBytes, kLongPages) * kPageBytes;
      }
      visit(Pages(offset, part_bytes), ram.first(part_bytes));
      offset += part_bytes;
      ram = ram.subspan(part_bytes);
    }
  }

  /// Disjoint ranges can share only their first and last pages.
  [[nodiscard]] std::array<std::unique_lock<std::mutex>, 2> lock_ends(const Pages& pages) const {
    const std::uint64_t one = pages.first % locks_.size();
    const std::uint64_t other = pages.last() % locks_.size();
    std::array<std::unique_lock<std::mutex>, 2> held;
    held[0] = std::unique_lock(locks_[std::min(one, other)]);
    if (one != other) held[1] = std::unique_lock(locks_[std::max(one, other)]);
    return held;
  }

  [[nodiscard]] Store& table() const { return parts_.table ? *parts_.table : *parts_.pages; }
  [[nodiscard]] std::uint64_t table_offset(std::uint64_t page) const {
    return (parts_.table ? 0 : round_up_to_pages(bytes_)) + page * sizeof(Sum);
  }

  void read_pages(std::uint64_t first, std::span<std::byte> to) const {
    const std::uint64_t count = to.size() / kPageBytes;
    std::array<Sum, kLongPages> sums;
    parts_.pages->read(first * kPageBytes, to);
    table().read(table_offset(first), std::as_writable_bytes(std::span(sums).first(count)));
    for (std::uint64_t i = 0; i < count; ++i) {
      if (sums[i] == sum_of(to.data() + i * kPageBytes, first + i)) continue;
      throw Damage(parts_.name_at((first + i) * kPageBytes) +
                   " is damaged: a page does not match its checksum; check that disk");
    }
  }

  void write_sums(const Pages& pages, const std::byte* contents) {
    std::array<Sum, kLongPages> sums;
    for (std::uint64_t i = 0; i < pages.count; ++i)
      sums[i] = sum_of(contents + i * kPageBytes, pages.first + i);
    table().write(table_offset(pages.first), std::as_bytes(std::span(sums).first(pages.count)));
  }

  void write_ragged(const Pages& pages, std::span<const std::byte> from) {
    const auto locks = lock_ends(pages);
    std::array<std::byte, kShortPages * kPageBytes> buffer;
    const auto fetch = [&](std::uint64_t page) {
      const auto to = std::span(buffer).subspan((page - pages.first) * kPageBytes, kPageBytes);
      if (neighbours_ == Neighbours::verify) return read_pages(page, to);
      parts_.pages->read(page * kPageBytes, to);
    };
    if (pages.head_bytes != 0) fetch(pages.first);
    if (pages.tail_bytes != 0 && (pages.count > 1 || pages.head_bytes == 0)) fetch(pages.last());
    std::memcpy(buffer.data() + pages.head_bytes, from.data(), from.size());
    parts_.pages->write(pages.first * kPageBytes + pages.head_bytes, from);
    write_sums(pages, buffer.data());
  }

  CheckedParts parts_;
  std::uint64_t bytes_;
  Neighbours neighbours_;
  Traffic& traffic_;
  /// A prime number of them, since rows lie a power of two apart.
  mutable std::array<std::mutex, 61> locks_;
};

}  // namespace

std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::unique_ptr<Store> with_checksums(CheckedParts parts, std::uint64_t bytes,
                                      Neighbours neighbours, Traffic& traffic) {
  return std::make_unique<CheckedStore>(std::move(parts), bytes, neighbours, traffic);
}

}  // namespace teralimb::storage
