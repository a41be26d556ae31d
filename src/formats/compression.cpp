#include "src/formats/compression.hpp"

#include <algorithm>
#include <array>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filter/zstd.hpp>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include "teralimb/error.hpp"

// The filters are driven without a `filtering_stream`, which would swallow exceptions and write a
// closing frame when it is destroyed after a failure.

namespace teralimb::formats {
namespace {

namespace io = boost::iostreams;

constexpr std::streamsize kBufferBytes = 64 << 10;

// What the libraries allocate, with our buffer.
constexpr std::uint64_t kDeflateBytes = 384 << 10;
constexpr std::uint64_t kInflateBytes = 192 << 10;
constexpr std::uint64_t kZstdCompressorBytes = 1536 << 10;
constexpr std::uint64_t kZstdBytesBesideWindow = 640 << 10;

struct StreamSink {
  using char_type = char;
  using category = io::sink_tag;

  std::streamsize write(const char* bytes, std::streamsize count) const {
    stream->write(std::as_bytes(std::span(bytes, count)));
    return count;
  }

  storage::OutputStream* stream;
};

struct StreamSource {
  using char_type = char;
  using category = io::source_tag;

  std::streamsize read(char* bytes, std::streamsize most) const {
    const std::uint64_t count = stream(std::as_writable_bytes(std::span(bytes, most)));
    return count == 0 ? -1 : static_cast<std::streamsize>(count);
  }

  storage::InputStream stream;
};

template <typename Filter>
class Compressor final : public storage::OutputStream {
 public:
  Compressor(Filter filter, std::unique_ptr<storage::OutputStream> to, storage::Budget::Lease lease)
      : lease_(std::move(lease)), filter_(std::move(filter)), to_(std::move(to)) {}

  void write(std::span<const std::byte> from) override {
    constexpr std::uint64_t kMostBytes = 1 << 30;  // zlib counts in 32 bits
    StreamSink sink{to_.get()};
    while (!from.empty()) {
      from = from.subspan(filter_.write(sink, reinterpret_cast<const char*>(from.data()),
                                        std::min(from.size(), kMostBytes)));
    }
  }

  void commit() override {
    StreamSink sink{to_.get()};
    filter_.close(sink, std::ios::out);
    to_->commit();
  }

 private:
  storage::Budget::Lease lease_;
  Filter filter_;
  std::unique_ptr<storage::OutputStream> to_;
};

class GzipReader {
 public:
  GzipReader(storage::InputStream from, const TakeRam& take_ram)
      : lease_(take_ram(kInflateBytes)), source_{std::move(from)} {}

  std::uint64_t read(std::span<char> to) {
    std::streamsize count = 0;
    while (count == 0) count = filter_.read(source_, to.data(), to.size());
    return std::max<std::streamsize>(count, 0);
  }

 private:
  storage::Budget::Lease lease_;
  StreamSource source_;
  io::gzip_decompressor filter_{io::gzip::default_window_bits, kBufferBytes};
};

/// What a frame that starts with `head` asks its reader to keep (RFC 8878, 3.1.1.1).
std::uint64_t zstd_window_bytes(std::span<const char> head) {
  constexpr std::uint64_t kUsualBytes = 8 << 20;
  constexpr std::uint64_t kMostBytes = 128 << 20;  // the library refuses more
  std::array<std::uint8_t, 18> bytes{};
  std::copy_n(head.begin(), std::min(head.size(), bytes.size()), bytes.begin());
  if (std::memcmp(bytes.data(), "\x28\xb5\x2f\xfd", 4) != 0) {
    const bool is_skippable = std::memcmp(&bytes[1], "\x2a\x4d\x18", 3) == 0;
    return is_skippable ? kUsualBytes : 0;
  }
  const unsigned flags = bytes[4];
  std::uint64_t window = (std::uint64_t{8} + bytes[5] % 8) << (7 + bytes[5] / 8);
  if ((flags & 0x20) != 0) {  // the window is the whole content
    window = 0;
    std::memcpy(&window, &bytes[5 + (1U << flags % 4) / 2], 1U << flags / 64);
  }
  return std::min(window, kMostBytes);
}

class ZstdReader {
 public:
  ZstdReader(storage::InputStream from, const TakeRam& take_ram) : from_(std::move(from)) {
    fill();
    if (next_ == end_) throw std::ios::failure("no frame");
    lease_ = take_ram(kZstdBytesBesideWindow + zstd_window_bytes({next_, end_}));
  }

