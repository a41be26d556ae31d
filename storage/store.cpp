#include "storage/store.hpp"

#include <string>

#include "teralimb/error.hpp"

namespace teralimb::storage {

void Store::check_range(std::uint64_t offset, std::uint64_t range_bytes) const {
  if (offset <= bytes() && range_bytes <= bytes() - offset) return;
  throw Error(ErrorCode::invalid_argument,
              std::to_string(range_bytes) + " bytes at offset " + std::to_string(offset) +
                  " pass the end of a store of " + std::to_string(bytes()) + " bytes");
}

}  // namespace teralimb::storage
