#pragma once

#include <gmock/gmock.h>

#include <string>

#include "teralimb/error.hpp"

namespace teralimb::test {

/// Matches a function that throws an `Error` with this code and these words in its message.
inline auto fails_with(ErrorCode code, const std::string& words) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::code, code),
                     testing::Property(&Error::what, testing::HasSubstr(words))));
}

}  // namespace teralimb::test
