#include "src/formats/integers.hpp"

#include "teralimb/error.hpp"

namespace teralimb::formats {
namespace {

[[noreturn]] void reject_change_of_radix() {
  throw Error(ErrorCode::invalid_argument, "this build cannot change a number's radix; use hex");
}

}  // namespace

Report multiply_as_integers(Operation&, const Inputs&, Output&, Action) {
  reject_change_of_radix();
}

Report convert_as_integer(Operation&, const Inputs&, Output&, Action) { reject_change_of_radix(); }

Report write_as_integer(Operation&, const storage::Store&, const Extent&, Output&, Action) {
  reject_change_of_radix();
}

}  // namespace teralimb::formats
