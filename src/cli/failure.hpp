#pragma once

#include <functional>
#include <string>

namespace teralimb::cli {

/// How a program ends. A status of 0 is no failure.
struct Failure {
  int status = 0;
  std::string message = {};

  /// On standard error, if there is one.
  void print() const;
};

/// What `work` throws.
Failure failure_of(const std::function<void()>& work);

}  // namespace teralimb::cli
