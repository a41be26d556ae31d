#pragma once

#include <cstdint>

#include "storage/store.hpp"

namespace teralimb::engine {

/// What keeps numbers in an engine's memory between calls, and can move them out of the way.
class Tenant {
 public:
  Tenant() = default;
  Tenant(const Tenant&) = delete;
  Tenant& operator=(const Tenant&) = delete;
  virtual ~Tenant() = default;

  /// Gives back memory that holds no number.
  virtual void trim() = 0;
  /// Moves numbers that are not in use out of a tier until `bytes` of its budget are free, or as
  /// near to that as it can.
  virtual void vacate(storage::Tier tier, std::uint64_t bytes) = 0;
};

}  // namespace teralimb::engine
