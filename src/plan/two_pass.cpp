#include <algorithm>
#include <bit>
#include <utility>

#include "src/plan/candidates.hpp"
#include "src/plan/layout.hpp"
#include "src/plan/length.hpp"

namespace teralimb::plan {
namespace {

using kernels::ceil_div;
using kernels::kColumnUnit;

/// A GPU starves on fewer columns than this.
constexpr Word kMinGpuColumns = 1024;
/// Runs of about 16 KB.
constexpr Word kDecentColumns = 2048;
/// Keeps what the host holds for each row small.
constexpr unsigned kMaxLogRows = 16;
/// Past these a batch gains nothing, and the first and last ones, which overlap with no other,
/// grow.
constexpr Word kAmpleColumns = Word{1} << 18;
constexpr Word kAmpleRowPoints = Word{1} << 23;

/// The largest multiple of `unit` from `low` to `high` that `fits`, or 0. `fits` is monotonic.
template <class Fits>
Word largest(Word low, Word high, Word unit, const Fits& fits) {
  if (!fits(low)) return 0;
  Word good = low / unit;
  for (Word bad = high / unit + 1; bad - good > 1;) {
    const Word middle = (good + bad) / 2;
    (fits(middle * unit) ? good : bad) = middle;
  }
  return good * unit;
}

/// Sizes the batches of a plan whose matrix and nest levels are set.
class Batches {
 public:
  Batches(Plan& plan, Word room_bytes)
      : plan_(plan),
        room_bytes_(room_bytes),
        min_columns_(plan.processor == Processor::gpu ? kMinGpuColumns : kColumnUnit) {}

  bool size() {
    TwoPass& shape = plan_.two_pass;
    // The workspace grows with the outer batch, and the inner sweeps have to fit beside it.
    if (!widen(shape.batch_columns, plan_.matrix.columns,
               [&] { return std::max(split_layout(plan_).bytes, rows_layout(plan_).bytes); })) {
      return false;
    }
    Word rows = plan_.matrix.rows;
    Word columns = plan_.matrix.columns;
    for (Nest& nest : shape.nests) {
      rows = Word{1} << nest.levels;
      columns >>= nest.levels;
      if (!widen(nest.batch_columns, columns, [&] { return nest_layout(plan_, nest).bytes; })) {
        return false;
      }
    }
    // Two batches are in flight, and they have to stay within a restartable plan's lead.
    const Word least_batches = shape.restartable && shape.nests.empty() ? 16 : 4;
    const Word most = std::clamp<Word>(kAmpleRowPoints / columns, 1, ceil_div(rows, least_batches));
    shape.batch_rows = largest(1, most, 1, [&](Word count) {
      shape.batch_rows = count;
      return rows_layout(plan_).bytes <= room_bytes_;
    });
    return true;
  }

 private:
  template <class Bytes>
  bool widen(Word& batch_columns, Word columns, const Bytes& bytes) const {
    if (columns < min_columns_) return false;
    const Word most = std::clamp(columns / 4, min_columns_, kAmpleColumns);
    batch_columns = largest(min_columns_, most, kColumnUnit, [&](Word count) {
      batch_columns = count;
      return bytes() <= room_bytes_;
    });
    // Runs of limbs and of packed residues are then whole pages, and go by direct I/O.
    const Word page_columns = plan_.matrix.bits % 2 == 0 ? 16384 : 32768;
    if (batch_columns >= page_columns) batch_columns -= batch_columns % page_columns;
    return batch_columns != 0;
  }

  Plan& plan_;
  Word room_bytes_;
  Word min_columns_;
};

/// Spreads `levels` evenly over `count` nests, and sizes and prices the result.
std::optional<Plan> nested(Plan plan, const Machine& machine, unsigned levels, unsigned count) {
  TwoPass& shape = plan.two_pass;
  for (; count != 0; --count) {
    shape.nests.push_back({static_cast<unsigned>(ceil_div(levels, count)), kColumnUnit});
    levels -= shape.nests.back().levels;
  }
  shape.batch_rows = 1;
  shape.batch_columns = kColumnUnit;
  // The RAM for settling carries follows the batch, so the room is found twice.
  for (int round = 0; round < 2; ++round) {
    price(plan, machine);
    shape.batch_rows = 1;
    if (!Batches(plan, arena_room(plan, machine)).size()) return std::nullopt;
    price(plan, machine);
    if (fits(plan, machine)) break;
  }
  return plan;
}

}  // namespace

std::optional<Plan> resize_batches(Plan plan, const Machine& machine) {
  const std::vector<Nest> nests = std::exchange(plan.two_pass.nests, {});
  unsigned levels = 0;
  for (const Nest& nest : nests) levels += nest.levels;
  return nested(std::move(plan), machine, levels, static_cast<unsigned>(nests.size()));
}

std::optional<Plan> best_two_pass(const Job& job, const Machine& machine, Tier tier) {
  const unsigned bits = widest_bits(job.b_limbs);
  const Word min_columns =
      machine.processor == Processor::gpu ? kMinGpuColumns : kernels::kMinRowLength;
  const std::optional<Length> length =
      length_for(std::max(ceil_div(product_limbs(job) * 64, bits), 9 * min_columns));
  if (!length) return std::nullopt;
  const auto min_log_row = static_cast<unsigned>(std::countr_zero(min_columns));

  Best best_flat(machine);
  Best best_nested(machine);
  for (unsigned log_rows = 4; log_rows <= std::min(kMaxLogRows, length->log - min_log_row);
       ++log_rows) {
    const unsigned log_columns = length->log - log_rows;
    Plan plan = outline(job, machine, Strategy::two_pass,
                        {Word{length->sixteenths} << (log_rows - 4), Word{1} << log_columns, bits});
    plan.two_pass.tier = tier;
    plan.two_pass.restartable = machine.restartable && tier == Tier::file;
    const std::optional<Plan> flat = nested(plan, machine, 0, 0);
    best_flat.offer(flat);
    if (flat) continue;

    // The fewest levels that let a row fit, and one more, in any number of nests.
    unsigned found = 0;
    for (unsigned levels = 1; levels <= log_columns - min_log_row && found < 2; ++levels) {
      bool any = false;
      for (unsigned count = 1; count <= std::min(levels, 8U); ++count) {
        for (const bool in_ram : {false, true}) {
          if (in_ram && (tier != Tier::file || machine.processor != Processor::gpu)) continue;
          plan.two_pass.nests_in_ram = in_ram;
          const std::optional<Plan> candidate = nested(plan, machine, levels, count);
          best_nested.offer(candidate);
          any = any || candidate;
        }
      }
      found += any ? 1 : 0;
    }
  }
  const std::optional<Plan>& flat = best_flat.plan();
  const std::optional<Plan>& deep = best_nested.plan();
  if (!flat || !deep) return flat ? flat : deep;
  if (deep->usage.bytes_written <= flat->usage.bytes_written)
    return deep->seconds < flat->seconds ? deep : flat;
  // A nest on disk doubles the bytes written, and SSDs wear. It is only for when requests would be
  // tiny, and then it has to halve the time.
  const bool tiny = flat->two_pass.batch_columns < kDecentColumns;
  return tiny && 2 * deep->seconds < flat->seconds ? deep : flat;
}

}  // namespace teralimb::plan
