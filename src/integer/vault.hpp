#pragma once

#include <array>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "src/engine/runtime.hpp"
#include "src/integer/slice.hpp"
#include "storage/mover.hpp"

namespace teralimb::integer {

using storage::Tier;

/// Keeps blocks on the GPU, in RAM and in scratch. When a tier is full, the blocks that were used
/// longest ago move down. Every member needs the engine's turn; letting go of a block does not.
class Vault {
 public:
  explicit Vault(engine::Runtime& runtime);
  Vault(const Vault&) = delete;
  Vault& operator=(const Vault&) = delete;
  ~Vault();

  /// What numbers may take of a RAM budget. The rest is for the mover and the buffers of files.
  static Word ram_limit_bytes(Word budget_bytes) {
    return budget_bytes - std::min<Word>(budget_bytes / 8, 512 << 20);
  }

  /// Before the first use of the GPU tier.
  void add_gpu(engine::GpuContext& gpu);

  std::shared_ptr<Block> make_block(Word limbs, bool disposable = false);
  /// The live blocks that are not disposable, by id.
  [[nodiscard]] const std::map<Word, Block*>& blocks();
  [[nodiscard]] Word last_id() const { return last_id_; }
  void skip_ids(Word count) { last_id_ += count; }

  /// A replay has to know which blocks are read between steps.
  void on_read(std::function<void(const Block&)> watcher) { on_read_ = std::move(watcher); }
  void will_read(const Block& block) const {
    if (on_read_) on_read_(block);
  }

  /// The most that pieces in RAM or on the GPU can take together, and what they leave of it now.
  [[nodiscard]] Word limit_bytes(Tier tier) const { return limit_bytes_[index(tier)]; }
  [[nodiscard]] Word spare_bytes(Tier tier) const {
    return limit_bytes(tier) - heaps_[index(tier)].used_bytes();
  }

  /// Moves unpinned blocks out of the way if it has to. Scratch that is full throws.
  std::optional<Heap::Piece> take(Tier tier, Word bytes, bool exact = false);
  void give_back(const Heap::Piece& piece);
  void reserve(Tier tier, Word bytes) { heaps_[index(tier)].reserve(bytes); }

  /// Puts a block in a piece, with its limbs if it has any yet.
  void move(Block& block, const Heap::Piece& piece);
  /// Gives a block a piece in RAM, if that leaves `free_ram_bytes`, or else in scratch.
  void place_low(Block& block, Word free_ram_bytes = 0);
  /// Marks it as just used.
  void touch(Block& block);
  /// Before a block with a piece is written.
  static void soil(Block& block);

  /// After the GPU's queued work, between any tiers.
  void copy(const storage::View& from, const storage::View& to);

  void trim();
  void vacate(Tier tier, Word bytes);

 private:
  static std::size_t index(Tier tier) { return static_cast<std::size_t>(tier); }

  Heap::Supply memory_supply(Tier tier);
  Heap::Supply scratch_supply();
  [[nodiscard]] Word free_budget_bytes(Tier tier) const;
  bool evict_one(Tier tier);
  void drop_piece(Block& block);
  void release(Block* block) noexcept;
  void bury();

  engine::Runtime& runtime_;
  engine::GpuContext* gpu_ = nullptr;
  std::array<Word, 2> limit_bytes_{};
  std::array<Heap, 3> heaps_;
  /// The least recently used first.
  std::array<std::list<Block*>, 3> recent_;
  std::map<Word, Block*> blocks_;
  Word last_id_ = 0;
  std::function<void(const Block&)> on_read_;
  std::unique_ptr<storage::Mover> mover_;

  /// Blocks that were let go while another thread had the turn.
  std::mutex dead_mutex_;
  std::vector<std::unique_ptr<Block>> dead_;
};

}  // namespace teralimb::integer
