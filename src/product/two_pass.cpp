#include <gmp.h>

#include <array>
#include <vector>

#include "src/plan/length.hpp"
#include "src/product/check.hpp"
#include "src/product/keeper.hpp"
#include "src/product/pipeline.hpp"
#include "src/product/stored_rows.hpp"
#include "src/product/strategies.hpp"

namespace teralimb::product {
namespace {

using kernels::kCarryLimbs;
using kernels::kPrimes;
using storage::View;
using Transfer = storage::Mover::Transfer;

/// The three sweeps, batch by batch, over residues that are stored in between.
class TwoPassProduct {
 public:
  TwoPassProduct(const plan::Plan& plan, const Workshop& shop, const Numbers& numbers)
      : plan_(plan),
        matrix_(plan.matrix),
        shop_(shop),
        kernels_(*shop.kernels),
        numbers_(numbers),
        layout_(plan::residue_layout(plan)),
        own_residues_(shop.keeper != nullptr ? nullptr
                                             : shop.allocate(plan.two_pass.tier, layout_.bytes)),
        residues_(own_residues_ ? own_residues_.get() : &shop.keeper->residues()),
        nest_store_(plan.two_pass.nests_in_ram
                        ? shop.allocate(storage::Tier::ram, nest_store_bytes(plan))
                        : nullptr),
        settle_store_(shop.allocate(storage::Tier::ram, settle_store_bytes(plan))) {}

  void run() {
    kernels_.bind({shop_.at(plan::split_layout(plan_).workspace), plan_.threads, shop_.stream});
    if (shop_.keeper != nullptr) resume(shop_.keeper->start());
    forward_columns(numbers_.a, plan_.job.a_limbs, 0);
    if (!plan_.job.square) forward_columns(numbers_.b, plan_.job.b_limbs, 1);
    convolve_rows();
    inverse_columns();
    settle_carries(sums_[kProduct]);
    check_product(sums_[0].value(), sums_[plan_.job.square ? 0 : 1].value(),
                  sums_[kProduct].value());
    advance("release scratch", 0);
  }

 private:
  /// Its place in `sums_`, after the operands'.
  static constexpr Word kProduct = 2;

  void resume(const Position& start) {
    start_ = start;
    if (start.run_limbs != 0 && !shop_.keeper->restore_product())
      start_.done = start_.residues[kProduct] = 0;
    for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] = Residue(start_.residues[i]);
  }

  /// Skips what of a sweep was done before, out of `units` columns or rows that stand for
  /// `unit_bytes` of progress each. Returns how many that is.
  Word skip(Word sweep, Word units, Word unit_bytes) {
    const Word done = sweep == start_.sweep ? start_.done : sweep < start_.sweep ? units : 0;
    bytes_done_ += done * unit_bytes;
    return done;
  }

  /// Starts a sweep over the columns, unless it is done.
  bool begin_columns(Word sweep) {
    first_column_ = skip(sweep, matrix_.columns, kColumnBytes * matrix_.rows);
    return first_column_ != matrix_.columns;
  }

  [[nodiscard]] Position position(Word sweep, Word done) const {
    return {sweep, done, {sums_[0].value(), sums_[1].value(), sums_[kProduct].value()}};
  }

  /// Reports the columns that are saved, just before `batch` is computed.
  void keep_columns(Word sweep, Word batch) {
    if (shop_.keeper == nullptr) return;
    Position& now = before_batch_[batch % 2] = position(sweep, range(batch).first);
    if (sweep == kInverseSweep && now.done != 0) {
      now.run_limbs = now.done / 64 * matrix_.bits;
      now.row_limbs = matrix_.columns / 64 * matrix_.bits;
      now.carries.resize(matrix_.rows * kCarryLimbs);
      shop_.arena->read(plan::merge_layout(plan_).carries[batch % 2],
                        std::as_writable_bytes(std::span(now.carries)));
    }
    shop_.keeper->reached(before_batch_[saved_batches(batch) % 2]);
  }

  /// The rows before `done` are saved, and those before `end` are about to be.
  void keep_rows(Word done, Word end) {
    if (shop_.keeper == nullptr) return;
    shop_.keeper->reached(position(kRowSweep, done));
    if (end > layout_.lead_rows) shop_.keeper->leave_behind({kRowSweep, end - layout_.lead_rows});
  }

