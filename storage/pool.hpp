#pragma once

#include <array>
#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "storage/block.hpp"
#include "storage/forks.hpp"
#include "storage/placeholder.hpp"
#include "storage/scratch.hpp"
#include "storage/workspace.hpp"

namespace teralimb::storage {

/// The buffer pool: all that one engine holds on its GPU, in RAM and in scratch, within its
/// budgets. When a tier is full, the workspace is freed and the blocks that were used longest ago
/// move down. Every member needs the lock; letting go of a block does not.
class Pool {
 public:
  using Lock = std::unique_lock<std::recursive_mutex>;

  Pool(std::uint64_t ram_bytes, const std::vector<std::filesystem::path>& scratch, Device device,
       ScratchLimit limit = {});
  /// For a simulation. Its stores are placeholders, and any scratch is endless.
  Pool(std::uint64_t ram_bytes, bool has_scratch, PoolObserver& observer);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  /// A thread may hold it several times. Throws if `is_inherited`.
  [[nodiscard]] Lock lock();
  /// Whether this is a child that was forked after the first lock. It must then neither use nor
  /// destroy the pool, whose threads are gone and whose files are still its parent's.
  [[nodiscard]] bool is_inherited() const { return first_lock_.is_inherited(); }

  // The tiers.

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] Budget& ram() { return ram_; }
  /// Null until `add_gpu`.
  [[nodiscard]] Budget* gpu() { return gpu_ ? &*gpu_ : nullptr; }
  [[nodiscard]] Budget& budget(Tier tier) {
    return tier == Tier::gpu ? *gpu_ : tier == Tier::ram ? ram_ : scratch_.budget();
  }
  [[nodiscard]] Scratch& scratch() { return scratch_; }
  [[nodiscard]] Traffic& traffic() { return traffic_; }
  [[nodiscard]] Workspace& workspace() { return workspace_; }

  /// Blocks leave `spared_bytes` of the budget alone.
  void add_gpu(std::uint64_t budget_bytes, std::uint64_t spared_bytes);

  /// Of a scratch store of numbers. With little RAM, its requests are short.
  [[nodiscard]] StoreSize scratch_size(std::uint64_t bytes) const {
    return {bytes, ram_.limit_bytes() < (64 << 20) ? 512 : kPageBytes};
  }

  /// Frees `bytes` of the budget of RAM or of the GPU, or as near to that as it can.
  void reclaim(Tier tier, std::uint64_t bytes);
  /// The same for a product, to which the last one's workspace counts as free.
  void reclaim_for_product(Tier tier, std::uint64_t bytes);
  /// A store that stays where it is, in RAM or in scratch, after `reclaim`.
  [[nodiscard]] std::unique_ptr<Store> allocate(Tier tier, std::uint64_t bytes);
  /// The same for RAM that the caller gets elsewhere.
  [[nodiscard]] Budget::Lease lease(std::uint64_t bytes);
  /// Gives back all memory that holds no number.
  void release_memory();

  // The blocks.

  /// What blocks may take of a RAM budget. The rest is for movers and the buffers of files.
  static std::uint64_t ram_limit_bytes(std::uint64_t budget_bytes) {
    return budget_bytes - std::min<std::uint64_t>(budget_bytes / 8, 512 << 20);
  }
  /// The most that pieces in RAM or on the GPU can take together, and what they leave of it now.
  [[nodiscard]] std::uint64_t limit_bytes(Tier tier) const {
    return heaps_[index(tier)].limit_bytes();
  }
  [[nodiscard]] std::uint64_t spare_bytes(Tier tier) const {
    return limit_bytes(tier) - heaps_[index(tier)].used_bytes();
  }
  /// Whether blocks have taken any of the budgets.
  [[nodiscard]] bool holds_blocks() const {
    return heaps_[index(Tier::gpu)].held_bytes() + heaps_[index(Tier::ram)].held_bytes() != 0;
  }

  /// Before blocks are written in a tier: starts up to so many threads that move them.
  void start_mover(Tier tier, unsigned threads);

  [[nodiscard]] Slice make_block(std::uint64_t limbs, bool disposable = false);
  /// The live blocks that are not disposable, by id.
  [[nodiscard]] const std::map<std::uint64_t, Block*>& blocks();

  /// Moves unpinned blocks out of the way if it has to. Scratch that is full throws.
  std::optional<Heap::Piece> take(Tier tier, std::uint64_t bytes, bool exact = false);
  void give_back(const Heap::Piece& piece);
  void reserve(Tier tier, std::uint64_t bytes) { heaps_[index(tier)].reserve(bytes); }

  /// Whether a tier is reserved and has no free range of so many bytes.
  [[nodiscard]] bool is_crowded(Tier tier, std::uint64_t bytes) const {
    return heaps_[index(tier)].is_reserved() && !heaps_[index(tier)].has_room(bytes);
  }
  /// Frees such a range if it can: by evicting as few blocks as
  /// will do, and closing the gaps between the rest, which is far quicker.
  void compact(Tier tier, std::uint64_t bytes);

  /// Puts a block in a piece, with its limbs if it has any yet.
  void move(Block& block, const Heap::Piece& piece);
  /// Gives a block a piece in RAM, if that leaves `free_ram_bytes`, or else in scratch.
  void place_low(Block& block, std::uint64_t free_ram_bytes = 0);
  /// Marks it as just used.
  void touch(Block& block);

  /// After the GPU's queued work, between any tiers.
  void copy(const View& from, const View& to);

 private:
  static std::size_t index(Tier tier) { return static_cast<std::size_t>(tier); }

  [[nodiscard]] std::unique_ptr<Store> make_slab(Tier tier, std::uint64_t bytes);
  bool evict_one(Tier tier);
  void drop_piece(Block& block);
  void release(Block* block) noexcept;
  void free_released();
  void forget(Block& block);

  std::recursive_mutex mutex_;
  ForkMark first_lock_;
  Device device_;
  Budget ram_;
  std::optional<Budget> gpu_;
  Traffic traffic_;
  Scratch scratch_;
  bool has_scratch_;
  Workspace workspace_;
  PoolObserver* observer_ = nullptr;

  std::array<Heap, 3> heaps_ = {Heap([this](auto bytes) { return make_slab(Tier::gpu, bytes); }),
                                Heap([this](auto bytes) { return make_slab(Tier::ram, bytes); }),
                                Heap([this](auto bytes) { return make_slab(Tier::file, bytes); })};
  /// The least recently used first.
  std::array<std::list<Block*>, 3> recent_;
  std::map<std::uint64_t, Block*> blocks_;
  std::uint64_t last_id_ = 0;
  std::unique_ptr<Mover> mover_;
  /// In a simulation, what the mover would take.
  Budget::Lease staging_;
  bool moves_to_gpu_ = false;

  /// Blocks that were let go while another thread had the lock.
  std::mutex released_mutex_;
  std::vector<std::unique_ptr<Block>> released_;
};

}  // namespace teralimb::storage
