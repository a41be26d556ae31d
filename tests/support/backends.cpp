#include "tests/support/backends.hpp"

#include <new>

#include "kernels/cpu/cpu_kernels.hpp"

namespace teralimb::test {
namespace {

using kernels::Word;

std::shared_ptr<Word> allocate_on_host(Word words) {
  static constexpr std::align_val_t kAlignment{256};
  return {static_cast<Word*>(::operator new(words * sizeof(Word), kAlignment)),
          [](Word* memory) { ::operator delete(memory, kAlignment); }};
}

}  // namespace

std::vector<Backend> host_backends() {
  std::vector<Backend> backends;
  for (const std::string& name : kernels::cpu::instruction_sets()) {
    backends.push_back({name, [name] { return kernels::cpu::make_kernels(name); },
                        [](const kernels::Matrix& matrix, unsigned threads) {
                          return kernels::cpu::workspace_bytes(matrix.rows, threads);
                        },
                        allocate_on_host, true});
  }
  return backends;
}

}  // namespace teralimb::test
