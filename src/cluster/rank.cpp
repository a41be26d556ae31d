#include "src/cluster/rank.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "src/cluster/switch_file.hpp"
#include "src/job/tuning_files.hpp"
#include "src/plan/cost.hpp"
#include "src/plan/length.hpp"
#include "storage/gpu.hpp"
#include "storage/system.hpp"

namespace teralimb::cluster {
namespace {

using plan::NetworkProfile;

Topology find_topology(Group& group, const std::filesystem::path& file) {
  const std::vector<std::string> nodes = group.gather_texts(group.node_name());
  Topology topology{number_names(nodes), std::vector<Word>(nodes.size())};
  if (group.is_first() && !file.empty())
    topology.network_switch = number_names(read_switches(file, nodes));
  group.broadcast_bytes(std::as_writable_bytes(std::span(topology.network_switch)), 0);
  return topology;
}

/// The ranks that may run on any of this one's CPUs, itself included.
unsigned cpu_sharers(Group& group, const Topology& topology) {
  std::vector<cpu_set_t> sets(group.ranks());
  cpu_set_t& own = sets[group.rank()];
  if (sched_getaffinity(0, sizeof own, &own) != 0) CPU_SET(0, &own);
  group.collective([&](MPI_Comm all) {
    group.check(MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, sets.data(), sizeof own, MPI_BYTE, all));
  });
  unsigned sharers = 0;
  for (Word rank = 0; rank < group.ranks(); ++rank) {
    cpu_set_t common;
    CPU_AND(&common, &own, &sets[rank]);
    if (topology.node[rank] == topology.node[group.rank()] && CPU_COUNT(&common) != 0) ++sharers;
  }
  return sharers;
}

/// Gives this rank its GPU, and its part of whatever it has no budget for.
Options own_options(Options options, Group& group, const Topology& topology) {
  const auto& nodes = topology.node;
  const Word node = nodes[group.rank()];
  const Word neighbours = std::count(nodes.begin(), nodes.end(), node);
  const Word place = std::count(nodes.data(), nodes.data() + group.rank(), node);

  if (options.strategy == Strategy::blocks && group.ranks() > 1) {
    throw Error(ErrorCode::invalid_argument,
                "ranks share one transform, so the strategy is auto, memory or two-pass");
  }
  if (options.memory == 0) options.memory = job::default_ram_bytes() / neighbours;
  const Word gpus = options.backend == Backend::cpu ? 0 : storage::find_gpus().gpus.size();
  if (gpus != 0 && !options.gpu) options.gpu = place % gpus;
  // A launcher may show each rank other cards under the same numbers.
  const unsigned gpu = options.gpu.value_or(0);
  const std::string uuid = gpu < gpus ? storage::find_gpus().gpus[gpu].uuid : "";
  const Word gpu_sharers = std::ranges::count(group.gather_texts(uuid), uuid);
  if (gpu < gpus && gpu_sharers > 1 && options.gpu_memory == 0) {
    try {
      options.gpu_memory =
          job::gpu_budget_bytes(options, options.memory * neighbours) / gpu_sharers;
    } catch (const Error&) {
      // The engine will find the same, and do without the GPU if it may.
    }
  }
  // This also keeps any rank from taking memory before all have seen what is free.
  const unsigned sharers = cpu_sharers(group, topology);
  if (options.threads == 0) options.threads = storage::default_threads(sharers);

  options.progress = [&group, tell = options.progress](const Progress& progress) {
    group.poll();
    if (tell) tell(progress);
  };
  return options;
}

Options common_options(Options options, Group& group) {
  options.memory = group.least(options.memory);
  options.threads = static_cast<unsigned>(group.least(options.threads));
  group.broadcast(options.strategy, 0);
  constexpr Word kUnknown = Word{1} << 62;
  const Word gpu_bytes = group.least(options.gpu_memory != 0 ? options.gpu_memory : kUnknown);
  options.gpu_memory = gpu_bytes != kUnknown ? gpu_bytes : 0;
  // Rank 0 decides whether there are checkpoints, and the others may have other folders for them.
  const std::string first = group.gather_texts(options.checkpoint).front();
  if (first.empty() || options.checkpoint.empty()) options.checkpoint = first;
  return options;
}

}  // namespace

void Rank::run(const mpi::Cluster& cluster, const std::function<void(Rank&)>& work) {
  Group group(cluster.communicator);
  // It outlives the last agreement, so no rank has to wait for another's memory to be freed.
  std::unique_ptr<Rank> self;
  group.together([&] {
    self.reset(new Rank(cluster, group));
    work(*self);
  });
  if (!self->own_folder_.empty()) rmdir(self->own_folder_.c_str());
}

Rank::Rank(const mpi::Cluster& cluster, Group& group)
    : cluster_(cluster), group_(group), exchanger_(group, find_topology(group, cluster.topology)) {}

// `Integer`s may keep the engine, whose progress would poll the group.
Rank::~Rank() {
  if (engine_) product::state_of(*engine_).options.progress = nullptr;
}

void Rank::start_engine(bool is_sharded) {
  Options options = own_options(cluster_.options, group_, exchanger_.topology());
  if (is_sharded) {
    options = common_options(std::move(options), group_);
  } else if (group_.ranks() > 1 && !options.checkpoint.empty()) {
    own_folder_ = options.checkpoint /= "rank-" + std::to_string(group_.rank());
  }
  engine_.emplace(options);
  choices_ = choose(cluster_.exchange);
}

Rank::Choices Rank::choose(Exchange wanted) {
  Choices choices{{}, plan::Machine().network_rate};
  if (group_.is_first()) {
    NetworkProfile profile{exchanger_.topology().layout()};
    profile = job::load_tuning(state().options, profile).value_or(profile);
    // A size that was not measured goes as the one below it.
    Exchange winner = Exchange::window;
    for (std::size_t size = 0; size < NetworkProfile::kSizes; ++size) {
      for (const Exchange candidate : kCandidates) {
        if (profile.winners[size] == name_of(candidate)) winner = candidate;
      }
      choices.exchanges[size] = wanted == Exchange::automatic ? winner : wanted;
      if (profile.rates[size] >= 1) choices.rate = profile.rates[size];
    }
  }
  group_.broadcast(choices, 0);
  return choices;
}

Exchange Rank::exchange_for(Word block_bytes) const {
  std::size_t size = 0;
  while (size + 1 < NetworkProfile::kSizes && block_bytes > 2 * NetworkProfile::block_bytes(size))
    ++size;
  return choices_.exchanges[size];
}

plan::Machine Rank::machine_for(const plan::Job& job) {
  product::Selector& selector = state().selector;
  const product::Reserved reserved = selector.reserved();
  const plan::Machine cpu = selector.machine(plan::Processor::cpu, reserved);
  const Word points = std::min(product_limbs(job) / group_.ranks(), Word{1} << 40);
  const double cpu_seconds = plan::transform_seconds(
      plan::resident_matrix(plan::length_for(points).value(), 64, cpu), 3, cpu, cpu.threads);
  plan::Machine machine = selector.machine(selector.processor_for(cpu_seconds), reserved);
  machine.network_rate = choices_.rate;
  return machine;
}

}  // namespace teralimb::cluster
