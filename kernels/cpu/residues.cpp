#include "kernels/cpu/residues.hpp"

#include <gmp.h>

#include <mutex>

#include "kernels/common/check_prime.hpp"
#include "kernels/cpu/threads.hpp"

namespace teralimb::kernels::cpu {
namespace {

Word residue(const Word* number, Word limbs) {
  if (limbs == 0) return 0;
  return mpn_mod_1(number, static_cast<mp_size_t>(limbs), kCheckPrime);
}

Word residue_in_parts(const Word* number, Word limbs, const Team& team) {
  std::mutex mutex;
  Word sum = 0;
  team.for_ranges(limbs, [&](unsigned, Word begin, Word end) {
    const Word part = residue(number + begin, end - begin);
    const Word weight = limb_weight(begin);
    const std::lock_guard lock(mutex);
    sum = check_multiply_add(part, weight, sum);
  });
  return sum % kCheckPrime;
}

}  // namespace

void check_residues(const Limbs& numbers, unsigned threads, Word* out) {
  const Team team(numbers.limbs * numbers.items / 4, threads);
  if (numbers.items >= team.size()) {
    team.for_each(numbers.items, [&](Word item) {
      out[item] = residue(numbers.data + item * numbers.stride, numbers.limbs);
    });
    return;
  }
  for (Word item = 0; item < numbers.items; ++item) {
    out[item] = residue_in_parts(numbers.data + item * numbers.stride, numbers.limbs, team);
  }
}

}  // namespace teralimb::kernels::cpu
