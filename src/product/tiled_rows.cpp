#include "src/product/tiled_rows.hpp"

namespace teralimb::product {
namespace {

using plan::packed_bytes;

/// Calls `visit(packed, count, first_point)` for each run of some rows, which have so many points
/// before it when they lie whole and end to end.
template <class Visit>
void for_each_run(const plan::Plan& plan, const PackedMatrix& all, plan::Range rows,
                  const Visit& visit) {
  const Word batch_columns = plan.two_pass.batch_columns;
  std::byte* block = tiles_at(plan, all, 0);
  for (Word offset = 0; offset < widest_columns(plan); offset += batch_columns) {
    for (plan::Share share{0, plan.share.ranks}; share.rank < share.ranks; ++share.rank) {
      const Columns run = plan::owned_columns(plan.matrix, share).part(offset, batch_columns);
      for (Word row = 0; row < rows.count && run.count != 0; ++row) {
        visit(reinterpret_cast<Word*>(block + (rows.first + row) * packed_bytes(run.count)),
              run.count, row * all.columns + run.first);
      }
      block += all.rows * packed_bytes(run.count);
    }
  }
}

}  // namespace

std::byte* tiles_at(const plan::Plan& plan, const PackedMatrix& rows, Word offset) {
  Word columns = 0;
  for (plan::Share share{0, plan.share.ranks}; share.rank < share.ranks; ++share.rank)
    columns += plan::owned_columns(plan.matrix, share).part(0, offset).count;
  return rows.store->address() + rows.offset + rows.rows * packed_bytes(columns);
}

void convolve_tiled(const plan::Plan& plan, const Workshop& shop, const PackedMatrix& a,
                    const PackedMatrix& b, plan::Range rows,
                    const std::function<void(Word)>& advance) {
  using Kind = kernels::Factor::Kind;
  kernels::Kernels& kernels = *shop.kernels;
  Word* const plane = shop.at(plan::rows_layout(plan).planes);
  for (Word done = 0; done < rows.count; done += plan.two_pass.batch_rows) {
    const plan::Range batch = rows.part(done, plan.two_pass.batch_rows);
    const Word first = owned_rows(plan).first + batch.first;
    const auto prime = static_cast<unsigned>(first / plan.matrix.rows);
    const Word points = batch.count * a.columns;
    const auto unpack = [&](const PackedMatrix& from, Word* to) {
      for_each_run(plan, from, batch, [&](const Word* packed, Word count, Word at) {
        kernels.unpack(packed, count, prime, to + at);
      });
    };
    advance(points);
    unpack(a, plane);
    if (!plan.job.square) unpack(b, plane + points);
    kernels.convolve_rows(
        {{plane, 0, prime, 1}, batch.count, a.columns, first % plan.matrix.rows, plan.matrix.rows},
        {plan.job.square ? Kind::square : Kind::fresh, {plane + points, 0, prime, 1}});
    for_each_run(plan, a, batch, [&](Word* packed, Word count, Word at) {
      kernels.pack(plane + at, count, prime, packed);
    });
  }
}

}  // namespace teralimb::product
