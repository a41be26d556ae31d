#include <algorithm>

#include "src/cluster/engine.hpp"
#include "src/cluster/shared_product.hpp"
#include "src/commands/output.hpp"
#include "src/commands/shared_files.hpp"
#include "src/product/stored_matrix.hpp"
#include "storage/file.hpp"

namespace teralimb::mpi {
namespace {

using cluster::Rank;
using cluster::Word;
using formats::Role;
using storage::Tier;

bool is_shareable(const NumberFile& file, Role role) {
  return commands::has_limbs_in_place(formats::encoding_of(file, role), file.path);
}

/// Every rank reads its columns of the operands' files and writes them in the product's. Rank 0
/// makes that file, and finishes it.
class SharedFiles {
 public:
  SharedFiles(Rank& self, const NumberFile& product, const NumberFile& a, const NumberFile& b)
      : self_(self),
        group_(self.group()),
        state_(self.state()),
        path_(product.path),
        operation_(self.engine()),
        output_(state_, product),
        factors_(commands::open_inputs(operation_, {a, b})) {
    commands::measure_inputs(operation_, factors_);
    bound_ = commands::product_bound(factors_);
    identity_ = commands::product_identity(factors_);
    require_same_on_all_ranks(identity_.line() + " to " + std::string(output_.encoding().name));
    if (factors_[0]->extent().limbs() < factors_[1]->extent().limbs())
      std::swap(factors_[0], factors_[1]);
    job_ = {factors_[0]->extent().limbs(),
            factors_[1]->extent().limbs(),
            factors_[0] == factors_[1],
            Tier::file,
            Tier::file,
            Tier::file};
  }

  [[nodiscard]] bool is_zero() const { return bound_.bits == 0; }

  Report plan() {
    output_.require(bound_, product_limbs(job_));
    workspace_bytes_ = operation_.workspace_bytes(output_.bytes());
    plan_ = cluster::require_plan(self_, job_);
    if (plan_.usage.scratch != 0)
      product::require_scratch(state_, plan_.usage.scratch, output_.scratch_disk_bytes());

    Report report = product::report_of(state_, plan_);
    report.description += std::string("the exchange is ") +
                          cluster::name_of(self_.exchange_for(block_bytes(plan_))) + '\n';
    report.planned = group_.of_all(own_planned_usage());
    return report;
  }

  Report run() {
    operation_.keep_checkpoints([&] {
      return identity_ << ", rank " << std::to_string(group_.rank()) << " of "
                       << std::to_string(group_.ranks());
    });
    const bool is_kept = operation_.journal() != nullptr;
    const bool has_resumed = is_kept && operation_.journal()->resumed();
    const bool any_resumed = group_.any(has_resumed);
    if (any_resumed && !has_resumed) state_.options.progress({"resumed", 0});

    Report report = plan();
    operation_.expect(report.predicted_seconds);
    operation_.begin("create", 0);
    // No rank may write over the draft's mark before all have read it.
    std::shared_ptr<storage::OutputFile> file;
    group_.together([&] { file = share_draft(); });
    state_.options.progress({"drafted", 0});
    storage::Store& limbs = output_.open_draft(file);
    operation_.delegate(report.predicted_seconds);
    multiply(limbs, is_kept);

    operation_.begin_last("save");
    group_.together([&] {
      file->sync();
      for (const auto& factor : factors_) factor->require_unchanged();
    });
    group_.together([&] {
      if (self_.group().is_first()) finish(limbs);
    });
    report = operation_.finish(std::move(report));
    report.resumed = any_resumed;
    report.measured.bytes_sent = group_.bytes_sent();
    report.measured = group_.of_all(report.measured);
    return report;
  }

 private:
  void require_same_on_all_ranks(const std::string& job) {
    if (group_.gather_texts(job).front() == job) return;
    throw Error(ErrorCode::io,
                "the operands here are not those of rank 0; give every rank the same files, on a "
                "shared file system");
  }