  std::uint64_t read(std::span<char> to) {
    while (!finished_) {
      if (const std::uint64_t count = step(to)) return count;
      fill();
      if (next_ == end_) finish();
    }
    return 0;
  }

 private:
  void fill() {
    const auto room = std::as_writable_bytes(std::span(buffer_));
    std::uint64_t filled = 0;
    while (!drained_ && filled < room.size()) {
      const std::uint64_t count = from_(room.subspan(filled));
      drained_ = count == 0;
      filled += count;
    }
    next_ = buffer_.data();
    end_ = next_ + filled;
  }

  /// Gives none only when all the input in hand is used.
  std::uint64_t step(std::span<char> to) {
    char* filled = to.data();
    filter_.filter().filter(next_, end_, filled, to.data() + to.size(), false);
    return filled - to.data();
  }

  /// Boost takes the end of the input for the end of a frame, even in the middle of one. Only
  /// between frames does one more frame give what it should: here, one byte 200 times.
  void finish() {
    constexpr std::string_view kProbe{"\x28\xb5\x2f\xfd\x20\xc8\x43\x06\x00\xa5", 10};
    std::array<char, 256> out{};
    std::uint64_t count = 0;
    // Given all at once, it would be decoded even in the middle of another frame's header.
    for (const char& byte : kProbe) {
      next_ = &byte;
      end_ = next_ + 1;
      count += step(std::span(out).subspan(count));
    }
    if (count != 200 || std::count(out.begin(), out.end(), '\xa5') != 200) {
      throw std::ios::failure("unfinished frame");
    }
    finished_ = true;
  }

  storage::Budget::Lease lease_;
  storage::InputStream from_;
  io::zstd_decompressor filter_;
  std::vector<char> buffer_ = std::vector<char>(kBufferBytes);
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  bool drained_ = false;
  bool finished_ = false;
};

template <typename Reader>
storage::InputStream read_through(storage::InputStream from, const TakeRam& take_ram,
                                  const std::string& complaint) {
  const auto guarded = [complaint](const auto& work) {
    try {
      return work();
    } catch (const std::ios::failure&) {
      throw Error(ErrorCode::format, complaint);
    }
  };
  const auto reader = guarded([&] { return std::make_shared<Reader>(std::move(from), take_ram); });
  return [guarded, reader](std::span<std::byte> to) {
    return guarded([&] { return reader->read({reinterpret_cast<char*>(to.data()), to.size()}); });
  };
}

}  // namespace

std::uint64_t compressor_bytes(Compression compression) {
  if (compression == Compression::none) return 0;
  return compression == Compression::gzip ? kDeflateBytes : kZstdCompressorBytes;
}

std::uint64_t compressed_bound_bytes(Compression compression, std::uint64_t bytes) {
  return compression == Compression::none ? bytes : bytes + bytes / 128 + 128;
}

// The quickest levels: digits have no repeats for a longer search to find.
std::unique_ptr<storage::OutputStream> compress(Compression compression,
                                                std::unique_ptr<storage::OutputStream> to,
                                                storage::Budget::Lease lease) {
  if (compression == Compression::none) return to;
  if (compression == Compression::gzip) {
    return std::make_unique<Compressor<io::gzip_compressor>>(
        io::gzip_compressor(io::gzip::best_speed, kBufferBytes), std::move(to), std::move(lease));
  }
  return std::make_unique<Compressor<io::zstd_compressor>>(
      io::zstd_compressor(io::zstd::best_speed, kBufferBytes), std::move(to), std::move(lease));
}

storage::InputStream decompress(Compression compression, storage::InputStream from,
                                const std::string& name, const TakeRam& take_ram) {
  if (compression == Compression::none) return from;
  if (compression == Compression::gzip) {
    return read_through<GzipReader>(
        std::move(from), take_ram,
        name + " is damaged, cut short or not gzip data; gzip -t tells which");
  }
  return read_through<ZstdReader>(std::move(from), take_ram,
                                  name +
                                      " is damaged, cut short or not zstd data with a window of up "
                                      "to 128 MiB; zstd -t tells which");
}

}  // namespace teralimb::formats
