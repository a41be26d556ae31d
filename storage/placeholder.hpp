#pragma once

#include <algorithm>
#include <utility>

#include "storage/budget.hpp"
#include "storage/store.hpp"

namespace teralimb::storage {

/// A store with a tier and a size but no bytes, for a simulation. It forgets what is written. Its
/// limbs all read as one pattern, which is far from zero, from a carry and from a negative number.
class Placeholder final : public Store {
 public:
  static constexpr std::byte kPattern{0x55};

  Placeholder(Tier tier, std::uint64_t bytes, Budget::Lease lease = {})
      : Store(tier, bytes), lease_(std::move(lease)) {}

  void read(std::uint64_t /*offset*/, std::span<std::byte> to) const override {
    std::ranges::fill(to, kPattern);
  }
  void write(std::uint64_t /*offset*/, std::span<const std::byte> /*from*/) override {}

 private:
  Budget::Lease lease_;
};

/// Hears what a pool of placeholders would have done.
class PoolObserver {
 public:
  PoolObserver() = default;
  PoolObserver(const PoolObserver&) = delete;
  PoolObserver& operator=(const PoolObserver&) = delete;
  virtual ~PoolObserver() = default;

  virtual void allocated(Tier tier, std::uint64_t bytes) = 0;
  virtual void copied(Tier from, Tier to, std::uint64_t bytes) = 0;
};

}  // namespace teralimb::storage
