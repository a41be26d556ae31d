#pragma once

#include <string>

#include "teralimb/error.hpp"

namespace teralimb::engine {

/// A fault that one more try has not mended, or cannot. No outer layer tries again.
class RepeatedFault : public Error {
 public:
  explicit RepeatedFault(const Error& fault) : Error(fault) {}
};

/// What to warn of before a product's second try: the fault, without its remedy.
inline std::string retry_warning(const Error& fault) {
  const std::string cause = fault.what();
  return cause.substr(0, cause.rfind(';')) + "; computing the product again";
}

}  // namespace teralimb::engine
