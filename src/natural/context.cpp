#include "src/natural/context.hpp"

#include <algorithm>

#include "src/natural/shards.hpp"
#include "storage/checksums.hpp"
#include "storage/memory.hpp"
#include "storage/system.hpp"

namespace teralimb::natural {

Context::Context(product::EngineState& state, const Cost& cost)
    : state_(state),
      lock_(state.lock()),
      job_(state.job != nullptr ? state.job : &own_job_.emplace(state, "compute")) {
  if (simulation() != nullptr) {
    machine_ = simulation()->machine();
    pool().start_mover(tier(), state.options.threads);
    return;
  }
  product::Selector& selector = state.selector;
  const double seconds = cpu_seconds(state, cost);
  const plan::Processor processor = cost.is_brief       ? plan::Processor::cpu
                                    : job_->processor() ? *job_->processor()
                                                        : selector.processor_for(seconds);
  machine_ = plan::machine_of(selector.profile(), processor, state.options.threads);
  pool().start_mover(tier(), state.options.threads);
  if (on_gpu()) {
    gpu_scope_.emplace(pool().device());
    selector.gpu()->kernels();
    job_->use_gpu();
  } else {
    selector.spent(seconds);
  }
  if (!own_job_) return;
  job_->expect(1);
  job_->begin("compute", 1, cost.work());
}

Context::~Context() {
  // The next operation may be another thread's, with another stream.
  try {
    finish_queued_work();
  } catch (const Error&) {
    // Every operation ends by waiting for its check, which has reported this.
  }
}

Word Context::chunk_limbs() const {
  // The buffers of a sum of the most terms take under a quarter of RAM.
  const Word bytes = std::clamp<Word>(pool().limit_bytes(Tier::ram) / 32, 1, 32 << 20);
  const Word limbs = storage::round_up_to_pages(bytes) / kLimbBytes;
  return has_ranks() ? std::min(limbs, threads() << 15) : limbs;
}

void Context::finish_queued_work() const {
  if (gpu_scope_) storage::finish_stream(pool().device(), storage::thread_stream(pool().device()));
}

job::Ranks& Context::ranks() const {
  if (has_ranks()) return *state_.ranks;
  throw Error(ErrorCode::invalid_argument,
              "this number was sharded among ranks, and their work together has ended");
}

bool Context::holds(const std::vector<Slice>& slices) const {
  return !has_ranks() && std::ranges::all_of(slices, [&](const Slice& x) {
    return x.limbs == 0 || x.block->is_in(tier());
  });
}

Slice Context::allocate(Word limbs, Word items) const {
  if (items != 1 || !shards(limbs))
    return {pool().make_block(limbs * items).block, 0, limbs, items == 1 ? 0 : limbs, items};
  const std::vector<Word> starts = storage::even_starts(limbs, ranks().ranks());
  const Word rank = ranks().rank();
  return storage::joined({starts, pool().make_block(starts[rank + 1] - starts[rank])});
}

void Context::prepare_to_write(const Slice& slice) const {
  pool().place_low(*slice.block, pool().limit_bytes(Tier::ram) / 2);
  slice.block->mark_dirty();
}

Slice Context::fill(Word limbs, const std::function<void(storage::Store&)>& fill) const {
  Slice slice = allocate(limbs);
  if (slice.is_sharded()) {
    ShardedStore store(*this, slice);
    fill(store);
    return slice;
  }
  prepare_to_write(slice);
  storage::Pinned store(slice);
  fill(store);
  return slice;
}

bool Context::try_run(Tier tier, const Needs& needs, const Work& work) {
  tick();
  const auto is_sharded = [](const Slice& x) { return x.is_sharded(); };
  if (!has_ranks() && std::ranges::none_of(needs.in, is_sharded))
    return try_run_whole(tier, needs, {}, work);
  const Word room_bytes = tier == Tier::gpu ? state_.common_room_bytes : pool().limit_bytes(tier);
  if (Needs{needs.in, needs.out}.bytes() > room_bytes) return false;
  Replicas replicas(*this);
  Needs whole = needs;
  for (Slice& x : whole.in) x = replicas.read(x);
  for (Slice& x : whole.out) x = replicas.written(x);
  if (!try_run_whole(tier, whole, replicas.aliases(), work)) return false;
  replicas.commit();
  return true;
}

bool Context::try_run_whole(Tier tier, const Needs& needs, const Aliases& aliases,
                            const Work& work) {
  Pins pins(pool(), tier, aliases);
  const bool fits = pins.pin(needs);
  if (has_ranks() ? !ranks().all(fits) : !fits) return false;
  if (!needs.out.empty()) note_ = {};
  if (simulation() != nullptr) {
    simulation()->pass(tier, needs.limbs());
    pins.commit();
    simulation()->reach();
    return true;
  }
  void* const stream = tier == Tier::gpu ? storage::thread_stream(pool().device()) : nullptr;
  const Call call{pins,
                  state_.kernels(tier),
                  state_.limb_kernels(tier),
                  {pins.workspace(), machine_.threads, stream}};
  call.transforms.bind(call.launch);
  call.kernels.bind(call.launch);
  work(call);
  pins.commit();
  return true;
}

void Context::run(Tier tier, const Needs& needs, const Work& work) {
  if (try_run(tier, needs, work)) return;
  throw Error(ErrorCode::memory,
              "one step needs " + storage::format_bytes(needs.bytes()) + " beside the numbers; " +
                  (tier == Tier::gpu ? "raise --gpu-memory" : "raise --memory") +
                  (state_.options.allow_scratch ? "" : " or allow a --scratch folder"));
}

void Context::fetch(const Slice& slice) {
  if (has_ranks() || 16 * slice.block->limbs * kLimbBytes > pool().spare_bytes(tier())) return;
  try_run(tier(), {{{slice.block, 0, slice.block->limbs}}}, [](const Call&) {});
}

void Context::note_residue(const Slice& x, std::optional<Word> residue) {
  note_ = x.block->is_in(Tier::file) ? Note{x.block->id, x.first, x.limbs, residue} : Note{};
}

std::optional<Word> Context::noted_residue(const Slice& x) const {
  const bool is_noted = x.limbs != 0 && x.block->id == note_.block_id && x.first == note_.first &&
                        x.limbs == note_.limbs;
  return is_noted ? note_.residue : std::nullopt;
}

void Context::write(const Slice& to, std::span<const Word> limbs) {
  tick();
  note_ = {};
  if (to.is_sharded()) return ShardedStore(*this, to).write(0, std::as_bytes(limbs));
  storage::Block& block = *to.block;
  if (!block.is_placed() && 2 * block.limbs <= room_limbs()) {
    if (const auto piece = pool().take(tier(), block.limbs * kLimbBytes))
      pool().move(block, *piece);
  }
  prepare_to_write(to);
  const auto from = storage::borrow(Tier::ram, limbs.data(), limbs.size_bytes());
  pool().copy({from.get(), 0, limbs.size_bytes()}, block.view(to.first, limbs.size()));
}

Slice Context::upload(std::span<const Word> limbs) {
  Slice slice = allocate(limbs.size());
  if (!limbs.empty()) write(slice, limbs);
  return slice;
}

void Context::read(const Slice& from, std::span<Word> limbs) const {
  const Word count = std::min<Word>(from.limbs, limbs.size());
  std::fill(limbs.begin() + static_cast<std::ptrdiff_t>(count), limbs.end(), 0);
  if (count == 0) return;
  if (from.is_sharded())
    return ShardedStore(*this, from).read(0, std::as_writable_bytes(limbs.first(count)));
  const auto to = storage::borrow(Tier::ram, limbs.data(), count * kLimbBytes);
  pool().copy(from.block->view(from.first, count), {to.get(), 0, to->bytes()});
}

std::vector<Word> Context::download(const Slice& from) const {
  std::vector<Word> limbs(from.limbs);
  read(from, limbs);
  return limbs;
}

Word Context::name_of(const Slice& x) const {
  constexpr Word kSampleLimbs = 8;
  if (!job_->keeps_values()) return 1;
  Word sum = x.limbs;
  for (const Slice& sample :
       {x.low(kSampleLimbs), x.part(x.limbs / 2, kSampleLimbs), x.top(kSampleLimbs)}) {
    const std::vector<Word> limbs = download(sample);
    sum = storage::checksum(std::as_bytes(std::span(limbs)), sum);
  }
  return sum | 1;
}

std::vector<Slice> Context::memo(const job::Name& name,
                                 const std::function<std::vector<Slice>()>& compute) {
  if (!job_->keeps_values()) return compute();
  const job::Value value = job_->memo(name, [&] {
    job::Value computed;
    for (Slice& slice : compute()) computed.limbs.push_back({std::move(slice)});
    return computed;
  });
  std::vector<Slice> slices;
  slices.reserve(value.limbs.size());
  for (const job::Limbs& limbs : value.limbs) slices.push_back(limbs.slice);
  return slices;
}

}  // namespace teralimb::natural
