// The formats that hold a bare magnitude: bin and bin-be.

#include <algorithm>
#include <cstring>

#include "src/formats/format.hpp"

namespace teralimb::formats {
namespace {

/// The first `count` bytes at `bytes`, which lie in a chunk, padded there to whole limbs.
Piece make_piece(std::uint8_t* bytes, std::uint64_t count, Piece::Side side) {
  const std::uint64_t limbs = divide_up(count, kLimbBytes);
  std::fill(bytes + count, bytes + limbs * kLimbBytes, 0);
  return {{reinterpret_cast<const std::uint64_t*>(bytes), limbs}, 8 * count, side};
}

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

class LittleEndian final : public Format {
 public:
  LittleEndian() : Format({.name = "bin", .is_limbs = true}) {}

  [[nodiscard]] Extent measure(const Source& source, const Workspace& workspace) const override {
    return {8 * significant_bytes(source.store, source.store.bytes(), workspace)};
  }

  bool decode(const Source& source, const std::optional<Extent>& /*extent*/,
              const Workspace& workspace, const PieceSink& sink) const override {
    ByteReader reader(source.store, workspace);
    for (auto bytes = reader.peek(); !bytes.empty(); bytes = reader.peek()) {
      sink(make_piece(bytes.data(), bytes.size(), Piece::Side::above));
      reader.skip(bytes.size());
    }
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
};

class BigEndian final : public Format {
 public:
  BigEndian() : Format({.name = "bin-be"}) {}

  [[nodiscard]] Extent measure(const Source& source, const Workspace& workspace) const override {
    ByteReader reader(source.store, workspace);
    skip_zeros(reader);
    return {8 * reader.remaining_bytes()};
  }

  bool decode(const Source& source, const std::optional<Extent>& /*extent*/,
              const Workspace& workspace, const PieceSink& sink) const override {
    ByteReader reader(source.store, workspace);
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
    return false;
  }

  [[nodiscard]] std::uint64_t file_bytes(const Extent& extent) const override {
    return extent.bytes();
  }

  void encode(const storage::Store& magnitude, const Extent& extent, const Workspace& workspace,
              ByteWriter& out) const override {
    for (std::uint64_t end = extent.bytes(); end != 0;) {
      const auto piece = workspace.limb_chunk().first(top_piece(end, workspace.chunk_bytes()));
      end -= piece.size();
      magnitude.read(end, std::as_writable_bytes(piece));
      copy_reversed(piece, workspace.digit_chunk().data());
      out.write(workspace.digit_chunk().first(piece.size()));
    }
  }
};

}  // namespace

const Format& bin_format() {
  static const LittleEndian format;
  return format;
}

const Format& big_endian_format() {
  static const BigEndian format;
  return format;
}

}  // namespace teralimb::formats