  void forward_columns(storage::Store* number, Word limbs, Word operand) {
    if (!begin_columns(operand)) return;
    const plan::SweepLayout layout = plan::split_layout(plan_);
    pipeline(
        batches(),
        [&](Word batch, Transfer& transfer) {
          limbs_in(limbs, batch).for_each_view(number, [&](const View& view, Word before) {
            gather(shop_, view, layout.in[batch % 2] + before * sizeof(Word), transfer);
          });
        },
        [&](Word batch) {
          const kernels::Matrix matrix = matrix_of(batch);
          const Word points = coefficients(matrix);
          const Word* in = shop_.at(layout.in[batch % 2]);
          Word* planes = shop_.at(layout.planes);
          keep_columns(operand, batch);
          advance("forward columns", kColumnBytes * points);
          kernels_.split_columns({in, limbs_in(limbs, batch).limbs()}, matrix, {planes, points});
          for (unsigned prime = 0; prime < kPrimes; ++prime) {
            kernels_.pack(planes + prime * points, points, prime,
                          shop_.at(layout.out[batch % 2] + prime * plan::packed_bytes(points)));
          }
          gather_residue(sums_[operand], in, limbs_in(limbs, batch));
        },
        [&](Word batch, Transfer& transfer) {
          const Word bytes = plan::packed_bytes(coefficients(matrix_of(batch)));
          for (unsigned prime = 0; prime < kPrimes; ++prime) {
            scatter(shop_, layout.out[batch % 2] + prime * bytes,
                    stored(operand, prime).view(range(batch)), transfer);
          }
        });
  }

  void convolve_rows() {
    const Word done = skip(kRowSweep, kPrimes * matrix_.rows, row_bytes() * matrix_.columns);
    PackedMatrix work_row;
    if (layout_.work_row) work_row = {residues_, *layout_.work_row, 1, matrix_.columns};
    for (auto prime = static_cast<unsigned>(done / matrix_.rows); prime < kPrimes; ++prime) {
      const Word before = prime * matrix_.rows;
      const StoredRows rows(
          plan_, shop_, nest_store_.get(), prime,
          [&](Word points) { advance("convolve rows", row_bytes() * points); },
          [&](Word saved, Word end) { keep_rows(before + saved, before + end); });
      rows.convolve({stored(0, prime), stored(1, prime), products(prime), work_row},
                    done - std::min(done, before));
    }
  }

  /// Batches go left to right with a carry for each row, and leave the last ones in RAM.
  void inverse_columns() {
    begin_columns(kInverseSweep);
    const plan::SweepLayout layout = plan::merge_layout(plan_);
    const Word limbs = product_limbs(plan_.job);
    if (first_column_ != 0)
      shop_.arena->write(layout.carries[0], std::as_bytes(std::span(start_.carries)));
    pipeline(
        batches(),
        [&](Word batch, Transfer& transfer) {
          const Word bytes = plan::packed_bytes(coefficients(matrix_of(batch)));
          for (unsigned prime = 0; prime < kPrimes; ++prime) {
            gather(shop_, products(prime).view(range(batch)), layout.in[batch % 2] + prime * bytes,
                   transfer);
          }
        },
        [&](Word batch) {
          const kernels::Matrix matrix = matrix_of(batch);
          const Word points = coefficients(matrix);
          Word* planes = shop_.at(layout.planes);
          keep_columns(kInverseSweep, batch);
          advance("inverse columns", kColumnBytes * points);
          for (unsigned prime = 0; prime < kPrimes; ++prime) {
            kernels_.unpack(shop_.at(layout.in[batch % 2] + prime * plan::packed_bytes(points)),
                            points, prime, planes + prime * points);
          }
          kernels::Merge merge;
          merge.log_length = plan::log_length(matrix_);
          merge.segment_coefficients = matrix.columns;
          merge.out = shop_.at(layout.out[batch % 2]);
          merge.limbs = merge.stride = limbs_in(limbs, batch).run_limbs;
          merge.carries_in =
              range(batch).first == 0 ? nullptr : shop_.at(layout.carries[batch % 2]);
          merge.carries_out = shop_.at(layout.carries[(batch + 1) % 2]);
          kernels_.merge_columns({planes, points}, matrix, merge);
          gather_residue(sums_[kProduct], merge.out, limbs_in(limbs, batch));
        },
        [&](Word batch, Transfer& transfer) {
          limbs_in(limbs, batch)
              .for_each_view(numbers_.product, [&](const View& view, Word before) {
                scatter(shop_, layout.out[batch % 2] + before * sizeof(Word), view, transfer);
              });
        });
    shop_.saves->copy({shop_.arena, layout.carries[batches() % 2], carries_bytes()},
                      {settle_store_.get(), 0, carries_bytes()});
  }

