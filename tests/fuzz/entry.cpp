#include <cstddef>
#include <cstdint>

#include "teralimb/error.hpp"
#include "tests/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    teralimb::fuzz::TERALIMB_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  } catch (const teralimb::Error&) {
    return 0;
  }
  return 0;
}
