#include <array>
#include <optional>
#include <vector>

#include "src/plan/length.hpp"
#include "src/product/check.hpp"
#include "src/product/checkpointer.hpp"
#include "src/product/communicator.hpp"
#include "src/product/pipeline.hpp"
#include "src/product/row_carries.hpp"
#include "src/product/stored_columns.hpp"
#include "src/product/stored_rows.hpp"
#include "src/product/tiled_rows.hpp"
#include "src/product/transformed.hpp"

namespace teralimb::product {
namespace {

using kernels::kCarryLimbs;
using storage::View;

/// The three sweeps, batch by batch, over residues that are stored in between. With communicator it
/// sweeps the columns and the rows that this rank owns.
class TwoPassProduct {
 public:
  TwoPassProduct(const plan::Plan& plan, const Context& context, const Numbers& numbers)
      : plan_(plan),
        matrix_(plan.matrix),
        context_(context),
        kernels_(*context.kernels),
        numbers_(numbers),
        rows_(owned_rows(plan)),
        layout_(plan::residue_layout(plan)),
        own_residues_(context.checkpointer != nullptr || context.residues != nullptr
                          ? nullptr
                          : context.allocate(plan.two_pass.tier, residue_store_size(plan))),
        residues_(own_residues_                 ? own_residues_.get()
                  : context.residues != nullptr ? context.residues
                                                : &context.checkpointer->residues()),
        recursion_store_(plan.two_pass.recurses_in_ram
                             ? context.allocate(storage::Tier::ram, recursion_store_bytes(plan))
                             : nullptr),
        columns_(plan, context),
        carries_(plan, context, *numbers.product, sums_[kProduct]) {}

  Word run() {
    kernels_.bind(
        {context_.at(plan::split_layout(plan_).workspace), plan_.threads, context_.stream});
    if (context_.checkpointer != nullptr) resume(context_.checkpointer->start());
    std::pair first(numbers_.a, plan_.job.a_limbs);
    std::pair second(numbers_.b, plan_.job.b_limbs);
    if (numbers_.kept != nullptr) {
      if (numbers_.is_a_kept) std::swap(first, second);
      kept_rows_.emplace(numbers_.kept->planes());
      const std::optional<Word> known = numbers_.kept->begin();
      has_second_ = known.has_value();
      sums_[1] = Residue(known.value_or(0));
    }
    forward_columns(first.first, first.second, 0, 0);
    for (unsigned round = 0; round < rounds(plan_); ++round) {
      if (!plan_.job.square && !has_second_) forward_columns(second.first, second.second, 1, round);
      convolve_rows(round);
    }
    inverse_columns();
    settle_carries();
    const Word residue = whole(kProduct);
    if (plan_.job.wrap_limbs == 0)
      check_product(whole(0), whole(plan_.job.square ? 0 : 1), residue);
    if (numbers_.kept != nullptr) numbers_.kept->end(sums_[1].value());
    advance("release scratch", 0);
    return residue;
  }

 private:
  /// Its place in `sums_`, after the operands'.
  static constexpr Word kProduct = 2;

  void resume(const Position& start) {
    start_ = start;
    if (start.run_limbs != 0 && !context_.checkpointer->restore_product())
      start_.done = start_.residues[kProduct] = 0;
    for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] = Residue(start_.residues[i]);
  }

  /// What of a sweep was done before, out of `units` columns or rows.
  [[nodiscard]] Word done_before(Word sweep, Word units) const {
    return sweep == start_.sweep ? start_.done : sweep < start_.sweep ? units : 0;
  }

  /// Starts a sweep over the columns, unless it is done. Each rank has checkpoints of its own, so
  /// the sweep starts where the one that is furthest behind needs it to.
  bool begin_columns(Word sweep, Word column_bytes = kColumnBytes) {
    first_offset_ = new_offset_ = done_before(sweep, widest_columns(plan_));
    if (context_.communicator != nullptr)
      context_.communicator->reduce({&first_offset_, 1}, Communicator::Reduction::least);
    bytes_done_ += first_offset_ * column_bytes * matrix_.rows;
    return first_offset_ != widest_columns(plan_);
  }

