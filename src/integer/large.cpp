#include "src/integer/large.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <string>

#include "kernels/cpu/limb_residue.hpp"
#include "src/integer/exchange.hpp"
#include "src/natural/residues.hpp"
#include "src/natural/scans.hpp"
#include "src/natural/simulated.hpp"
#include "src/plan/planner.hpp"
#include "src/product/check.hpp"
#include "storage/system.hpp"

namespace teralimb {
namespace {

thread_local const Engine* innermost_engine = nullptr;

}  // namespace

Engine current_engine() {
  return innermost_engine != nullptr ? *innermost_engine : product::shared_engine();
}

EngineScope::EngineScope(const Engine& engine)
    : engine_(engine), outer_(std::exchange(innermost_engine, &engine_)) {}

EngineScope::~EngineScope() { innermost_engine = outer_; }

namespace integer {

const Engine& scoped_engine() { return *innermost_engine; }

Engine engine_of(const Integer& first, const Integer& second) {
  // Both get their residues now, before the caller takes a lock.
  const Large* large = Access::large(second);
  if (!Access::is_small(first)) large = Access::large(first);
  return large != nullptr ? large->engine : current_engine();
}

Integer on(const Engine& engine, const Integer& x) {
  const Large* large = Access::large(x);
  if (large == nullptr) return x;
  product::EngineState& state = product::state_of(engine);
  if (&product::state_of(large->engine) == &state) return x;
  constexpr Word kChunkLimbs = 1 << 16;
  Magnitude copy = large->magnitude;
  copy.slice = Context(state, {}).allocate(x.limbs());
  std::vector<Word> chunk;
  for (Word from = 0; from < x.limbs(); from += kChunkLimbs) {
    chunk.resize(std::min(kChunkLimbs, x.limbs() - from));
    x.to_limbs(chunk, from);
    Context(state, {}).write(copy.slice.part(from, chunk.size()), chunk);
  }
  return Access::from_large({engine, copy}, x.sign() < 0);
}

namespace {

Magnitude magnitude_of(Context& context, const Integer& x) {
  if (!Access::is_small(x)) return Access::large(x)->magnitude;
  if (x.sign() == 0) return {};
  return {context.upload({mpz_limbs_read(Access::mpz(x)), x.limbs()}), x.bits(), residue_of(x)};
}

Word residue_of_part(Context& context, const Slice& part, const Large::Whole& whole) {
  if (whole.limbs == 0) return residue(context, part);
  const Slice all{part.block, whole.first, whole.limbs};
  const Word below = part.first - whole.first;
  product::Residue rest(whole.residue);
  rest.subtract(residue(context, all.low(below)), 0);
  rest.subtract(residue(context, all.above(below + part.limbs)), below + part.limbs);
  return natural::residues::unshifted(rest.value(), 64 * below);
}

}  // namespace

Word residue_of(const Integer& x) {
  return Access::is_small(x)
             ? kernels::cpu::limb_residue(Access::mpz(x)->_mp_d, mpz_size(Access::mpz(x)))
             : Access::large(x)->magnitude.residue;
}

void poll() { Calculation({}).context().tick(); }

const Large* Access::large(const Integer& x) {
  const Large* const large = x.large_.get();
  if (large == nullptr) return nullptr;
  const std::atomic_ref residue(large->magnitude.residue);
  if (residue != kResidueToCome) return large;
  Context context(product::state_of(large->engine), {});
  if (residue == kResidueToCome)
    residue = residue_of_part(context, large->magnitude.slice, large->whole);
  return large;
}

Integer Access::from_large(Large large, bool negative) {
  Integer x(negative ? -1 : 1);
  x.large_ = std::make_shared<Large>(std::move(large));
  return x;
}

void Access::promote(Integer& x) {
  x = Integer::from_limbs({mpz(x)->_mp_d, x.limbs()}, x.sign() < 0);
}

Calculation::Calculation(const Cost& cost, const Integer& first, const Integer& second)
    : engine_(engine_of(first, second)),
      second_(on(engine_, second)),
      context_(product::state_of(engine_), cost),
      a_(magnitude_of(context_, first)),
      b_(&first == &second ? a_ : magnitude_of(context_, second_)) {}

Integer Calculation::result(const Magnitude& magnitude, bool negative) {
  if (magnitude.slice.limbs > kSmallLimbs) {
    return Access::from_large({engine_, magnitude}, negative);
  }
  std::vector<Word> limbs = context_.download(magnitude.slice);
  if (context_.simulation() != nullptr && !limbs.empty())
    limbs.back() = natural::placeholder_top_limb(magnitude.bits);
  Integer small = Integer::from_limbs(limbs, negative);
  natural::require_check(context_, residue_of(small) == magnitude.residue, "copy");
  return small;
}

void require_room(double bits, const Integer& operand) {
  if (bits <= 64 * kSmallLimbs) return;
  const Engine owner = engine_of(operand);
  product::EngineState& state = product::state_of(owner);
  if (state.simulation != nullptr) return;
  const double bytes = bits / 8 / static_cast<double>(state.planned_ranks);
  const Options& options = state.options;
  auto room = static_cast<double>(options.memory);
  if (bytes <= room) return;
  const auto lock = state.lock();
  room += static_cast<double>(state.pool.scratch().free_bytes());
  if (options.backend != Backend::cpu && !storage::find_gpus().gpus.empty()) {
    const Word total = storage::find_gpu(state.pool.device()).total_bytes;
    room +=
        static_cast<double>(options.gpu_memory == 0 ? total : std::min(total, options.gpu_memory));
  }
  if (bytes <= std::min(room, static_cast<double>(plan::kMaxLimbs * storage::kLimbBytes))) return;
  const std::string size =
      bytes < 0x1p63 ? storage::format_bytes(static_cast<Word>(bytes)) : "more than 8 EiB";
  throw Error(ErrorCode::space,
              "the result would take " + size + (state.planned_ranks > 1 ? " on each rank" : "") +
                  ", and memory and scratch hold " +
                  storage::format_bytes(static_cast<Word>(std::min(room, 0x1p63))) + " together");
}

}  // namespace integer
}  // namespace teralimb
