// Multiplies two files through scratch in the current folder, and compares the product with GMP's.
// Its argument says whether the library should have the GPU back end: ON or OFF.

#include <iostream>
#include <string>
#include <teralimb/gmp.hpp>
#include <teralimb/teralimb.hpp>

namespace {

bool product_is_right() {
  teralimb::Options options;
  options.memory = 2 << 20;
  options.scratch = {"."};
  options.strategy = teralimb::Strategy::two_pass;
  teralimb::Engine engine(options);
  teralimb::write_random_file(engine, {"a.bin"}, 3 << 20, 1);
  teralimb::write_random_file(engine, {"b.bin"}, 3 << 20, 2);
  const teralimb::Report report = teralimb::multiply_files(engine, {"c.bin"}, {"a.bin"}, {"b.bin"});

  mpz_t a;
  mpz_t b;
  mpz_inits(a, b, nullptr);
  teralimb::to_mpz(a, teralimb::load("a.bin"));
  teralimb::to_mpz(b, teralimb::load("b.bin"));
  mpz_mul(a, a, b);
  teralimb::to_mpz(b, teralimb::load("c.bin"));
  const bool equal = mpz_cmp(a, b) == 0;
  mpz_clears(a, b, nullptr);
  return equal && report.measured.scratch > options.memory;
}

bool errors_can_be_caught() try {
  teralimb::load("missing.bin");
  return false;
} catch (const teralimb::Error& error) {
  return error.code() == teralimb::ErrorCode::io;
}

bool has_gpu_back_end() {
  return teralimb::describe_system().why_no_gpu.find("built without") == std::string::npos;
}

int fail(const char* cause) {
  std::cerr << cause << '\n';
  return 1;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return fail("usage: product ON|OFF");
  if (has_gpu_back_end() != (argv[1] == std::string("ON"))) return fail("wrong back ends");
  if (!product_is_right()) return fail("the product is wrong, or did not go through scratch");
  if (!errors_can_be_caught()) return fail("a missing file gave no teralimb::Error");
} catch (const std::exception& error) {
  return fail(error.what());
}
