#include "tests/storage/helpers.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <random>
#include <stdexcept>

namespace teralimb::storage {

namespace fs = std::filesystem;

Bytes random_bytes(std::uint64_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Bytes bytes(count);
  for (std::uint64_t at = 0; at < count; at += 8) {
    const std::uint64_t word = random();
    std::memcpy(&bytes[at], &word, std::min<std::uint64_t>(8, count - at));
  }
  return bytes;
}

Bytes contents_of(const Store& store) {
  Bytes bytes(store.bytes());
  store.read(0, bytes);
  return bytes;
}

Bytes read_file(const fs::path& path) {
  Bytes bytes(fs::file_size(path));
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), bytes.size());
  return bytes;
}

void write_file(const fs::path& path, const Bytes& contents) {
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(contents.data()), contents.size());
}

testing::AssertionResult same_bytes(std::span<const std::byte> actual,
                                    std::span<const std::byte> expected) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " bytes, not " << expected.size();
  }
  if (actual.empty() || std::memcmp(actual.data(), expected.data(), actual.size()) == 0) {
    return testing::AssertionSuccess();
  }
  const auto wrong = std::mismatch(actual.begin(), actual.end(), expected.begin()).first;
  return testing::AssertionFailure() << "first difference at byte " << wrong - actual.begin();
}

}  // namespace teralimb::storage
