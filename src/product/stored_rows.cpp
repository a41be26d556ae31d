#include "src/product/stored_rows.hpp"

#include "src/product/pipeline.hpp"
#include "src/product/resident.hpp"

namespace teralimb::product {

using Transfer = storage::Mover::Transfer;

kernels::Rows StoredRows::rows_at(Word* data, Word count, Word length, Word first_block) const {
  return {{data, 0, prime, 1}, count, length, first_block, first_block + count};
}

void StoredRows::convolve(const Matrices& rows, Word first_row, Word first_block,
                          std::size_t depth) const {
  if (depth == plan.two_pass.recursions.size())
    return convolve_in_memory(rows, first_row, first_block);
  const plan::Recursion& recursion = plan.two_pass.recursions[depth];
  for (Word row = first_row; row < rows.a.rows; ++row) {
    if (depth == 0) before_rows(row, row + 1);
    const PackedMatrix b_row = rows.b.fold(row, recursion.levels);
    const PackedMatrix product_row = rows.products.fold(row, recursion.levels);
    PackedMatrix a_work = product_row;
    PackedMatrix b_work =
        rows.work_row.store != nullptr ? rows.work_row.fold(0, recursion.levels) : b_row;
    if (depth == 0 && recursion_store != nullptr) {
      a_work = {recursion_store, 0, b_row.rows, b_row.columns};
      b_work = a_work.part(a_work.rows, a_work.rows);
    }
    const Word block = first_block + row;
    transform_columns(rows.a.fold(row, recursion.levels), a_work, block, recursion, false);
    if (!plan.job.square && (!is_b_used || recursion_store != nullptr))
      transform_columns(b_row, b_work, block, recursion, false);
    convolve({a_work, b_work, a_work}, 0, block << recursion.levels, depth + 1);
    transform_columns(a_work, product_row, block, recursion, true);
  }
}

void StoredRows::transform_columns(const PackedMatrix& from, const PackedMatrix& to, Word block,
                                   const plan::Recursion& recursion, bool inverse) const {
  const plan::SweepLayout layout = plan::recursion_layout(plan, recursion);
  const auto range = [&](Word batch) {
    return Columns{0, from.columns}.part(batch * recursion.batch_columns, recursion.batch_columns);
  };
  pipeline(
      kernels::ceil_div(from.columns, recursion.batch_columns), plan.single_buffered,
      [&](Word batch, Transfer& transfer) {
        gather(context, from.view(range(batch)), layout.in[batch % 2], transfer);
      },
      [&](Word batch) {
        advance(0);
        const Word points = range(batch).count << recursion.levels;
        Word* plane = context.at(layout.planes);
        kernels::Kernels& kernels = *context.kernels;
        kernels.unpack(context.at(layout.in[batch % 2]), points, prime, plane);
        if (inverse) {
          kernels.inverse_columns(rows_at(plane, 1, points, block), recursion.levels);
        } else {
          kernels.forward_columns(rows_at(plane, 1, points, block), recursion.levels);
        }
        kernels.pack(plane, points, prime, context.at(layout.out[batch % 2]));
        kernels.finish();
      },
      [&](Word batch, Transfer& transfer) {
        scatter(context, layout.out[batch % 2], to.view(range(batch)), transfer);
      });
}

void StoredRows::convolve_in_memory(const Matrices& rows, Word first_row, Word first_block) const {
  const PackedMatrix& a = rows.a;
  const plan::SweepLayout layout = plan::rows_layout(plan);
  const Word batch_rows = plan.two_pass.batch_rows;
  const bool square = plan.job.square;
  const bool in_turn = plan.single_buffered && !square;
  const auto start = [&](Word batch) { return first_row + batch * batch_rows; };
  const auto count = [&](Word batch) { return std::min(batch_rows, a.rows - start(batch)); };
  const auto view = [&](const PackedMatrix& matrix, Word batch) {
    return matrix.part(start(batch), count(batch)).view({0, matrix.columns});
  };
  pipeline(
      kernels::ceil_div(a.rows - first_row, batch_rows), plan.single_buffered,
      [&](Word batch, Transfer& transfer) {
        const Word a_bytes = plan::packed_bytes(count(batch) * a.columns);
        gather(context, view(a, batch), layout.in[batch % 2], transfer);
        if (!square && !in_turn)
          gather(context, view(rows.b, batch), layout.in[batch % 2] + a_bytes, transfer);
      },
      [&](Word batch) {
        const Word points = count(batch) * a.columns;
        if (plan.two_pass.recursions.empty())
          before_rows(start(saved_batches(batch)), start(batch) + count(batch));
        advance(points);
        Word* plane = context.at(layout.planes);
        kernels::Kernels& kernels = *context.kernels;
        const Word* const staged = context.at(layout.in[batch % 2]);
        kernels.unpack(staged, (in_turn ? 1 : operands(plan.job)) * points, prime, plane);
        if (in_turn) {
          kernels.finish();
          Transfer second;
          gather(context, view(rows.b, batch), layout.in[batch % 2], second);
          second.wait();
          kernels.unpack(staged, points, prime, plane + points);
        }
        kernels.convolve_rows(rows_at(plane, count(batch), a.columns, first_block + start(batch)),
                              {square ? Kind::square : Kind::fresh, {plane + points, 0, prime, 1}});
        kernels.pack(plane, points, prime, context.at(layout.out[batch % 2]));
        kernels.finish();
      },
      [&](Word batch, Transfer& transfer) {
        scatter(context, layout.out[batch % 2], view(rows.products, batch), transfer);
      });
}

}  // namespace teralimb::product
