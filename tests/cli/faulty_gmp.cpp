// Preloaded, it spoils what the CPU's residue kernel gets from GMP, in the first `FAULTS` calls.

#include <dlfcn.h>
#include <gmp.h>

#include <atomic>
#include <cstdlib>

extern "C" [[gnu::visibility("default")]] mp_limb_t mpn_mod_1(mp_srcptr limbs, mp_size_t count,
                                                              mp_limb_t modulus) {
  static const auto real = reinterpret_cast<decltype(&mpn_mod_1)>(dlsym(RTLD_NEXT, "__gmpn_mod_1"));
  static const char* const wanted = std::getenv("FAULTS");
  static std::atomic<long> faults = wanted == nullptr ? 0 : std::strtol(wanted, nullptr, 10);
  const mp_limb_t residue = real(limbs, count, modulus);
  return faults-- > 0 ? (residue + 1) % modulus : residue;
}
