#include "src/cluster/shared_product.hpp"

#include <algorithm>
#include <limits>

#include "src/engine/repeated_fault.hpp"
#include "src/journal/kept_product.hpp"
#include "src/product/partners.hpp"

namespace teralimb::cluster {
namespace {

/// Some MPI libraries compare unsigned words as signed ones.
constexpr Word kNever = std::numeric_limits<std::int64_t>::max();

class GroupPartners final : public product::Partners {
 public:
  GroupPartners(Member& member, Exchange way)
      : group_(member.group()), exchanger_(member.exchanger()), way_(way) {}

  [[nodiscard]] std::launch launch_policy() const override { return group_.launch_policy(); }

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
    group_.reduce(words, reduction == Reduction::least  ? MPI_MIN
                         : reduction == Reduction::most ? MPI_MAX
                                                        : MPI_SUM);
  }

  void scan_most(std::span<Word> words) override {
    group_.talk([&](MPI_Comm all) {
      group_.check(MPI_Exscan(MPI_IN_PLACE, words.data(), static_cast<int>(words.size()),
                              MPI_UINT64_T, MPI_MAX, all));
    });
    if (group_.rank() == 0) std::fill(words.begin(), words.end(), 0);
  }

 private:
  Group& group_;
  Exchanger& exchanger_;
  Exchange way_;
};

/// What every rank's plan has in common.
struct Shape {
  kernels::Matrix matrix;
  Word batch_columns = 0;

  bool operator==(const Shape&) const = default;
};

std::optional<plan::Plan> own_plan(Member& member, const plan::Job& job,
                                   const plan::Machine& machine, const Shape& shape) {
  const Group& group = member.group();
  return plan::choose_share(job, machine, member.runtime().options().strategy, shape.matrix,
                            {group.rank(), group.ranks()}, shape.batch_columns);
}

/// The plan that goes on from the ranks' checkpoints. A rank that has none starts its rows afresh.
std::optional<plan::Plan> resumed_plan(Member& member, const plan::Job& job,
                                       const plan::Machine& machine) {
  Group& group = member.group();
  engine::Runtime& runtime = member.runtime();
  journal::Journal* const journal = runtime.journal();
  std::optional<plan::Plan> begun;
  if (journal != nullptr && !journal->newest().product.empty())
    begun = journal::plan_in(journal->newest().product);
  const Word first = group.reduced(begun ? group.rank() : kNever, MPI_MIN);
  if (first == kNever) return std::nullopt;

  const Shape own = begun ? Shape{begun->matrix, begun->two_pass.batch_columns} : Shape{};
  Shape shape = own;
  group.broadcast(std::as_writable_bytes(std::span(&shape, 1)), first);
  if (begun && shape == own) {
    begun->share = {group.rank(), group.ranks()};
    return runtime.selector().resume(*begun, job, runtime.reserved());
  }
  if (begun) journal->forget_product();
  const plan::Planner planner = [&](const plan::Machine& on) {
    return own_plan(member, job, on, shape);
  };
  if (std::optional<plan::Plan> plan = planner(machine)) return plan;
  runtime.selector().refuse(planner, machine, runtime.reserved(),
                            " to go on from the checkpoint, or empty its folder");
}

}  // namespace

std::optional<plan::Plan> agree_on_plan(Member& member, const plan::Job& job,
                                        const plan::Machine& machine) {
  Group& group = member.group();
  std::vector<std::optional<plan::Plan>> plans;
  std::vector<Word> microseconds;
  for (const kernels::Matrix& matrix : plan::shared_matrices(job, group.ranks())) {
    const auto& plan = plans.emplace_back(own_plan(member, job, machine, {matrix}));
    microseconds.push_back(plan ? static_cast<Word>(std::min(plan->seconds * 1e6, 0x1p62))
                                : kNever);
  }
  group.reduce(microseconds, MPI_MAX);
  const auto best = std::min_element(microseconds.begin(), microseconds.end());
  if (best == microseconds.end() || *best == kNever) return std::nullopt;

  const plan::Plan& alone = plans[best - microseconds.begin()].value();
  const Shape shape{alone.matrix, group.reduced(alone.two_pass.batch_columns, MPI_MIN)};
  std::optional<plan::Plan> plan = own_plan(member, job, machine, shape);
  return group.reduced(plan ? 1 : 0, MPI_MIN) == 1 ? plan : std::nullopt;
}

plan::Plan require_plan(Member& member, const plan::Job& job) {
  engine::Runtime& runtime = member.runtime();
  const plan::Machine machine = member.machine_for(job);
  std::optional<plan::Plan> plan = resumed_plan(member, job, machine);
  if (!plan) plan = agree_on_plan(member, job, machine);
  if (plan) return *plan;

  const Word ranks = member.group().ranks();
  const std::vector<kernels::Matrix> matrices = plan::shared_matrices(job, ranks);
  if (matrices.empty())
    throw Error(ErrorCode::invalid_argument, "this product is too long for one transform");
  const plan::Planner planner = [&](const plan::Machine& on) {
    return plan::choose_among_equals(job, on, runtime.options().strategy, ranks);
  };
  if (!planner(machine))
    runtime.selector().refuse(planner, machine, runtime.reserved(), " or add ranks");
  member.group().together([] {});
  throw Error(ErrorCode::memory, "no one plan fits every rank's budgets; raise the smallest");
}

void multiply_share(Member& member, const plan::Plan& plan, const product::Numbers& numbers,
                    bool is_kept, const engine::Runtime::OnProgress& progress) {
  Group& group = member.group();
  engine::Runtime& runtime = member.runtime();
  GroupPartners partners(member, member.exchange_for(block_bytes(plan)));
  if (is_kept) runtime.journal()->begin_product();
  for (bool is_first = true;; is_first = false) {
    try {
      return group.together(
          [&] { runtime.compute_share(plan, numbers, partners, is_kept, progress); });
    } catch (const Error& error) {
      if (!engine::is_fault(error)) throw;
      group.forgive();
      group.together([&] {
        if (is_kept) runtime.journal()->forget_product();
      });
      if (!is_first) throw engine::RepeatedFault(error);
      if (member.is_first()) runtime.warn(engine::retry_warning(error));
    }
  }
}

}  // namespace teralimb::cluster
