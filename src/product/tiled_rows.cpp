#include "src/product/tiled_rows.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "src/product/resident.hpp"

namespace teralimb::product {
namespace {

using plan::packed_bytes;

/// More would make the runs too short for RAM's pace.
constexpr unsigned kMostRecursionLevels = 5;

/// Multiplies one row at a time. One that is too long for the caches is a matrix with three sweeps
/// of its own, since packing a point again takes less than fetching it from RAM.
class TiledRows {
 public:
  TiledRows(const plan::Plan& plan, const Context& context, const PackedMatrix& a,
            const PackedMatrix& b, bool is_b_used)
      : plan_(plan),
        kernels_(*context.kernels),
        plane_(context.at(plan::rows_layout(plan).planes)),
        a_(tiles_at(plan, a, 0)),
        b_(plan.job.square ? nullptr : tiles_at(plan, b, 0)),
        is_b_used_(is_b_used),
        cached_points_(plan::kTiledPoints * std::bit_floor(plan.threads)) {
    const Word batch_columns = plan.two_pass.batch_columns;
    Word first_byte = 0;
    for (Word offset = 0; offset < widest_columns(plan); offset += batch_columns) {
      for (Word rank = 0; rank < plan.share.ranks; ++rank) {
        const Columns columns = owned_columns(plan, rank).part(offset, batch_columns);
        if (columns.count != 0) tiles_.push_back({columns, first_byte});
        first_byte += a.rows * packed_bytes(columns.count);
      }
    }
    std::sort(tiles_.begin(), tiles_.end(),
              [](const Tile& x, const Tile& y) { return x.columns.first < y.columns.first; });
  }

  /// `row` counts this rank's own.
  void convolve(Word row) {
    const Word among_all = owned_rows(plan_).first + row;
    row_ = row;
    prime_ = static_cast<unsigned>(among_all / plan_.matrix.rows);
    convolve({0, plan_.matrix.columns}, among_all % plan_.matrix.rows);
  }

 private:
  struct Tile {
    Columns columns;
    Word first_byte = 0;
  };

  void convolve(Columns part, Word block) {
    if (part.count <= cached_points_) return convolve_in_cache(part, block);
    const unsigned levels =
        std::min<unsigned>(std::countr_zero(part.count / cached_points_), kMostRecursionLevels);
    const Word length = part.count >> levels;
    transform_columns(a_, part, block, levels, false);
    if (b_ != nullptr && !is_b_used_) transform_columns(b_, part, block, levels, false);
    for (Word i = 0; i < Word{1} << levels; ++i)
      convolve(part.part(i * length, length), (block << levels) + i);
    transform_columns(a_, part, block, levels, true);
  }

  void transform_columns(std::byte* rows, Columns part, Word block, unsigned levels, bool inverse) {
    const Word length = part.count >> levels;
    const Word run = cached_points_ >> levels;
    for (Word column = 0; column < length; column += run) {
      for (Word i = 0; i < Word{1} << levels; ++i)
        unpack(rows, part.part(i * length + column, run), plane_ + i * run);
      if (inverse) {
        kernels_.inverse_columns(in_plane(cached_points_, block), levels);
      } else {
        kernels_.forward_columns(in_plane(cached_points_, block), levels);
      }
      for (Word i = 0; i < Word{1} << levels; ++i)
        pack(plane_ + i * run, rows, part.part(i * length + column, run));
    }
  }

  void convolve_in_cache(Columns part, Word block) {
    unpack(a_, part, plane_);
    if (b_ != nullptr) unpack(b_, part, plane_ + part.count);
    kernels_.convolve_rows(in_plane(part.count, block), {b_ != nullptr ? Kind::fresh : Kind::square,
                                                         {plane_ + part.count, 0, prime_, 1}});
    pack(plane_, a_, part);
  }

  [[nodiscard]] kernels::Rows in_plane(Word length, Word block) const {
    return {{plane_, 0, prime_, 1}, 1, length, block, block + 1};
  }

  /// Calls `visit(packed, count, columns_before)` for each tile's run of those columns of the row.
  template <class Visit>
  void for_each_run(std::byte* rows, Columns part, const Visit& visit) const {
    auto tile = std::partition_point(tiles_.begin(), tiles_.end(), [&](const Tile& other) {
      return other.columns.end() <= part.first;
    });
    for (Word done = 0; done < part.count; ++tile) {
      const Word skipped = part.first + done - tile->columns.first;
      const Word count = tile->columns.part(skipped, part.count - done).count;
      visit(reinterpret_cast<Word*>(rows + tile->first_byte +
                                    packed_bytes(row_ * tile->columns.count + skipped)),
            count, done);
      done += count;
    }
  }

  void unpack(std::byte* rows, Columns part, Word* to) {
    for_each_run(rows, part, [&](const Word* packed, Word count, Word before) {
      kernels_.unpack(packed, count, prime_, to + before);
    });
  }

  void pack(const Word* from, std::byte* rows, Columns part) {
    for_each_run(rows, part, [&](Word* packed, Word count, Word before) {
      kernels_.pack(from + before, count, prime_, packed);
    });
  }

  const plan::Plan& plan_;
  kernels::Kernels& kernels_;
  Word* plane_;
  std::byte* a_;
  /// Null for a square.
  std::byte* b_;
  bool is_b_used_;
  Word cached_points_;
  /// From left to right.
  std::vector<Tile> tiles_;
  Word row_ = 0;
  unsigned prime_ = 0;
};

}  // namespace

std::byte* tiles_at(const plan::Plan& plan, const PackedMatrix& rows, Word offset) {
  Word columns = 0;
  for (Word rank = 0; rank < plan.share.ranks; ++rank)
    columns += owned_columns(plan, rank).part(0, offset).count;
  return rows.store->address() + rows.offset + rows.rows * packed_bytes(columns);
}

void convolve_tiled(const plan::Plan& plan, const Context& context, const PackedMatrix& a,
                    const PackedMatrix& b, bool is_b_used,
                    const std::function<void(Word)>& advance) {
  TiledRows rows(plan, context, a, b, is_b_used);
  for (Word row = 0; row < a.rows; ++row) {
    advance(a.columns);
    rows.convolve(row);
  }
}

}  // namespace teralimb::product