  /// Otherwise it is computed again only for the sake of other ranks.
  [[nodiscard]] bool is_new(Word batch) const { return offset_of(batch) >= new_offset_; }

  [[nodiscard]] Position position(Word sweep, Word done) const {
    return {sweep, done, {sums_[0].value(), sums_[1].value(), sums_[kProduct].value()}};
  }

  /// Reports the columns that are saved, just before `batch` is computed.
  void keep_columns(Word sweep, Word batch) {
    if (context_.checkpointer == nullptr || sweep < start_.sweep) return;
    const bool is_inverse = sweep == inverse_sweep(plan_);
    Position& now = before_batch_[batch % 2] =
        position(sweep, std::max(offset_of(batch), new_offset_));
    if (is_inverse && now.done != 0) {
      now.run_limbs = std::min(now.done, owned_columns(plan_).count) / 64 * matrix_.bits;
      now.row_limbs = matrix_.columns / 64 * matrix_.bits;
      now.carries.resize(matrix_.rows * kCarryLimbs);
      context_.arena->read(plan::merge_layout(plan_).carries[merged_ % 2],
                           std::as_writable_bytes(std::span(now.carries)));
    }
    context_.checkpointer->reached(before_batch_[saved_batches(batch) % 2]);
    // A later round's columns replace those of the round before.
    if (!is_inverse && sweep >= second_operand_sweep(1))
      context_.checkpointer->leave_behind({sweep, 0});
  }

  /// The rows before `done` are saved, and those before `end` are about to be.
  void keep_rows(Word round, Word done, Word end) {
    if (context_.checkpointer == nullptr) return;
    context_.checkpointer->reached(position(row_sweep(round), done));
    if (end > rows_of(round).first + layout_.lead_rows)
      context_.checkpointer->leave_behind({row_sweep(round), end - layout_.lead_rows});
  }

  void forward_columns(storage::Store* number, Word limbs, Word operand, unsigned round) {
    const Word sweep = operand == 0 ? 0 : second_operand_sweep(round);
    const bool of_one_prime = operand != 0 && plan_.two_pass.prime_by_prime;
    const Word column_bytes = kColumnBytes / (of_one_prime ? kernels::kPrimes : 1);
    if (!begin_columns(sweep, column_bytes)) return;
    const plan::SweepLayout layout = plan::split_layout(plan_);
    pipeline<Flight>(
        batches(), plan_.single_buffered,
        [&](Word batch, Flight& flight) {
          limbs_in(limbs, batch).for_each_view(number, [&](const View& view, Word before) {
            gather(context_, view, layout.in[batch % 2] + before * sizeof(Word), flight.copies);
          });
        },
        [&](Word batch) {
          const kernels::Matrix matrix = matrix_of(batch);
          const Word points = coefficients(matrix);
          const Word* in = context_.at(layout.in[batch % 2]);
          Word* const out = context_.at(layout.out[batch % 2]);
          keep_columns(sweep, batch);
          advance("forward columns", column_bytes * points);
          if (points == 0) return;
          const kernels::Limbs operand_limbs{in, limbs_in(limbs, batch).limbs()};
          if (of_one_prime) {
            split_one_prime(operand_limbs, matrix, round, out);
          } else {
            kernels_.split_packed(operand_limbs, matrix, context_.at(layout.planes), out);
          }
          Residue counted_before;
          gather_residue(is_new(batch) && round == 0 ? sums_[operand] : counted_before, in,
                         limbs_in(limbs, batch));
        },
        [&](Word batch, Flight& flight) {
          PackedMatrix rows = stored(operand);
          if (!is_new(batch)) rows.store = nullptr;
          columns_.put({offset_of(batch), layout.out[batch % 2], batch % 2}, rows, flight);
        });
  }

  /// The room for the other two primes' packed residues holds the plane.
  void split_one_prime(const kernels::Limbs& in, const kernels::Matrix& matrix, unsigned prime,
                       Word* packed) {
    const Word points = coefficients(matrix);
    kernels_.split_columns(in, matrix, {packed + points, points, prime, 1});
    kernels_.pack(packed + points, points, prime, packed);
  }

