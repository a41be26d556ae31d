#pragma once

#include <memory>
#include <optional>

#include "src/journal/journal.hpp"
#include "src/plan/plan.hpp"
#include "src/product/check.hpp"
#include "src/product/keeper.hpp"

namespace teralimb::journal {

/// Whether a product by this plan can go on from a checkpoint inside it.
bool is_restartable(const plan::Plan& plan);

/// The shape of the product that a part holds. It is not priced, and its job has no tiers.
plan::Plan plan_in(const Part& product);

/// Keeps the product in hand in a journal, and goes on from the newest checkpoint if that has one.
class KeptProduct final : public product::Keeper {
 public:
  KeptProduct(Journal& journal, const plan::Plan& plan, storage::Scratch& scratch,
              storage::Store& product, Tick tick);
  ~KeptProduct() override;

  [[nodiscard]] const product::Position& start() const override { return start_; }
  storage::Store& residues() override { return *residues_; }
  bool restore_product() override;
  void reached(const product::Position& position) override;
  void leave_behind(product::Milestone milestone) override;

  /// For a product that has stopped: takes a last checkpoint, if that is quick and works.
  void salvage() noexcept;

 private:
  /// A file with the product's written limbs, and where they lie in it.
  struct Written {
    Data data;
    storage::Store::InFile layout;
    Word residue = 0;
  };

  [[nodiscard]] bool has_moved_on() const;
  [[nodiscard]] Word unsaved_bytes() const;
  void checkpoint();
  bool link_product();
  void keep_written_limbs();
  /// Calls `visit(offset, limbs, bytes)` with a buffer for each piece of the written limbs, from
  /// limb `from` of each row on. `bytes` is as much of `limbs` as the product's store has.
  template <class Visit>
  void for_each_piece(const product::Position& position, Word from, const Visit& visit) const;

  Journal& journal_;
  const plan::Plan& plan_;
  storage::Store& product_;
  Tick tick_;
  product::Position start_;
  product::Position latest_;
  /// Of the checkpoints that hold this product.
  std::optional<product::Milestone> newest_;
  std::optional<product::Milestone> older_;
  /// Whether the newest names limbs that turned out to be lost.
  bool is_stale_ = false;

  Data residue_data_;
  std::unique_ptr<storage::Store> residues_;

  Written restored_;
  Written written_;
  bool may_link_;
  /// The product's own file while `may_link_`, or else a copy of the first `copied_limbs_` of each
  /// row.
  std::unique_ptr<storage::DiskFile> written_file_;
  Word copied_limbs_ = 0;
  product::Residue copied_residue_;
};

}  // namespace teralimb::journal
