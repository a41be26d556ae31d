#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "kernels/common/polynomials.hpp"
#include "kernels/common/vectors.hpp"
#include "kernels/cuda/carry_kernels.hpp"
#include "kernels/cuda/column_kernel.hpp"
#include "kernels/cuda/cuda_kernels.hpp"
#include "kernels/cuda/merge_kernel.hpp"
#include "kernels/cuda/pack_kernels.hpp"
#include "kernels/cuda/residue_kernel.hpp"
#include "kernels/cuda/reverse_kernel.hpp"
#include "kernels/cuda/row_kernel.hpp"
#include "kernels/cuda/split_kernel.hpp"
#include "kernels/kernels.hpp"

namespace teralimb::kernels::cuda {

/// Cuts each call into passes that one tile can do, and launches them on a `Device`: a GPU or, in
/// tests, the host.
template <class Field, class Device>
class Passes final : public Kernels {
 public:
  /// `tables` is in the device's memory.
  Passes(const Tables<Field>* tables, const Tuning& tuning) : tables_(tables), tuning_(tuning) {}

  void bind(const Launch& launch) override {
    workspace_ = launch.workspace;
    device_.bind(launch.stream);
  }

  void split_columns(const Limbs& in, const Matrix& matrix, const Planes& out) override {
    const Matrix outer = outermost(matrix);
    const Word half_bits = (outer.columns << (log_rows(outer) - 1)) * matrix.bits;
    Limbs items = in;
    items.items = matrix.items;
    device_.launch(SplitKernel<Field>{
        tables_, items, out, Window::of(outer.columns, log_rows(outer)), coefficients(matrix),
        matrix.bits, sixteenths(matrix), in.limbs * 64 <= half_bits});
    forward_columns(all_rows(outer, out), log_rows(matrix) - log_rows(outer));
  }

  void merge_columns(const Planes& in, const Matrix& matrix, const Merge& merge) override {
    const Matrix outer = outermost(matrix);
    inverse_columns(all_rows(outer, in), log_rows(matrix) - log_rows(outer));

    const Word total = coefficients(matrix) * matrix.items;
    auto* spills = reinterpret_cast<Spill*>(workspace_);
    device_.launch(MergeKernel<Field>{tables_,
                                      in,
                                      merge.addend,
                                      spills,
                                      Window::of(outer.columns, log_rows(outer)),
                                      matrix.items,
                                      coefficients(matrix),
                                      matrix.bits,
                                      sixteenths(matrix),
                                      {kFields[0], kFields[1], kFields[2]},
                                      crt_constants<Field>(merge.log_length, merge.multiplier)});

    const Digits digits{in.data,
                        spills,
                        merge.carries_in,
                        reinterpret_cast<Carry*>(spills + total / kRun),
                        total / merge.segment_coefficients,
                        merge.segment_coefficients / kRun,
                        static_cast<unsigned>(ceil_div(merge.segment_coefficients, kTile)),
                        matrix.bits};
    if (digits.segment_tiles > 1) device_.launch(TileCarryKernel{digits});
    if (digits.group_tiles() > 1) device_.launch(CarryScanKernel{digits});
    device_.launch(CarryKernel{digits, merge.out, merge.limbs, merge.stride, merge.carries_out,
                               static_cast<unsigned>(ceil_div(Word{1} << 32, matrix.bits))});
  }

  void forward_columns(const Rows& rows, unsigned levels) override { descend(rows, levels, {}); }
  void inverse_columns(const Rows& rows, unsigned levels) override { ascend(rows, levels, {}); }
  void forward_rows(const Rows& rows) override { forward(rows, {}); }

  void convolve_rows(const Rows& rows, const Factor& factor) override {
    in_groups(rows, factor,
              [&](const Rows& group, const Factor& other) { convolve(group, other); });
  }

  void pack(const Word* residues, Word count, unsigned prime, Word* packed) override {
    device_.launch(
        ForEachKernel<Pack<Field>>{{kFields[prime], residues, packed}, packed_words(count)});
  }

  void unpack(const Word* packed, Word count, unsigned prime, Word* residues) override {
    device_.launch(ForEachKernel<Unpack<Field>>{
        {kFields[prime], packed, packed_words(count), residues}, count});
  }