  /// Adds each row's carry to the head of the next, reading on only while it ripples.
  void settle_carries(Residue& residue) {
    advance("settle carries", 0);
    const Word limbs = product_limbs(plan_.job);
    const Word row_limbs = matrix_.columns / 64 * matrix_.bits;
    auto* carries = reinterpret_cast<Word*>(settle_store_->address());
    Word* piece = carries + matrix_.rows * kCarryLimbs;
    const Word most_limbs = (settle_store_->bytes() - carries_bytes()) / sizeof(Word);
    for (Word row = 0; row + 1 < matrix_.rows; ++row) {
      std::array<Word, kCarryLimbs> carry = {carries[row * kCarryLimbs],
                                             carries[row * kCarryLimbs + 1]};
      Word count = 4;
      for (Word at = (row + 1) * row_limbs; at < limbs && (carry[0] | carry[1]) != 0;) {
        count = std::min(count, limbs - at);
        const auto size = static_cast<mp_size_t>(count);
        const View stored_piece{numbers_.product, at * sizeof(Word), count * sizeof(Word)};
        const View held_piece{settle_store_.get(), carries_bytes(), count * sizeof(Word)};
        shop_.loads->copy(stored_piece, held_piece);
        residue.subtract(mpn_mod_1(piece, size, kernels::kCheckPrime), at);
        carry = {mpn_add(piece, piece, size, carry.data(), std::min<mp_size_t>(size, kCarryLimbs)),
                 0};
        residue.add(mpn_mod_1(piece, size, kernels::kCheckPrime), at);
        shop_.saves->copy(held_piece, stored_piece);
        at += count;
        count = std::min(count * 8, most_limbs);
      }
    }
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
    return 6 * (operands(plan_.job) + 1) * (2 * plan_.two_pass.nests.size() + 1);
  }

  void advance(std::string_view phase, Word bytes) {
    const Word total = (operands(plan_.job) + 1) * kColumnBytes + kPrimes * row_bytes();
    shop_.progress(phase, static_cast<double>(bytes_done_) /
                              static_cast<double>(total * coefficients(matrix_)));
    bytes_done_ += bytes;
  }

  [[nodiscard]] Word batches() const {
    return kernels::ceil_div(matrix_.columns - first_column_, plan_.two_pass.batch_columns);
  }
  [[nodiscard]] Columns range(Word batch) const {
    const Columns of_rest =
        Columns::batch(batch, plan_.two_pass.batch_columns, matrix_.columns - first_column_);
    return {first_column_ + of_rest.first, of_rest.count};
  }
  [[nodiscard]] kernels::Matrix matrix_of(Word batch) const {
    return {matrix_.rows, range(batch).count, matrix_.bits};
  }
  [[nodiscard]] LimbBatch limbs_in(Word limbs, Word batch) const {
    return {limbs, matrix_, range(batch)};
  }
  [[nodiscard]] PackedMatrix stored(Word operand, unsigned prime) const {
    const PackedMatrix all{residues_, layout_.operands, 0, matrix_.columns};
    return all.part((operand * kPrimes + prime) * matrix_.rows, matrix_.rows);
  }
  [[nodiscard]] PackedMatrix products(unsigned prime) const {
    const PackedMatrix all{residues_, layout_.products, 0, matrix_.columns};
    return all.part(prime * matrix_.rows, matrix_.rows);
  }
  [[nodiscard]] Word carries_bytes() const { return matrix_.rows * kCarryLimbs * sizeof(Word); }

  const plan::Plan& plan_;
  const kernels::Matrix& matrix_;
  const Workshop& shop_;
  kernels::Kernels& kernels_;
  Numbers numbers_;
  plan::ResidueLayout layout_;
  std::unique_ptr<storage::Store> own_residues_;
  storage::Store* residues_;
  std::unique_ptr<storage::Store> nest_store_;
  std::unique_ptr<storage::Store> settle_store_;
  std::vector<Word> run_residues_;
  /// For the check: the operands and the product, as far as they have been read or written.
  std::array<Residue, 3> sums_;
  Position start_;
  std::array<Position, 2> before_batch_;
  /// Where the batches of the sweep in hand start.
  Word first_column_ = 0;
  Word bytes_done_ = 0;
};

}  // namespace

void multiply_in_two_passes(const plan::Plan& plan, const Workshop& shop, const Numbers& numbers) {
  TwoPassProduct(plan, shop, numbers).run();
}

}  // namespace teralimb::product