  [[nodiscard]] Usage own_planned_usage() const {
    const Usage scan = operation_.usage();
    Usage usage = plan_.usage;
    usage.memory = std::max(
        scan.memory, state_.pool.ram().used_bytes() + std::max(usage.memory, workspace_bytes_));
    // The mark in the draft is written once and read by all.
    usage.bytes_read += scan.bytes_read + sizeof(Word);
    const Word run_columns = plan_.two_pass.batch_columns;
    for (const auto& factor : distinct(factors_)) {
      const product::LimbBatch own(factor->extent().limbs(), plan_.matrix, owned_columns(plan_));
      usage.bytes_read += (own.whole_runs + 1) *
                          kernels::ceil_div(owned_columns(plan_).count, run_columns) *
                          factor->checking_bytes(run_columns / 8 * plan_.matrix.bits);
    }
    if (plan_.two_pass.restartable) usage.checkpoint = job::planned_bytes(output_.bytes());
    if (self_.group().is_first()) {
      usage.bytes_read +=
          commands::kTrimBytes + output_.encoding().in_place()->sealing_bytes_read(bound_);
      usage.bytes_written += sizeof(Word) + output_.bytes() - sizeof(Word) * product_limbs(job_);
      usage.bytes_sent = sent_bytes(plan_);
    }
    return usage;
  }

  /// A product that fails its check, or finds its scratch damaged, is computed once more.
  void multiply(storage::Store& limbs, bool is_kept) {
    const job::WithRanks together(state_, &group_);
    job::Job job(state_);
    job.expect(1);
    job.delegate(1);
    const product::Numbers numbers{factors_[0]->limbs().get(), factors_[1]->limbs().get(), &limbs};
    job.retry(
        "the product", [&] { cluster::multiply_share(self_, plan_, numbers, is_kept); },
        [&] {
          if (is_kept) job.journal()->forget_product();
        });
  }

  std::shared_ptr<storage::OutputFile> share_draft() {
    std::shared_ptr<storage::OutputFile> file =
        commands::share_draft(state_, group_, path_, output_.bytes());
    if (file) return file;
    throw Error(ErrorCode::io, "the draft of " + path_.string() +
                                   " that rank 0 made is not to be seen here; put the product on "
                                   "a file system that the ranks share");
  }

  void finish(const storage::Store& limbs) {
    if (state_.pool.ram().used_bytes() + workspace_bytes_ > plan_.usage.memory)
      state_.pool.release_memory();
    output_.finish_product(limbs, bound_, operation_.make_workspace(workspace_bytes_), factors_);
  }

  Rank& self_;
  cluster::Group& group_;
  product::EngineState& state_;
  std::filesystem::path path_;
  commands::Operation operation_;
  commands::Output output_;
  /// The longer first.
  commands::Inputs factors_;
  formats::Extent bound_;
  job::Identity identity_;
  plan::Job job_;
  plan::Plan plan_;
  Word workspace_bytes_ = 0;
};

}  // namespace

Report multiply_files(const Cluster& cluster, const NumberFile& product, const NumberFile& a,
                      const NumberFile& b, Action action) {
  Report report;
  Rank::run(cluster, [&](Rank& self) {
    const auto on = [&](Engine& engine) {
      report = teralimb::multiply_files(engine, product, a, b, action);
    };
    cluster::Group& group = self.group();
    if (!group.agree_on(action == Action::plan ? "plan" : "run")) {
      throw Error(ErrorCode::invalid_argument,
                  "only some ranks were asked for a plan; give --dry-run to all or to none");
    }
    const bool are_shareable = group.ranks() > 1 && is_shareable(a, Role::input) &&
                               is_shareable(b, Role::input) && is_shareable(product, Role::output);
    if (!group.all(are_shareable)) return with_sharded_engine(self, on);
    self.start_engine();
    SharedFiles job(self, product, a, b);
    if (!job.is_zero()) {
      report = action == Action::plan ? job.plan() : job.run();
    } else if (self.group().is_first()) {
      on(self.engine());
    }
  });
  return report;
}

std::filesystem::path draft_path(const std::filesystem::path& product) {
  return storage::draft_path(product);
}

}  // namespace teralimb::mpi