  void convolve_rows(Word round) {
    const plan::Range range = rows_of(round);
    const Word done = std::max(done_before(row_sweep(round), range.end()), range.first);
    bytes_done_ += (done - range.first) * row_bytes() * matrix_.columns;
    const auto tell = [&](Word points) { advance("convolve rows", row_bytes() * points); };
    if (is_tiled(plan_))
      return convolve_tiled(plan_, context_, stored(0), stored(1), has_second_, tell);
    PackedMatrix work_row;
    if (layout_.work_row) work_row = {residues_, *layout_.work_row, 1, matrix_.columns};
    for (Word before = range.first, count = 0; before < range.end(); before += count) {
      const auto prime = static_cast<unsigned>((rows_.first + before) / matrix_.rows);
      const Word block = (rows_.first + before) % matrix_.rows;
      count = std::min(matrix_.rows - block, rows_.count - before);
      if (done >= before + count) continue;
      const auto keep = [&](Word saved, Word end) {
        keep_rows(round, before + saved, before + end);
      };
      const StoredRows rows{plan_, context_,   recursion_store_.get(), prime, tell,
                            keep,  has_second_};
      rows.convolve({stored(0).part(before, count), stored(1).part(before - range.first, count),
                     products().part(before, count), work_row},
                    done - std::min(done, before), block);
    }
  }

  /// Batches go left to right with a carry for each row, and leave the last ones in RAM.
  void inverse_columns() {
    begin_columns(inverse_sweep(plan_));
    const plan::SweepLayout layout = plan::merge_layout(plan_);
    const Word limbs = product_limbs(plan_.job);
    if (new_offset_ != 0)
      context_.arena->write(layout.carries[0], std::as_bytes(std::span(start_.carries)));
    pipeline<Flight>(
        batches(), plan_.single_buffered,
        [&](Word batch, Flight& flight) {
          columns_.get({offset_of(batch), layout.in[batch % 2], batch % 2}, products(), flight);
        },
        [&](Word batch) {
          const kernels::Matrix matrix = matrix_of(batch);
          const Word points = coefficients(matrix);
          keep_columns(inverse_sweep(plan_), batch);
          advance("inverse columns", kColumnBytes * points);
          if (points == 0 || !is_new(batch)) return;
          kernels::Merge merge;
          merge.log_length = plan::log_length(matrix_);
          merge.segment_coefficients = matrix.columns;
          merge.out = context_.at(layout.out[batch % 2]);
          merge.limbs = merge.stride = limbs_in(limbs, batch).run_limbs;
          merge.carries_in =
              offset_of(batch) == 0 ? nullptr : context_.at(layout.carries[merged_ % 2]);
          merge.carries_out = context_.at(layout.carries[++merged_ % 2]);
          kernels_.merge_packed(context_.at(layout.in[batch % 2]), matrix,
                                context_.at(layout.planes), merge);
          gather_residue(sums_[kProduct], merge.out, limbs_in(limbs, batch));
        },
        [&](Word batch, Flight& flight) {
          if (!is_new(batch)) return;
          limbs_in(limbs, batch)
              .for_each_view(numbers_.product, [&](const View& view, Word before) {
                scatter(context_, layout.out[batch % 2] + before * sizeof(Word), view,
                        flight.copies);
              });
        });
    const View last = carries_.view();
    context_.saves->copy({context_.arena, layout.carries[merged_ % 2], last.run_bytes}, last);
  }

  void settle_carries() {
    advance("settle carries", 0);
    carries_.settle();
  }

  /// One of `sums_`, over all the ranks.
  [[nodiscard]] Word whole(Word number) const {
    const Word own = sums_[number].value();
    if (context_.communicator == nullptr) return own;
    std::array<Word, 2> halves = {own & kernels::low_mask(32), own >> 32};
    context_.communicator->reduce(halves, Communicator::Reduction::sum);
    return static_cast<Word>(((kernels::Wide{halves[1]} << 32) + halves[0]) % kernels::kCheckPrime);
  }

