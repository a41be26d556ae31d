#include "src/formats/format.hpp"

#include <algorithm>

namespace teralimb::formats {

Piece make_piece(std::uint8_t* bytes, std::uint64_t count, Piece::Side side) {
  const std::uint64_t limbs = divide_up(count, kLimbBytes);
  std::fill(bytes + count, bytes + limbs * kLimbBytes, 0);
  return {{reinterpret_cast<const std::uint64_t*>(bytes), limbs}, 8 * count, side};
}

void decode_limbs(const storage::Store& magnitude, const Workspace& workspace,
                  const PieceSink& sink) {
  ByteReader reader(magnitude, workspace);
  for (auto bytes = reader.peek(); !bytes.empty(); bytes = reader.peek()) {
    sink(make_piece(bytes.data(), bytes.size(), Piece::Side::above));
    reader.skip(bytes.size());
  }
}

void copy_limbs(const storage::Store& from, const Extent& extent, const Workspace& workspace,
                storage::Store& to) {
  for (std::uint64_t offset = 0; offset < extent.bytes(); offset += workspace.chunk_bytes()) {
    workspace.tick(offset, extent.bytes());
    const auto bytes =
        workspace.limb_chunk().first(std::min(workspace.chunk_bytes(), extent.bytes() - offset));
    from.read(offset, std::as_writable_bytes(bytes));
    to.write(offset,
             std::as_bytes(make_piece(bytes.data(), bytes.size(), Piece::Side::above).limbs));
  }
}

std::uint64_t significant_bytes(const storage::Store& magnitude, std::uint64_t bytes,
                                const Workspace& workspace) {
  std::uint64_t step_bytes = storage::kPageBytes;
  for (std::uint64_t end = bytes; end != 0;) {
    const auto chunk = workspace.limb_chunk().first(top_piece(end, step_bytes));
    end -= chunk.size();
    magnitude.read(end, std::as_writable_bytes(chunk));
    const auto top = std::find_if(chunk.rbegin(), chunk.rend(), [](auto b) { return b != 0; });
    if (top != chunk.rend()) return end + (chunk.rend() - top);
    step_bytes = std::min(2 * step_bytes, workspace.chunk_bytes());
    workspace.tick(bytes - end, bytes);
  }
  return 0;
}

}  // namespace teralimb::formats
