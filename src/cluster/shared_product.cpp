#include "src/cluster/shared_product.hpp"

#include <algorithm>
#include <limits>

#include "src/product/communicator.hpp"

namespace teralimb::cluster {
namespace {

/// Some MPI libraries compare unsigned words as signed ones.
constexpr Word kNever = std::numeric_limits<std::int64_t>::max();

/// A shorter exchange is not worth a thread. Nor is any within one node, which is all copying.
constexpr Word kBriefBytes = 4 << 20;

class GroupCommunicator final : public product::Communicator {
 public:
  GroupCommunicator(Rank& self, const plan::Plan& plan)
      : group_(self.group()),
        exchanger_(self.exchanger()),
        way_(self.exchange_for(block_bytes(plan))),
        is_inline_(plan.movers.is_inline && (exchanger_.topology().is_one_node() ||
                                             block_bytes(plan) * group_.ranks() < kBriefBytes)) {}

  [[nodiscard]] std::launch launch_policy() const override {
    return is_inline_ ? std::launch::deferred : group_.launch_policy();
  }

  void exchange(const std::byte* from, std::span<const Word> sent_bytes, std::byte* to,
                std::span<const Word> received_bytes) override {
    exchanger_.exchange(way_, from, sent_bytes, to, received_bytes);
  }

  void pass_on(std::span<Word> words, Word ring) override {
    const Word rank = group_.rank();
    if (rank >= ring) return group_.transfer({}, {});
    std::vector<Word> own(words.begin(), words.end());
    const Group::Message out{(rank + 1) % ring, std::as_writable_bytes(std::span(own))};
    const Group::Message in{(rank + ring - 1) % ring, std::as_writable_bytes(words)};
    group_.transfer({&out, 1}, {&in, 1});
  }

  void reduce(std::span<Word> words, Reduction reduction) override {
    group_.reduce(words, reduction);
  }

  void scan_most(std::span<Word> words) override {
    group_.collective([&](MPI_Comm all) {
      group_.check(MPI_Exscan(MPI_IN_PLACE, words.data(), static_cast<int>(words.size()),
                              MPI_UINT64_T, MPI_MAX, all));
    });
    if (group_.rank() == 0) std::fill(words.begin(), words.end(), 0);
  }

 private:
  Group& group_;
  Exchanger& exchanger_;
  Exchange way_;
  bool is_inline_;
};

/// What every rank's plan has in common.
struct Shape {
  kernels::Matrix matrix;
  Word batch_columns = 0;

  bool operator==(const Shape&) const = default;
};

std::optional<plan::Plan> own_plan(Rank& self, const plan::Job& job, const plan::Machine& machine,
                                   const Shape& shape) {
  const Group& group = self.group();
  return plan::choose_share(job, machine, self.state().options.strategy, shape.matrix,
                            {group.rank(), group.ranks()}, shape.batch_columns);
}

/// The plan that goes on from the ranks' checkpoints. A rank that has none starts its rows afresh.
std::optional<plan::Plan> resumed_plan(Rank& self, const plan::Job& job,
                                       const plan::Machine& machine) {
  Group& group = self.group();
  product::EngineState& state = self.state();
  std::optional<plan::Plan> begun = product::begun_plan(state);
  const Word first = group.least(begun ? group.rank() : kNever);
  if (first == kNever) return std::nullopt;

  const Shape own = begun ? Shape{begun->matrix, begun->two_pass.batch_columns} : Shape{};
  Shape shape = own;
  group.broadcast(shape, first);
  if (begun && shape == own) {
    begun->share = {group.rank(), group.ranks()};
    return state.selector.resume(*begun, job, state.selector.reserved());
  }
  if (begun) state.job->journal()->forget_product();
  const plan::Planner planner = [&](const plan::Machine& on) {
    return own_plan(self, job, on, shape);
  };
  if (std::optional<plan::Plan> plan = planner(machine)) return plan;
  state.selector.refuse(planner, machine, state.selector.reserved(), product::kToResume);
}

}  // namespace

std::optional<plan::Plan> agree_on_plan(Rank& self, const plan::Job& job,
                                        const plan::Machine& machine) {
  Group& group = self.group();
  std::vector<std::optional<plan::Plan>> plans;
  std::vector<Word> microseconds;
  for (const kernels::Matrix& matrix : plan::shared_matrices(job, group.ranks())) {
    const auto& plan = plans.emplace_back(own_plan(self, job, machine, {matrix}));
    microseconds.push_back(plan ? static_cast<Word>(std::min(plan->seconds * 1e6, 0x1p62))
                                : kNever);
  }
  group.reduce(microseconds, Group::Reduction::most);
  const auto best = std::min_element(microseconds.begin(), microseconds.end());
  if (best == microseconds.end() || *best == kNever) return std::nullopt;

  const plan::Plan& alone = plans[best - microseconds.begin()].value();
  const Shape shape{alone.matrix, group.least(alone.two_pass.batch_columns)};
  std::optional<plan::Plan> plan = own_plan(self, job, machine, shape);
  return group.all(plan.has_value()) ? plan : std::nullopt;
}

plan::Plan require_plan(Rank& self, const plan::Job& job) {
  product::EngineState& state = self.state();
  const plan::Machine machine = self.machine_for(job);
  std::optional<plan::Plan> plan = resumed_plan(self, job, machine);
  if (!plan) plan = agree_on_plan(self, job, machine);
  if (plan) return *plan;

  const Word ranks = self.group().ranks();
  const std::vector<kernels::Matrix> matrices = plan::shared_matrices(job, ranks);
  if (matrices.empty())
    throw Error(ErrorCode::invalid_argument, "this product is too long for one transform");
  const plan::Planner planner = [&](const plan::Machine& on) {
    return plan::choose_among_equals(job, on, state.options.strategy, ranks);
  };
  if (!planner(machine))
    state.selector.refuse(planner, machine, state.selector.reserved(), " or add ranks");
  self.group().together([] {});
  throw Error(ErrorCode::memory, "no one plan fits every rank's budgets; raise the smallest");
}

void multiply_share(Rank& self, const plan::Plan& plan, const product::Numbers& numbers,
                    bool is_kept) {
  GroupCommunicator communicator(self, plan);
  product::multiply_share(self.state(), plan, numbers, communicator, is_kept);
}

}  // namespace teralimb::cluster