  /// This also waits for the kernels.
  void gather_residue(Residue& residue, const Word* data, const LimbBatch& batch) {
    const std::array<kernels::Limbs, 2> sets = {
        {{data, batch.run_limbs, batch.run_limbs, batch.whole_runs},
         {data + batch.whole_runs * batch.run_limbs, batch.last_limbs}}};
    run_residues_.resize(batch.whole_runs + 1);
    kernels_.residues(sets, run_residues_);
    const Word row_weight = kernels::limb_weight(batch.row_limbs);
    Word sum = 0;
    for (Word row = run_residues_.size(); row-- != 0;) {
      sum = kernels::check_multiply_add(sum, row_weight, run_residues_[row]);
    }
    residue.add(sum, batch.first_limb);
  }

  // Progress is counted in bytes moved, roughly, for each point.
  static constexpr Word kColumnBytes = 24;
  [[nodiscard]] Word row_bytes() const {
    return 6 * (operands(plan_.job) + 1) * (2 * plan_.two_pass.recursions.size() + 1);
  }

  void advance(std::string_view phase, Word bytes) {
    const Word total = (operands(plan_.job) + (has_second_ ? 0 : 1)) * kColumnBytes * matrix_.rows *
                           widest_columns(plan_) +
                       row_bytes() * rows_.count * matrix_.columns;
    context_.progress(phase, static_cast<double>(bytes_done_) / static_cast<double>(total));
    bytes_done_ += bytes;
  }

  /// Every rank goes through as many, so its last ones may be empty.
  [[nodiscard]] Word batches() const {
    return kernels::ceil_div(widest_columns(plan_) - first_offset_, plan_.two_pass.batch_columns);
  }
  /// Within this rank's columns.
  [[nodiscard]] Word offset_of(Word batch) const {
    return first_offset_ + batch * plan_.two_pass.batch_columns;
  }
  [[nodiscard]] Columns range(Word batch) const {
    return owned_columns(plan_).part(offset_of(batch), plan_.two_pass.batch_columns);
  }
  [[nodiscard]] kernels::Matrix matrix_of(Word batch) const {
    return {matrix_.rows, range(batch).count, matrix_.bits};
  }
  [[nodiscard]] LimbBatch limbs_in(Word limbs, Word batch) const {
    return {limbs, matrix_, range(batch)};
  }
  /// Within this rank's rows.
  [[nodiscard]] plan::Range rows_of(Word round) const {
    const Word count = rows_.count / rounds(plan_);
    return {round * count, count};
  }
  [[nodiscard]] PackedMatrix stored(Word operand) {
    if (operand == 1 && kept_rows_) return {&*kept_rows_, 0, rows_.count, matrix_.columns};
    const PackedMatrix all{residues_, layout_.operands, 0, matrix_.columns};
    return all.part(operand * rows_.count, operand == 0 ? rows_.count : rows_of(0).count);
  }
  [[nodiscard]] PackedMatrix products() const {
    return {residues_, layout_.products, rows_.count, matrix_.columns};
  }

  const plan::Plan& plan_;
  const kernels::Matrix& matrix_;
  const Context& context_;
  kernels::Kernels& kernels_;
  Numbers numbers_;
  /// For the check: the operands and the product, as far as this rank has read or written them.
  std::array<Residue, 3> sums_;
  plan::Range rows_;
  plan::ResidueLayout layout_;
  std::unique_ptr<storage::Store> own_residues_;
  storage::Store* residues_;
  std::unique_ptr<storage::Store> recursion_store_;
  std::optional<storage::Pinned> kept_rows_;
  /// Whether an earlier product has left the second operand's rows there.
  bool has_second_ = false;
  StoredColumns columns_;
  RowCarries carries_;
  std::vector<Word> run_residues_;
  Position start_;
  std::array<Position, 2> before_batch_;
  /// Where the batches of the sweep in hand start, and where the new ones do.
  Word first_offset_ = 0;
  Word new_offset_ = 0;
  /// The batches of the last sweep so far, whose carries take two places in turn.
  Word merged_ = 0;
  Word bytes_done_ = 0;
};

}  // namespace

Word multiply_in_two_passes(const plan::Plan& plan, const Context& context,
                            const Numbers& numbers) {
  return TwoPassProduct(plan, context, numbers).run();
}

}  // namespace teralimb::product
