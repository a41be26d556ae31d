#include "src/integer/magnitude.hpp"

#include <string>

#include "kernels/common/check_prime.hpp"
#include "src/engine/repeated_fault.hpp"
#include "src/integer/newton.hpp"
#include "src/integer/products.hpp"
#include "src/integer/scans.hpp"

namespace teralimb::integer {
namespace {

using kernels::ceil_div;
using kernels::kCheckPrime;

Word plus(Word a, Word b) { return (a + b) % kCheckPrime; }
Word minus(Word a, Word b) { return plus(a, kCheckPrime - b); }
Word times(Word a, Word b) { return kernels::mul_mod(a, b, kCheckPrime); }
Word shifted(Word a, Word bits) { return times(a, kernels::pow_mod(2, bits, kCheckPrime)); }

/// The residue of the bits of `x` from `bit` up, in their places.
Word high_residue(Workbench& bench, const Slice& x, Word bit) {
  const Word limb = bit / 64;
  const std::vector<Word> shared = bench.download(x.part(limb, 1));
  const Word cut = shared.empty() ? 0 : shared[0] & ((Word{1} << bit % 64) - 1);
  return shifted(minus(residue(bench, x.above(limb)), cut % kCheckPrime), 64 * limb);
}

Word low_residue(Workbench& bench, const Slice& x, Word bit) {
  const Word limbs = ceil_div(bit, 64);
  return minus(residue(bench, x.low(limbs)), high_residue(bench, x.low(limbs), bit));
}

}  // namespace

Magnitude measure(Workbench& bench, const Slice& slice) {
  const Word bits = significant_bits(bench, slice);
  Slice kept = slice.low(ceil_div(bits, 64));
  if (2 * kept.limbs < slice.block->limbs) kept = sum(bench, kept.limbs, {kept});
  return {kept, bits, residue(bench, kept)};
}

void require_check(bool passed, const char* operation) {
  if (passed) return;
  throw Error(ErrorCode::wrong_result,
              std::string("a ") + operation +
                  " failed its residue check, which points to faulty RAM, disk or GPU, or to an "
                  "input that changed meanwhile; run it again, and report it if it recurs");
}

void require_intact(Workbench& bench, const Magnitude& x) {
  retry_once(bench, [&] { require_check(residue(bench, x.slice) == x.residue, "number"); });
}

Magnitude accept(Workbench& bench, const Slice& slice, Word residue, const char* operation) {
  Magnitude result = measure(bench, slice);
  require_check(result.residue == residue, operation);
  return result;
}

int compare(Workbench& bench, const Magnitude& a, const Magnitude& b) {
  if (a.bits != b.bits) return a.bits < b.bits ? -1 : 1;
  const int order = a.slice == b.slice ? 0 : compare(bench, a.slice, b.slice);
  require_check(order != 0 || a.residue == b.residue, "comparison");
  return order;
}

Magnitude add(Workbench& bench, const Magnitude& a, const Magnitude& b) {
  const Slice total = sum(bench, std::max(a.bits, b.bits) / 64 + 1, {a.slice, b.slice});
  return accept(bench, total, plus(a.residue, b.residue), "sum");
}

Magnitude subtract(Workbench& bench, const Magnitude& a, const Magnitude& b) {
  const Slice difference = sum(bench, a.slice.limbs, {a.slice, -Term(b.slice)});
  return accept(bench, difference, minus(a.residue, b.residue), "difference");
}

Magnitude shift_left(Workbench& bench, const Magnitude& x, Word bits) {
  const Slice moved = sum(bench, ceil_div(x.bits + bits, 64), {Term(x.slice) << bits});
  return accept(bench, moved, shifted(x.residue, bits), "shift");
}

Magnitude high_part(Workbench& bench, const Magnitude& x, Word bit) {
  if (bit >= x.bits) return {};
  Magnitude high = measure(bench, sum(bench, ceil_div(x.bits - bit, 64), {Term(x.slice) >> bit}));
  require_check(plus(shifted(high.residue, bit), low_residue(bench, x.slice, bit)) == x.residue,
                "shift");
  return high;
}

Magnitude low_part(Workbench& bench, const Magnitude& x, Word bit) {
  if (bit >= x.bits) return x;
  const Slice low =
      sum(bench, ceil_div(bit, 64), {x.slice, -Term(sum(bench, 1, {Term(x.slice) >> bit})) << bit});
  return accept(bench, low, minus(x.residue, high_residue(bench, x.slice, bit)), "truncation");
}

Magnitude multiply(Workbench& bench, const Magnitude& a, const Magnitude& b) {
  return accept(bench, multiply(bench, a.slice, b.slice), times(a.residue, b.residue), "product");
}

std::pair<Magnitude, Magnitude> divide(Workbench& bench, const Magnitude& a, const Magnitude& b) {
  const WithRemainder result = divide(bench, a.slice, b.slice);
  const Magnitude quotient = measure(bench, result.value);
  const Word left = minus(a.residue, times(quotient.residue, b.residue));
  return {quotient, accept(bench, result.remainder, left, "division")};
}

std::pair<Magnitude, Magnitude> square_root(Workbench& bench, const Magnitude& a) {
  const WithRemainder result = square_root(bench, a.slice);
  const Magnitude root = measure(bench, result.value);
  const Word left = minus(a.residue, times(root.residue, root.residue));
  return {root, accept(bench, result.remainder, left, "square root")};
}

void retry_once(Workbench& bench, const std::function<void()>& work) {
  const Recorder* const recorder = bench.home().recorder;
  const auto recalled_steps = [&] { return recorder == nullptr ? 0 : recorder->recalled_steps(); };
  for (bool has_failed = false;;) {
    const Word recalled_before = recalled_steps();
    try {
      return work();
    } catch (const engine::RepeatedFault&) {
      throw;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::wrong_result) throw;
      if (has_failed) throw engine::RepeatedFault(error);
      has_failed = recalled_steps() == recalled_before;
      bench.runtime().warn("a result failed its check and is being computed again");
    }
  }
}

}  // namespace teralimb::integer
