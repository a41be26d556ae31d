#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "teralimb/error.hpp"

namespace teralimb::test {

/// Matches a function that throws an `Error` with this code and these words in its message.
inline auto fails_with(ErrorCode code, const std::string& words) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::code, code),
                     testing::Property(&Error::what, testing::HasSubstr(words))));
}

/// The same match, for `EXPECT_TRUE`.
inline testing::AssertionResult fails_with(ErrorCode code, const std::string& words,
                                           const std::function<void()>& action) {
  testing::StringMatchResultListener why;
  if (testing::ExplainMatchResult(fails_with(code, words), action, &why)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << why.str();
}

}  // namespace teralimb::test
