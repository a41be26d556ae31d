// The formats that hold a magnitude as bytes: bin, bin-be, mpz and mpz64.

#include <algorithm>
#include <cstring>

#include "src/formats/format.hpp"
#include "teralimb/error.hpp"

namespace teralimb::formats {
namespace {

void copy_reversed(std::span<const std::uint8_t> from, std::uint8_t* to) {
  std::uint64_t left = from.size();
  for (; left >= kLimbBytes; left -= kLimbBytes, to += kLimbBytes) {
    std::uint64_t limb = 0;
    std::memcpy(&limb, from.data() + left - kLimbBytes, kLimbBytes);
    limb = __builtin_bswap64(limb);
    std::memcpy(to, &limb, kLimbBytes);
  }
  std::reverse_copy(from.data(), from.data() + left, to);
}

void skip_zeros(ByteReader& reader) {
  for (auto bytes = reader.peek(); !bytes.empty() && bytes[0] == 0; bytes = reader.peek()) {
    reader.skip(std::find_if(bytes.begin(), bytes.end(), [](auto b) { return b != 0; }) -
                bytes.begin());
  }
}

class LittleEndian final : public LimbFormat {
 public:
  LittleEndian() : LimbFormat(Traits{}) {}

  [[nodiscard]] Extent measure(const Source& source, const Workspace& workspace) const override {
    return {8 * significant_bytes(source.store, source.store.bytes(), workspace)};
  }

  bool decode(const Source& source, const std::optional<Extent>& /*extent*/,
              const Workspace& workspace, const PieceSink& sink) const override {
    decode_limbs(source.store, workspace, sink);
    return false;
  }

  [[nodiscard]] std::uint64_t file_bytes(const Extent& extent) const override {
    return extent.bytes();
  }

  void encode(const storage::Store& magnitude, const Extent& extent, const Workspace& /*workspace*/,
              ByteWriter& out) const override {
    for (std::uint64_t offset = 0; offset < extent.bytes();) {
      const std::span<std::uint8_t> room = out.room();
      const std::uint64_t count = std::min<std::uint64_t>(room.size(), extent.bytes() - offset);
      magnitude.read(offset, std::as_writable_bytes(room.first(count)));
      out.advance(count);
      offset += count;
    }
  }

  [[nodiscard]] std::shared_ptr<storage::Store> view(std::shared_ptr<storage::Store> file,
                                                     const std::string& /*name*/) const override {
    return file;
  }
  [[nodiscard]] std::shared_ptr<storage::Store> draft(std::shared_ptr<storage::Store> file,
                                                      std::uint64_t /*limbs*/) const override {
    return file;
  }
  void seal(storage::Store& /*file*/, const storage::Store& /*draft*/, const Extent& /*extent*/,
            const Workspace& /*workspace*/) const override {}

  [[nodiscard]] std::uint64_t checking_bytes(std::uint64_t /*bytes*/) const override { return 0; }
  [[nodiscard]] std::uint64_t sealing_bytes_read(const Extent& /*extent*/) const override {
    return 0;
  }
};

/// The magnitude follows its signed count of bytes, if `count_bytes` is not 0.
class BigEndian final : public Format {
 public:
  BigEndian(const Traits& traits, std::uint64_t count_bytes)
      : Format(traits), count_bytes_(count_bytes) {}

  [[nodiscard]] Extent measure(const Source& source, const Workspace& workspace) const override {
    ByteReader reader(source.store, workspace);
    const bool has_minus = read_count(reader, source.name);
    skip_zeros(reader);
    return {8 * reader.remaining_bytes(), has_minus && reader.remaining_bytes() != 0};
  }

  bool decode(const Source& source, const std::optional<Extent>& /*extent*/,
              const Workspace& workspace, const PieceSink& sink) const override {
    ByteReader reader(source.store, workspace);
    const bool has_minus = read_count(reader, source.name);
    skip_zeros(reader);
    std::uint8_t* const piece = workspace.limb_chunk().data();
    while (reader.remaining_bytes() != 0) {
      const std::uint64_t count = top_piece(reader.remaining_bytes(), workspace.chunk_bytes());
      for (std::uint64_t left = count; left != 0;) {
        auto bytes = reader.peek();
        bytes = bytes.first(std::min<std::uint64_t>(bytes.size(), left));
        left -= bytes.size();
        copy_reversed(bytes, piece + left);
        reader.skip(bytes.size());
      }
      sink(make_piece(piece, count, Piece::Side::below));
    }
    return has_minus;
  }

  [[nodiscard]] std::uint64_t file_bytes(const Extent& extent) const override {
    return count_bytes_ + extent.bytes();
  }

  void encode(const storage::Store& magnitude, const Extent& extent, const Workspace& workspace,
              ByteWriter& out) const override {
    const std::uint64_t count = extent.negative ? 0 - extent.bytes() : extent.bytes();
    for (std::uint64_t i = count_bytes_; i-- != 0;) out.put(count >> 8 * i);
    for (std::uint64_t end = extent.bytes(); end != 0;) {
      const auto piece = workspace.limb_chunk().first(top_piece(end, workspace.chunk_bytes()));
      end -= piece.size();
      magnitude.read(end, std::as_writable_bytes(piece));
      copy_reversed(piece, workspace.digit_chunk().data());
      out.write(workspace.digit_chunk().first(piece.size()));
    }
  }

 private:
  /// Returns whether it is negative. Throws unless just so many bytes follow it.
  bool read_count(ByteReader& reader, const std::string& name) const {
    if (count_bytes_ == 0) return false;
    const auto head = reader.peek();
    if (head.size() < count_bytes_) {
      throw Error(ErrorCode::format, name + ": the file ends within its " +
                                         std::to_string(count_bytes_) + "-byte header");
    }
    const bool negative = head[0] >= 0x80;
    std::uint64_t count = negative ? ~std::uint64_t{0} : 0;
    for (const std::uint8_t byte : head.first(count_bytes_)) count = count << 8 | byte;
    if (negative) count = 0 - count;
    reader.skip(count_bytes_);
    if (count == reader.remaining_bytes()) return negative;
    throw Error(ErrorCode::format,
                name + ": the header claims " + std::to_string(count) + " bytes and " +
                    std::to_string(reader.remaining_bytes()) + " follow it; is the file " +
                    (count > reader.remaining_bytes() ? "cut short" : "more than one number") +
                    ", or " + (count_bytes_ == 4 ? "mpz64" : "mpz") + " (see --input-format)?");
  }

  std::uint64_t count_bytes_;
};

}  // namespace

const Format& bin_format() {
  static const LittleEndian format;
  return format;
}

const Format& big_endian_format() {
  static const BigEndian format({}, 0);
  return format;
}

const Format& mpz_format() {
  static const BigEndian format(
      {.holds_negatives = true, .most_bytes = std::numeric_limits<std::int32_t>::max()}, 4);
  return format;
}

const Format& mpz64_format() {
  static const BigEndian format({.holds_negatives = true}, 8);
  return format;
}

}  // namespace teralimb::formats