  void residues(std::span<const Limbs> sets, std::span<Word> out) override {
    constexpr Word kPiecesToFillGpu = 750;
    constexpr Word kUnit = Word{kThreads} * ResidueKernel::kDepth;
    Word limbs = 0;
    for (const Limbs& set : sets) limbs += set.limbs * set.items;
    ResidueKernel kernel{};
    // Long numbers get several waves of blocks, so that the last one's stragglers count for little.
    const Word waves = limbs < (Word{1} << 25) ? 1 : 4;
    kernel.piece_limbs = round_up(limbs / (waves * kPiecesToFillGpu) + 1, kUnit);
    kernel.out = device_.mailbox();
    Word pieces = 0;
    for (const Limbs& set : sets) {
      kernel.sets[kernel.set_count++] = {set, ceil_div(set.limbs, kernel.piece_limbs), pieces};
      pieces += ceil_div(set.limbs, kernel.piece_limbs) * set.items;
    }

    pieces_.resize(pieces);
    for (; kernel.first_piece < pieces; kernel.first_piece += kMaxPieces) {
      kernel.piece_count = std::min(kMaxPieces, pieces - kernel.first_piece);
      device_.launch(kernel);
      device_.finish();
      std::copy_n(kernel.out, kernel.piece_count, &pieces_[kernel.first_piece]);
    }
    if (pieces == 0) device_.finish();

    const Word weight = limb_weight(kernel.piece_limbs);
    auto next = out.begin();
    for (const ResidueKernel::Set& set : std::span(kernel.sets, kernel.set_count)) {
      for (Word item = 0; item < set.numbers.items; ++item) {
        const Word* mine = pieces_.data() + set.first_piece + item * set.pieces;
        Word sum = 0;
        for (Word i = set.pieces; i-- != 0;) sum = check_multiply_add(sum, weight, mine[i]);
        *next++ = sum % kCheckPrime;
      }
    }
  }

  void transform(const Vectors& vectors, bool backward) override {
    if (vectors.length < kMinRowLength) {
      const ShortTransform<Field> each{&tables_->primes[vectors.prime], vectors, backward,
                                       inverse_scale<Field>(vectors)};
      return device_.launch(ForEachKernel<ShortTransform<Field>>{each, vectors.count});
    }
    const Rows rows{{vectors.data, 0, vectors.prime, 1}, vectors.count, vectors.length, 0, 1};
    const Ends<Field> ends{true, true, inverse_scale<Field>(vectors)};
    backward ? inverse(rows, ends) : forward(rows, ends);
  }

  void reverse_bits(const Vectors& vectors) override {
    const auto log_length = static_cast<unsigned>(std::countr_zero(vectors.length));
    if (log_length < ReverseKernel::kMinLogLength) {
      device_.launch(
          ForEachKernel<SwapReversed>{{vectors.data, log_length}, vectors.count * vectors.length});
    } else {
      device_.launch(ReverseKernel{vectors, log_length});
    }
  }

  void load_polynomials(const PolynomialLoad& load, const Planes& out) override {
    device_.launch(ForEachKernel<LoadCoefficient<Field>>{{load, out}, load.in.items * load.length});
  }

  void store_polynomials(const Planes& in, const PolynomialStore& store) override {
    device_.launch(ForEachKernel<StoreCoefficient<Field>>{StoreCoefficient<Field>::of(in, store),
                                                          store.items * store.coefficients});
  }

  void finish() override { device_.finish(); }

 private:
  static constexpr Field kFields[kPrimes] = {Field::of(0), Field::of(1), Field::of(2)};

  /// The same coefficients in the shape of the pass that splits or merges them.
  static Matrix outermost(const Matrix& matrix) {
    const unsigned inner = log_rows(matrix) - std::min(log_rows(matrix), 8U);
    return {matrix.rows >> inner, matrix.columns << inner, matrix.bits, matrix.items};
  }

  static unsigned levels_above_tile(const Rows& rows) {
    return std::countr_zero(rows.length / (rows.length >= kTile ? kTile : kMinRowLength));
  }

  /// Spreads the levels evenly over the fewest passes.
  [[nodiscard]] unsigned first_pass(unsigned levels) const {
    return static_cast<unsigned>(ceil_div(levels, ceil_div(levels, tuning_.column_levels)));
  }

