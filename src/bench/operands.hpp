#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "src/formats/residues.hpp"
#include "storage/budget.hpp"
#include "storage/store.hpp"

namespace teralimb::bench {

/// Limbs in ordinary pageable memory, as a caller would have them, with every page touched.
class HostLimbs {
 public:
  HostLimbs(storage::Budget& ram, std::uint64_t limbs, std::uint64_t seed, unsigned threads);

  [[nodiscard]] std::span<std::uint64_t> first(std::uint64_t limbs) const {
    return {limbs_.get(), limbs};
  }

 private:
  storage::Budget::Lease lease_;
  std::unique_ptr<std::uint64_t[]> limbs_;
};

/// Checks products of one pair of operands, by means that share nothing with the engine.
class ProductCheck {
 public:
  ProductCheck(std::span<const std::uint64_t> a, std::span<const std::uint64_t> b,
               unsigned threads);

  /// From now on, products are compared with this one limb by limb as well.
  void compare_with(std::span<const std::uint64_t> product) { reference_ = product; }

  /// These throw `ErrorCode::wrong_result`, naming the column.
  void check(std::span<const std::uint64_t> product, const std::string& column) const;
  /// For a product at the start of `store`, fetched through `staging` in RAM.
  void check(const storage::Store& store, const storage::Store& staging,
             const std::string& column) const;

 private:
  [[nodiscard]] formats::ResidueSet reduce(std::span<const std::uint64_t> limbs) const;
  [[nodiscard]] bool matches_reference(std::uint64_t first_limb,
                                       std::span<const std::uint64_t> limbs) const;
  [[noreturn]] void reject(const std::string& column) const;

  unsigned threads_;
  std::uint64_t product_limbs_;
  formats::ResidueSet moduli_;
  formats::ResidueSet expected_;
  std::span<const std::uint64_t> reference_;
};

}  // namespace teralimb::bench
