#pragma once

#include "teralimb/error.hpp"

namespace teralimb::engine {

/// A fault that one more try has not mended, or cannot. No outer layer tries again.
class RepeatedFault : public Error {
 public:
  explicit RepeatedFault(const Error& fault) : Error(fault) {}
};

}  // namespace teralimb::engine
