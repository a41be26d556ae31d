#include "tests/formats/number_files.hpp"

#include <fstream>
#include <sstream>

namespace teralimb::formats {
namespace {

std::string extension_of(const std::string& name) { return name.substr(name.rfind('.') + 1); }

}  // namespace

mpz_class random_number(std::uint64_t bytes, unsigned seed) {
  mpz_class value;
  if (bytes == 0) return value;
  gmp_randstate_t state;
  gmp_randinit_default(state);
  gmp_randseed_ui(state, seed);
  (seed % 2 != 0 ? mpz_rrandomb : mpz_urandomb)(value.get_mpz_t(), state, 8 * bytes - seed % 8);
  mpz_setbit(value.get_mpz_t(), 8 * bytes - 8);
  gmp_randclear(state);
  return value;
}

std::string file_text(const mpz_class& value, const std::string& format) {
  if (format == "hex") return value.get_str(16) + '\n';
  std::string bytes(mpz_sizeinbase(value.get_mpz_t(), 256), '\0');
  std::size_t count = 0;
  mpz_export(bytes.data(), &count, format == "bin" ? -1 : 1, 1, 0, 0, value.get_mpz_t());
  bytes.resize(count);
  return bytes;
}

std::string read_text(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::filesystem::path FileTest::save_text(const std::string& name, const std::string& text) {
  std::ofstream(at(name), std::ios::binary) << text;
  return at(name);
}

std::filesystem::path FileTest::save(const std::string& name, const mpz_class& value) {
  return save_text(name, file_text(value, extension_of(name)));
}

testing::AssertionResult FileTest::holds(const std::string& name, const mpz_class& value) const {
  if (!std::filesystem::exists(at(name))) return testing::AssertionFailure() << "no " << name;
  const std::string actual = read_text(at(name));
  const std::string expected = file_text(value, extension_of(name));
  return storage::same_bytes(std::as_bytes(std::span(actual)), std::as_bytes(std::span(expected)));
}

}  // namespace teralimb::formats
