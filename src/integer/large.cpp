#include "src/integer/large.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "kernels/common/check_prime.hpp"
#include "src/integer/exchange.hpp"
#include "src/integer/seals.hpp"
#include "src/plan/planner.hpp"
#include "storage/system.hpp"

namespace teralimb {
namespace {

thread_local const Engine* scoped_engine = nullptr;

}  // namespace

Engine current_engine() {
  return scoped_engine != nullptr ? *scoped_engine : engine::shared_engine();
}

EngineScope::EngineScope(const Engine& engine)
    : engine_(engine), outer_(std::exchange(scoped_engine, &engine_)) {}

EngineScope::~EngineScope() { scoped_engine = outer_; }

namespace integer {

Engine engine_of(const Integer& first, const Integer& second) {
  const Large* large = Access::large(Access::is_small(first) ? second : first);
  return large != nullptr ? large->engine : current_engine();
}

Integer on(Engine engine, const Integer& x) {
  const Large* large = Access::large(x);
  if (large == nullptr) return x;
  engine::Runtime& runtime = engine::Runtime::of(engine);
  if (Engine owner = large->engine; &engine::Runtime::of(owner) == &runtime) return x;
  constexpr Word kChunkLimbs = 1 << 16;
  Magnitude copy = large->magnitude;
  copy.slice = Workbench(runtime, x.limbs(), 0).allocate(x.limbs());
  std::vector<Word> chunk;
  for (Word from = 0; from < x.limbs(); from += kChunkLimbs) {
    chunk.resize(std::min(kChunkLimbs, x.limbs() - from));
    x.to_limbs(chunk, from);
    Workbench(runtime, x.limbs(), 0).write(copy.slice.part(from, chunk.size()), chunk);
  }
  return Access::from_large(std::make_shared<const Large>(Large{engine, copy}), x.sign() < 0);
}

namespace {

Magnitude upload(Workbench& bench, mpz_srcptr x) {
  if (mpz_sgn(x) == 0) return {};
  Magnitude copy{bench.upload({mpz_limbs_read(x), mpz_size(x)}), mpz_sizeinbase(x, 2),
                 mpz_tdiv_ui(x, kernels::kCheckPrime)};
  seal(copy.slice, copy.residue, false);
  return copy;
}

Magnitude magnitude_of(Workbench& bench, const Integer& x) {
  return Access::is_small(x) ? upload(bench, Access::mpz(x)) : Access::large(x)->magnitude;
}

}  // namespace

std::shared_ptr<engine::Runtime> current_runtime() {
  Engine engine = current_engine();
  return engine::Runtime::share(engine);
}

void Access::promote(Integer& x) {
  Calculation calculation(mpz_size(mpz(x)), 0, x);
  x = calculation.result(calculation.a(), x.sign() < 0);
}

Calculation::Calculation(Word limbs, double products, const Integer& first, const Integer& second)
    : engine_(engine_of(first, second)),
      second_(on(engine_, second)),
      bench_(engine::Runtime::of(engine_), limbs, products),
      a_(magnitude_of(bench_, first)),
      b_(&first == &second ? a_ : magnitude_of(bench_, second_)) {}

Integer Calculation::result(const Magnitude& magnitude, bool negative) {
  if (magnitude.slice.limbs > kSmallLimbs) {
    return Access::from_large(std::make_shared<const Large>(Large{engine_, magnitude}), negative);
  }
  Integer small = Integer::from_limbs(bench_.download(magnitude.slice), negative);
  require_check(mpz_tdiv_ui(Access::mpz(small), kernels::kCheckPrime) == magnitude.residue, "copy");
  return small;
}

void require_room_beside(const Integer& operand, double bits) {
  if (bits <= 64 * kSmallLimbs) return;
  Engine owner = engine_of(operand);
  engine::Runtime& runtime = engine::Runtime::of(owner);
  const double bytes = bits / 8;
  const Options& options = runtime.options();
  auto room = static_cast<double>(options.memory);
  if (bytes <= room) return;
  const auto turn = runtime.take_turn();
  room += static_cast<double>(runtime.scratch().free_bytes());
  if (options.backend != Backend::cpu && !storage::find_gpus().gpus.empty()) {
    const Word total = storage::find_gpus().gpus.front().total_bytes;
    room +=
        static_cast<double>(options.gpu_memory == 0 ? total : std::min(total, options.gpu_memory));
  }
  if (bytes <= std::min(room, static_cast<double>(plan::kMaxLimbs * kLimbBytes))) return;
  const std::string size =
      bytes < 0x1p63 ? storage::format_bytes(static_cast<Word>(bytes)) : "more than 8 EiB";
  throw Error(ErrorCode::space,
              "the result would take " + size + ", and memory and scratch hold " +
                  storage::format_bytes(static_cast<Word>(std::min(room, 0x1p63))) + " together");
}

void require_room(double bits) { require_room_beside({}, bits); }

}  // namespace integer
}  // namespace teralimb
