#include "src/formats/streams.hpp"

#include <algorithm>
#include <utility>

#include "storage/memory.hpp"

namespace teralimb::formats {
namespace {

constexpr std::uint64_t kMinChunkBytes = 2 * storage::kPageBytes;
constexpr std::uint64_t kMaxChunkBytes = std::uint64_t{8} << 20;

/// On a thread of its own, or when it is waited for if no thread can be started.
constexpr std::launch kInBackground = std::launch::async | std::launch::deferred;

}  // namespace

std::uint64_t Workspace::choose_bytes(std::uint64_t free_bytes, std::uint64_t file_bytes) {
  const std::uint64_t useful_bytes = std::bit_ceil(std::min(file_bytes, kMaxChunkBytes));
  const std::uint64_t affordable_bytes = std::bit_floor(free_bytes / kChunks);
  return kChunks * std::max(kMinChunkBytes, std::min(useful_bytes, affordable_bytes));
}

Workspace::Workspace(storage::Budget& ram, std::uint64_t bytes, Tick tick)
    : ram_(storage::allocate_ram(ram, bytes)), tick_(std::move(tick)) {}

std::span<std::uint8_t> Workspace::chunk(unsigned index) const {
  return {reinterpret_cast<std::uint8_t*>(ram_->address()) + index * chunk_bytes(), chunk_bytes()};
}

void Workspace::tick(std::uint64_t done, std::uint64_t total) const {
  if (tick_) tick_(total == 0 ? 1 : static_cast<double>(done) / static_cast<double>(total));
}

ByteReader::ByteReader(const storage::Store& store, const Workspace& workspace)
    : store_(store), workspace_(workspace) {
  read_ahead();
}

void ByteReader::read_ahead() {
  const std::uint64_t bytes = std::min(store_.bytes() - taken_bytes_, workspace_.chunk_bytes());
  if (bytes == 0) return;
  const std::span<std::uint8_t> chunk = workspace_.stream_chunk(next_chunk_).first(bytes);
  next_chunk_ ^= 1;
  const std::launch policy = taken_bytes_ == 0 ? std::launch::deferred : kInBackground;
  ahead_ = std::async(policy, [&store = store_, offset = taken_bytes_, chunk] {
    store.read(offset, std::as_writable_bytes(chunk));
    return chunk;
  });
}

void ByteReader::take_chunk() {
  if (!ahead_.valid()) return;
  workspace_.tick(taken_bytes_, store_.bytes());
  ready_ = ahead_.get();
  taken_bytes_ += ready_.size();
  read_ahead();
}

ByteWriter::ByteWriter(storage::OutputStream& stream, std::uint64_t expected_bytes,
                       const Workspace& workspace)
    : stream_(stream), expected_bytes_(expected_bytes), workspace_(workspace) {}

std::span<std::uint8_t> ByteWriter::room() {
  if (filled_bytes_ == workspace_.chunk_bytes()) send_chunk();
  return workspace_.stream_chunk(chunk_).subspan(filled_bytes_);
}

void ByteWriter::write(std::span<const std::uint8_t> bytes) {
  while (!bytes.empty()) {
    const std::span<std::uint8_t> to = room();
    const std::uint64_t count = std::min(to.size(), bytes.size());
    std::copy_n(bytes.data(), count, to.data());
    advance(count);
    bytes = bytes.subspan(count);
  }
}

void ByteWriter::send_chunk() {
  if (behind_.valid()) behind_.get();
  workspace_.tick(sent_bytes_, expected_bytes_);
  const std::span<std::uint8_t> chunk = workspace_.stream_chunk(chunk_).first(filled_bytes_);
  behind_ =
      std::async(kInBackground, [&stream = stream_, chunk] { stream.write(std::as_bytes(chunk)); });
  sent_bytes_ += std::exchange(filled_bytes_, 0);
  chunk_ ^= 1;
}

void ByteWriter::finish() {
  if (filled_bytes_ != 0) send_chunk();
  if (behind_.valid()) behind_.get();
}

}  // namespace teralimb::formats