  template <bool Inverse>
  void columns(const Rows& rows, const Planes& twin, unsigned levels,
               const Ends<Field>& ends = {}) {
    const Window window = Window::of(rows.length >> levels, levels);
    if (levels == kMaxColumnLevels) {
      device_.launch(ColumnKernel<Field, Inverse, true>{tables_, rows, twin, window, ends});
    } else {
      device_.launch(ColumnKernel<Field, Inverse, false>{tables_, rows, twin, window, ends});
    }
  }

  template <RowJob Job>
  void tile_rows(const Rows& rows, const Factor& factor, const Ends<Field>& ends = {}) {
    if (rows.length == kTile) {
      device_.launch(RowKernel<Field, Job, true>{tables_, subdivide(rows, 4), factor, ends});
    } else {
      device_.launch(RowKernel<Field, Job, false>{tables_, rows, factor, ends});
    }
  }

  void descend(const Rows& rows, unsigned levels, const Ends<Field>& ends) {
    if (levels == 0) return;
    const unsigned top = first_pass(levels);
    columns<false>(rows, {}, top, ends.only_first());
    descend(subdivide(rows, top), levels - top, {});
  }

  void ascend(const Rows& rows, unsigned levels, const Ends<Field>& ends) {
    if (levels == 0) return;
    const unsigned top = first_pass(levels);
    ascend(subdivide(rows, top), levels - top, {});
    columns<true>(rows, {}, top, ends.only_last());
  }

  void forward(const Rows& rows, const Ends<Field>& ends) {
    in_groups(rows, {}, [&](const Rows& group, const Factor&) {
      const unsigned levels = levels_above_tile(group);
      descend(group, levels, ends);
      tile_rows<RowJob::forward>(subdivide(group, levels), {},
                                 levels == 0 ? ends : ends.only_last());
    });
  }

  void inverse(const Rows& rows, const Ends<Field>& ends) {
    in_groups(rows, {}, [&](const Rows& group, const Factor&) {
      const unsigned levels = levels_above_tile(group);
      tile_rows<RowJob::inverse>(subdivide(group, levels), {},
                                 levels == 0 ? ends : ends.only_first());
      ascend(group, levels, ends);
    });
  }

  void convolve(const Rows& rows, const Factor& factor) {
    const unsigned levels = levels_above_tile(rows);
    if (levels == 0) return tile_rows<RowJob::convolve>(rows, factor);
    const unsigned top = first_pass(levels);
    columns<false>(rows, factor.kind == Factor::Kind::fresh ? factor.planes : Planes{}, top);
    convolve(subdivide(rows, top), factor);
    columns<true>(rows, {}, top);
  }

  /// Hands `work` the rows in groups that stay in the cache from one pass to the next.
  template <class Work>
  void in_groups(const Rows& rows, const Factor& factor, const Work& work) {
    const Word operands = factor.kind == Factor::Kind::square ? 1 : 2;
    const Word group_rows =
        std::max<Word>(1, tuning_.group_bytes / (operands * rows.length * sizeof(Word)));
    if (tuning_.group_bytes == 0 || levels_above_tile(rows) == 0 || group_rows >= rows.count) {
      return work(rows, factor);
    }
    const auto part = [&](const Planes& planes, unsigned plane, Word row) {
      if (planes.data == nullptr) return planes;
      return Planes{planes.data + plane * planes.stride + row * rows.length, 0,
                    planes.first_prime + plane, 1};
    };
    const Word groups = ceil_div(rows.count, group_rows);
    device_.side_by_side(tuning_.streams, groups * rows.planes.primes, [&](Word index) {
      const auto plane = static_cast<unsigned>(index / groups);
      const Word row = index % groups * group_rows;
      Rows group = rows;
      group.planes = part(rows.planes, plane, row);
      group.count = std::min(group_rows, rows.count - row);
      group.first += row;
      work(group,
           {factor.kind, part(factor.planes, plane, factor.shared ? 0 : row), factor.shared});
    });
  }

  const Tables<Field>* tables_;
  Tuning tuning_;
  Device device_;
  Word* workspace_ = nullptr;
  std::vector<Word> pieces_;
};

}  // namespace teralimb::kernels::cuda
