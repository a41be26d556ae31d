#include "storage/system.hpp"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <thread>

#include "storage/limits.hpp"
#include "storage/scratch.hpp"

namespace teralimb::storage {

namespace {

std::optional<std::uint64_t> address_space_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return limit.rlim_cur;
}

/// The address space of the threads that compute on the CPU and move its data.
std::uint64_t stacks_bytes() {
  constexpr std::uint64_t kMoverThreads = 12;
  std::size_t stack_bytes = 0;
  pthread_attr_t defaults;
  if (pthread_getattr_default_np(&defaults) != 0) return 0;
  pthread_attr_getstacksize(&defaults, &stack_bytes);
  pthread_attr_destroy(&defaults);
  return (available_threads() - 1 + kMoverThreads) * stack_bytes;
}

}  // namespace

void spare_address_space() {
#ifdef M_ARENA_MAX
  if (address_space_limit()) mallopt(M_ARENA_MAX, 1);
#endif
}

std::uint64_t available_ram_bytes() {
  std::optional<std::uint64_t> address_space_bytes = address_space_limit();
  if (address_space_bytes) *address_space_bytes -= std::min(*address_space_bytes, stacks_bytes());
  const auto pages = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES));
  return ram_headroom_bytes("/", pages * sysconf(_SC_PAGESIZE), address_space_bytes);
}

unsigned available_threads() {
  cpu_set_t allowed;
  const std::uint64_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                 ? static_cast<unsigned>(CPU_COUNT(&allowed))
                                 : std::thread::hardware_concurrency();
  return std::max<unsigned>(1, std::min(cpus, cpu_quota("/").value_or(cpus)));
}

std::filesystem::path default_scratch_folder() {
  const char* chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0' && !is_in_ram(chosen)) return chosen;
  return access("/var/tmp/.", W_OK | X_OK) == 0 ? "/var/tmp" : "/tmp";
}

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array kUnits = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1023.5; ++unit) value /= 1024;
  const long tenths = value < 10 ? std::lround(value * 10) : std::lround(value) * 10;
  std::string text = std::to_string(tenths / 10);
  if (tenths % 10 != 0) text.append(".").append(std::to_string(tenths % 10));
  return text + kUnits[unit];
}

}  // namespace teralimb::storage
