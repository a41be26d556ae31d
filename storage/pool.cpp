#include "storage/pool.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "storage/gpu.hpp"
#include "storage/memory.hpp"

namespace teralimb::storage {
namespace {

/// Below this a copy is over before the mover's threads would wake.
constexpr std::uint64_t kLeastMoverBytes = 1 << 20;

bool is_within_store(const View& view) {
  return view.offset + view.run_bytes <= view.store->bytes();
}

std::span<std::byte> ram_of(const View& view) {
  return {view.store->address() + view.offset, view.run_bytes};
}

}  // namespace

Pool::Pool(std::uint64_t ram_bytes, const std::vector<std::filesystem::path>& scratch,
           Device device, ScratchLimit limit)
    : device_(device),
      ram_("RAM", ram_bytes),
      scratch_(scratch, traffic_, limit),
      has_scratch_(!scratch.empty()),
      workspace_(ram_, device) {
  heaps_[index(Tier::ram)].limit(ram_, ram_limit_bytes(ram_bytes));
}

Pool::Pool(std::uint64_t ram_bytes, bool has_scratch, PoolObserver& observer)
    : Pool(ram_bytes, {}, {}, {.ignores_disks = has_scratch}) {
  has_scratch_ = has_scratch;
  observer_ = &observer;
}

Pool::~Pool() { free_released(); }

Pool::Lock Pool::lock() {
  if (is_inherited()) {
    throw Error(ErrorCode::invalid_argument,
                "this engine, with its large Integers, belongs to the process that this one was "
                "forked from; make a new Engine here");
  }
  first_lock_.set();
  return Lock(mutex_);
}

std::unique_ptr<Store> Pool::make_slab(Tier tier, std::uint64_t bytes) {
  if (observer_ != nullptr) {
    auto slab = std::make_unique<Placeholder>(
        tier, bytes,
        budget(tier).take(tier == Tier::file ? scratch_bytes_for(scratch_size(bytes)) : bytes));
    observer_->allocated(tier, bytes);
    return slab;
  }
  if (tier == Tier::file) return scratch_.create(scratch_size(bytes));
  return tier == Tier::gpu ? allocate_gpu(*gpu_, bytes, device_)
                           : allocate_ram(ram_, bytes, moves_to_gpu_, device_);
}

void Pool::add_gpu(std::uint64_t budget_bytes, std::uint64_t spared_bytes) {
  heaps_[index(Tier::gpu)].limit(gpu_.emplace("GPU memory", budget_bytes),
                                 budget_bytes - std::min(budget_bytes, spared_bytes));
}

void Pool::reclaim(Tier tier, std::uint64_t bytes) {
  if (tier == Tier::gpu && !gpu_) return;
  const auto is_short = [&] { return budget(tier).free_bytes() < bytes; };
  free_released();
  if (is_short()) heaps_[index(tier)].trim();
  if (is_short()) workspace_.release();
  try {
    while (is_short() && evict_one(tier)) heaps_[index(tier)].trim();
  } catch (const Error& error) {
    // With scratch full, the work may still do with what is free.
    if (error.code() != ErrorCode::space) throw;
  }
}

void Pool::reclaim_for_product(Tier tier, std::uint64_t bytes) {
  reclaim(tier, bytes - std::min(bytes, workspace_.held_bytes(tier)));
}

std::unique_ptr<Store> Pool::allocate(Tier tier, std::uint64_t bytes) {
  if (tier == Tier::file) return scratch_.create(scratch_size(bytes));
  reclaim(Tier::ram, bytes);
  return allocate_ram(ram_, bytes);
}

Budget::Lease Pool::lease(std::uint64_t bytes) {
  reclaim(Tier::ram, bytes);
  return ram_.take(bytes);
}

void Pool::release_memory() {
  workspace_.release();
  free_released();
  for (Heap& heap : heaps_) heap.trim();
}

void Pool::start_mover(Tier tier, unsigned threads) {
  if (moves_to_gpu_ || ((mover_ || staging_) && tier != Tier::gpu)) return;
  Mover::Settings settings{
      static_cast<unsigned>(std::clamp<std::uint64_t>(ram_.limit_bytes() >> 20, 1, 4))};
  if (tier == Tier::gpu) {
    const std::uint64_t share = ram_.limit_bytes() / 32;
    const std::uint64_t count = std::clamp<std::uint64_t>(share >> 19, 1, std::min(threads, 8U));
    settings = {static_cast<unsigned>(count),
                std::clamp<std::uint64_t>(std::bit_floor(share / count), kPageBytes, 1 << 20),
                true};
  }
  reclaim(Tier::ram, settings.threads * settings.staging_bytes);
  if (observer_ != nullptr) {
    staging_ = ram_.take(settings.threads * settings.staging_bytes);
  } else {
    mover_ = std::make_unique<Mover>(ram_, settings, device_);
  }
  moves_to_gpu_ = tier == Tier::gpu;
}

Slice Pool::make_block(std::uint64_t limbs, bool disposable) {
  std::shared_ptr<Block> block(new Block, [this](Block* unused) { release(unused); });
  block->limbs = limbs;
  if (!disposable) {
    block->id = ++last_id_;
    blocks_[block->id] = block.get();
  }
  return {std::move(block), 0, limbs};
}

const std::map<std::uint64_t, Block*>& Pool::blocks() {
  free_released();
  return blocks_;
}

void Pool::release(Block* block) noexcept {
  if (is_inherited()) return;
  std::unique_ptr<Block> unused(block);
  if (const Lock held{mutex_, std::try_to_lock}) {
    forget(*unused);
    return unused.reset();
  }
  const std::lock_guard lock(released_mutex_);
  released_.push_back(std::move(unused));
}

void Pool::free_released() {
  // A block's file may hold other blocks, which are released in turn.
  std::vector<std::unique_ptr<Block>> blocks;
  {
    const std::lock_guard lock(released_mutex_);
    blocks.swap(released_);
  }
  for (const std::unique_ptr<Block>& block : blocks) forget(*block);
}

void Pool::forget(Block& block) {
  drop_piece(block);
  blocks_.erase(block.id);
}

std::optional<Heap::Piece> Pool::take(Tier tier, std::uint64_t bytes, bool exact) {
  free_released();
  Heap& heap = heaps_[index(tier)];
  if (tier == Tier::file) return has_scratch_ ? heap.take(bytes, exact) : std::nullopt;
  if (bytes > limit_bytes(tier)) return std::nullopt;
  // With no scratch a block can never leave its slab, so a long one must waste none of it.
  exact = exact || (tier == Tier::ram && !has_scratch_ && bytes > limit_bytes(tier) / 64);
  std::optional<Heap::Piece> piece = heap.take(bytes, exact);
  if (piece) return piece;
  workspace_.release();
  do {
    piece = heap.take(bytes, exact);
  } while (!piece && evict_one(tier));
  return piece;
}

void Pool::compact(Tier tier, std::uint64_t bytes) {
  Heap& heap = heaps_[index(tier)];
  free_released();
  while (spare_bytes(tier) < bytes && evict_one(tier)) {
  }
  std::vector<Block*> blocks(recent_[index(tier)].begin(), recent_[index(tier)].end());
  std::ranges::sort(blocks, {}, [](const Block* block) { return block->piece.offset; });
  for (Block* block : blocks) {
    if (heap.has_room(bytes)) break;
    if (block->pins != 0) continue;
    const Heap::Piece from = std::exchange(block->piece, heap.slide(block->piece));
    const std::uint64_t gap = from.offset - block->piece.offset;
    for (std::uint64_t done = 0; gap != 0 && done < from.bytes; done += gap) {
      const std::uint64_t run = std::min(gap, from.bytes - done);
      copy({from.store, from.offset + done, run}, {from.store, block->piece.offset + done, run});
    }
  }
}

void Pool::give_back(const Heap::Piece& piece) {
  const Tier tier = piece.store->tier();
  heaps_[index(tier)].give_back(piece);
  if (tier == Tier::file) heaps_[index(tier)].trim();
}

void Pool::drop_piece(Block& block) {
  if (block.piece.store == nullptr) return;
  recent_[index(block.piece.store->tier())].erase(block.recent);
  give_back(std::exchange(block.piece, {}));
}

void Pool::move(Block& block, const Heap::Piece& piece) {
  try {
    if (block.is_placed()) {
      copy(block.view(0, block.limbs), {piece.store, piece.offset, block.limbs * kLimbBytes});
    }
  } catch (...) {
    give_back(piece);
    throw;
  }
  drop_piece(block);
  std::list<Block*>& recent = recent_[index(piece.store->tier())];
  block.recent = recent.insert(recent.end(), &block);
  block.piece = piece;
}

bool Pool::evict_one(Tier tier) {
  const auto is_spare = [](const Block* block) {
    return block->pins == 0 && (block->id == 0 || block->file);
  };
  const auto discard = [&](Block& block) {
    if (block.id == 0) block.is_written = false;
    drop_piece(block);
    return true;
  };
  const auto discard_any = [&](const auto& is_wanted) {
    const auto spare = std::ranges::find_if(recent_[index(tier)], is_wanted);
    return spare != recent_[index(tier)].end() && discard(**spare);
  };
  const auto is_disposable = [](const Block* block) { return block->pins == 0 && block->id == 0; };
  // A GPU makes a transform again sooner than it moves a number out and back.
  if (tier == Tier::gpu && discard_any(is_disposable)) return true;
  for (Block* block : recent_[index(tier)]) {
    if (block->pins != 0) continue;
    if (is_spare(block)) return discard(*block);
    // Making room below frees released blocks, so the block is looked up again afterwards.
    const std::uint64_t id = block->id;
    const std::uint64_t bytes = block->limbs * kLimbBytes;
    std::optional<Heap::Piece> piece = tier == Tier::gpu ? take(Tier::ram, bytes) : std::nullopt;
    if (!piece) piece = take(Tier::file, bytes);
    if (!piece) break;
    blocks_.contains(id) ? move(*block, *piece) : give_back(*piece);
    return true;
  }
  // With nowhere to move a number to, a newer block that needs no saving can still go.
  return discard_any(is_spare);
}

void Pool::place_low(Block& block, std::uint64_t free_ram_bytes) {
  if (block.piece.store != nullptr) return;
  const std::uint64_t bytes = block.limbs * kLimbBytes;
  std::optional<Heap::Piece> piece;
  if (bytes + free_ram_bytes <= limit_bytes(Tier::ram) ||
      (bytes <= limit_bytes(Tier::ram) && scratch_.free_bytes() <= bytes))
    piece = take(Tier::ram, bytes);
  if (!piece) piece = take(Tier::file, bytes);
  if (!piece) {
    throw Error(
        ErrorCode::memory,
        "the numbers do not fit the RAM budget; raise --memory or allow a --scratch folder");
  }
  move(block, *piece);
}

void Pool::touch(Block& block) {
  if (block.piece.store == nullptr) return;
  std::list<Block*>& recent = recent_[index(block.piece.store->tier())];
  recent.splice(recent.end(), recent, block.recent);
}

void Pool::copy(const View& from, const View& to) {
  if (observer_ != nullptr) {
    if (to.store->address() != nullptr) from.store->read(from.offset, ram_of(to));
    return observer_->copied(from.store->tier(), to.store->tier(), from.run_bytes);
  }
  const bool at_once = from.run_bytes < kLeastMoverBytes && is_within_store(from);
  // A store's own copies follow this thread's stream.
  if (at_once && to.store->tier() == Tier::ram) return from.store->read(from.offset, ram_of(to));
  if (at_once && from.store->tier() == Tier::ram) return to.store->write(to.offset, ram_of(from));
  if (from.store->tier() == Tier::gpu || to.store->tier() == Tier::gpu) {
    finish_stream(device_, thread_stream(device_));
  }
  mover_->copy(from, to);
}

}  // namespace teralimb::storage
