#pragma once

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <ostream>
#include <random>
#include <string>
#include <vector>

#include "storage/gpu.hpp"
#include "teralimb/integer.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/numbers.hpp"

namespace teralimb::test {

inline mpz_class to_mpz(const Number& limbs) {
  mpz_class x;
  mpz_import(x.get_mpz_t(), limbs.size(), -1, sizeof(std::uint64_t), 0, 0, limbs.data());
  return x;
}

inline mpz_class to_mpz(const Integer& x) {
  Number limbs(x.limbs());
  x.to_limbs(limbs);
  return to_mpz(limbs) * x.sign();
}

inline Integer from_mpz(const mpz_class& x) {
  return Integer::from_limbs({mpz_limbs_read(x.get_mpz_t()), mpz_size(x.get_mpz_t())}, x < 0);
}

/// Says where they differ without printing them.
inline testing::AssertionResult same_value(const Integer& actual, const mpz_class& expected) {
  const mpz_class difference = to_mpz(actual) - expected;
  if (difference == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "they differ from bit " << mpz_scan1(difference.get_mpz_t(), 0) << " to bit "
         << mpz_sizeinbase(difference.get_mpz_t(), 2);
}

struct Budgets {
  std::string name;
  Backend backend = Backend::cpu;
  std::uint64_t memory = 0;
  std::uint64_t gpu_memory = 0;
  unsigned threads = 2;
};

inline std::ostream& operator<<(std::ostream& out, const Budgets& budgets) {
  return out << budgets.name;
}

inline std::vector<Budgets> cpu_budgets() {
  return {{"ram"}, {"disk", Backend::cpu, 1 << 20, 0, 1}};
}

inline std::vector<Budgets> gpu_budgets() {
  return {{"gpu", Backend::cuda},
          {"ram", Backend::cuda, 0, 2 << 20},
          {"disk", Backend::cuda, 2 << 20, 2 << 20}};
}

/// Its engine is the current one.
class UnderBudgets : public testing::TestWithParam<Budgets> {
 protected:
  void SetUp() override {
    if (GetParam().backend == Backend::cuda && storage::find_gpus().gpus.empty()) {
      GTEST_SKIP() << storage::find_gpus().why_none;
    }
    Options options;
    options.backend = GetParam().backend;
    options.memory = GetParam().memory;
    options.gpu_memory = GetParam().gpu_memory;
    options.threads = GetParam().threads;
    options.scratch = {folder_.path()};
    options.tuning_folder = folder_.path();
    options.warning = [](std::string_view text) { ADD_FAILURE() << text; };
    scope_.emplace(Engine(options));
  }

  [[nodiscard]] static bool is_roomy() { return GetParam().memory + GetParam().gpu_memory == 0; }
  [[nodiscard]] static bool is_roomy_gpu() {
    return is_roomy() && GetParam().backend == Backend::cuda;
  }

 private:
  TestFolder folder_;
  std::optional<EngineScope> scope_;
};

}  // namespace teralimb::test
