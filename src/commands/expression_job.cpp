#include "src/commands/expression_job.hpp"

#include <algorithm>
#include <utility>

#include "kernels/common/check_prime.hpp"
#include "src/commands/integer_files.hpp"
#include "src/commands/residues.hpp"
#include "src/compat/version1.hpp"
#include "src/expression/cost.hpp"
#include "src/expression/run.hpp"
#include "src/expression/simulate.hpp"
#include "src/integer/memo.hpp"
#include "src/job/shortage.hpp"
#include "src/natural/estimate.hpp"
#include "src/natural/radix.hpp"

namespace teralimb::commands {
namespace {

using expression::Bounds;
using natural::Cost;

/// Of a number that goes between a file and the pool as it is.
Cost copy_cost(std::uint64_t limbs) { return {limbs, 0.1, 1}; }

Cost load_cost(const Input& input) {
  const std::uint64_t limbs = input.extent().limbs();
  return input.is_decimal() ? natural::from_words_cost(limbs) : copy_cost(limbs);
}

class ExpressionJob {
 public:
  ExpressionJob(Operation& operation, const expression::Program& program, const NamedInputs& named,
                Output& output, std::string_view phase)
      : operation_(operation), program_(program), named_(named), output_(output), phase_(phase) {
    for (const auto& entry : named) inputs_.push_back(entry.second);
    inputs_ = distinct(inputs_);
  }

  /// Plans for the largest values that the bounds allow. If those would not fit, the true ones
  /// still may, so a run goes ahead unless the smallest would not either.
  Report plan(Action action) {
    for (const auto& [name, input] : named_) files_[name] = bounds_of_input(operation_, *input);
    const expression::Estimate found =
        expression::estimate(program_, files_, plannable_bits(operation_.state().options, action));
    result_ = found.result;
    const auto plan_whole = [&](const expression::Tally& tally, expression::BitsOf bits) {
      if (action == Action::run) return plan_for(tally, bits, action);
      return job::plan_whole(operation_.state(), [&] { return plan_for(tally, bits, action); });
    };
    try {
      return plan_whole(found.most, &Bounds::most_bits);
    } catch (const Error& error) {
      if (has_known_size()) throw;
      const Error at_largest(
          error.code(),
          std::string("sizes here depend on values, and at their largest ") + error.what());
      const auto* const shortage = dynamic_cast<const Shortage*>(&error);
      if (action == Action::plan && shortage != nullptr)
        throw Shortage(at_largest, shortage->plan());
      Report report = plan_whole(found.least, &Bounds::least_bits);
      if (action == Action::plan) throw Error(at_largest);
      return with_all_there_is(std::move(report));
    }
  }

  Report run() {
    Report report = plan(Action::run);
    operation_.follow(report);
    operation_.expect(schedule_);
    if (has_known_size()) output_.open();
    operation_.migrate([&] { migrate(); });

    std::map<std::string, Integer> values = load();
    if (program_.size() > 1) operation_.enter(phase_);
    const Integer result = expression::run(program_, std::move(values), &operation_);
    if (!has_known_size()) {
      output_.require(extent_for(static_cast<double>(result.bits()), result.sign() < 0));
      output_.open();
    }
    operation_.enter("save");
    write_integer(operation_, result, output_);
    operation_.reach(1);
    output_.commit(inputs_);
    return operation_.finish(std::move(report));
  }

 private:
  /// Whether the output can have its space before the work starts.
  [[nodiscard]] bool has_known_size() const {
    constexpr double kSlackBits = 128;
    return result_.most_bits() - result_.least_bits() <= kSlackBits &&
           (result_.is_negative() || !result_.may_be_negative);
  }

  Report plan_for(const expression::Tally& steps, expression::BitsOf bits, Action action) {
    const double result_bits = (result_.*bits)();
    output_.require(extent_for(result_bits, result_.is_negative()));
    expression::Tally all = steps;
    double held_limbs = 0;
    Usage files{.memory = output_.ram_bytes() + operation_.side_workspace_bytes(std::max(
                                                    largest_bytes(inputs_), output_.bytes())),
                .bytes_written = output_.bytes()};
    for (const auto& input : inputs_) {
      all.add(load_cost(*input), held_limbs);
      held_limbs += static_cast<double>(input->extent().limbs());
      // The simulation counts the reads of a file that is used in place.
      files.bytes_read +=
          (is_adopted(*input) ? 0 : input->bytes()) + input->checking_bytes(input->bytes());
    }
    const std::uint64_t limbs = expression::limbs_of(result_bits + 1);
    all.add(output_.is_decimal() ? natural::to_words_cost(limbs) : copy_cost(limbs), 0);
    Cost cost = all.cost();
    cost.steps = [&](natural::Context& context) { simulate(context, bits); };

    product::EngineState& state = operation_.state();
    const auto margin =
        action == Action::run ? natural::Margin::advised : natural::Margin::required;
    auto [report, schedule] = natural::estimate(
        state, cost, {output_.scratch_disk_bytes(), output_.ram_bytes(), margin, action});
    schedule_ = std::move(schedule);
    const Report streaming = operation_.plan_streaming("", files);
    Usage& planned = report.planned;
    planned.memory = std::max(
        planned.memory, std::min(state.options.memory, planned.memory + streaming.planned.memory));
    planned.scratch += streaming.planned.scratch;
    planned.bytes_read += streaming.planned.bytes_read;
    planned.bytes_written += streaming.planned.bytes_written;
    return report;
  }

  /// As `run`.
  void simulate(natural::Context& context, expression::BitsOf bits) const {
    product::Simulation& simulation = *context.simulation();
    const EngineScope scope(simulation.engine());
    context.job().enter("load");
    std::map<std::string, Integer> values;
    {
      std::map<const Input*, Integer> loaded;
      for (const auto& [name, input] : named_) {
        if (!loaded.contains(input.get())) {
          loaded[input.get()] = simulate_reading(*input);
          if (!is_adopted(*input)) simulation.wait(streaming_seconds(input->bytes()));
        }
        values[name] = loaded[input.get()];
      }
    }
    context.job().enter(phase_);
    const Integer result = expression::simulate(context, program_, files_, std::move(values), bits);
    context.job().enter("save");
    simulate_writing(result, output_);
    simulation.wait(streaming_seconds(output_.bytes()));
  }

  [[nodiscard]] Report with_all_there_is(Report report) const {
    product::EngineState& state = operation_.state();
    const bool may_use_gpu = state.selector.processor_for(HUGE_VAL) == plan::Processor::gpu;
    if (may_use_gpu) report.backend = "cuda";
    Usage& planned = report.planned;
    planned.memory = state.options.memory;
    planned.gpu_memory = may_use_gpu ? state.pool.gpu()->limit_bytes() : 0;
    planned.scratch = state.pool.scratch().free_bytes();
    report.scratch_margin = 0;
    if (planned.checkpoint != 0) {
      std::error_code unknown;
      planned.checkpoint = std::max<std::uint64_t>(
          planned.checkpoint, std::filesystem::space(state.options.checkpoint, unknown).capacity);
    }
    report.description += "Sizes depend on values, so the planned peaks are all that there is.";
    return report;
  }

  /// The inputs that are still needed. Those that take a change of radix are kept.
  std::map<std::string, Integer> load() {
    std::map<std::string, Integer> values;
    std::map<const Input*, Integer> loaded;
    if (!inputs_.empty()) operation_.enter("load");
    for (const auto& use : expression::uses_left(program_, &operation_)) {
      Input& input = *named_.at(use.first);
      const auto read = [&] {
        if (!loaded.contains(&input)) loaded[&input] = read_integer(operation_, input);
        return integer::Integers{loaded[&input]};
      };
      values[use.first] = loaded[&input] =
          (input.is_decimal() ? integer::memo(expression::input_name(use.first), read) : read())[0];
      input.drop_spool();
    }
    return values;
  }

  void migrate() {
    compat::migrate_expression(operation_, program_, [&](const std::string& name) -> compat::Input {
      const Input& input = *named_.at(name);
      if (!input.is_decimal() || input.extent().limbs() <= compat::kCheapLimbs)
        return read_integer(operation_, input);
      const Workspace workspace = operation_.make_side_workspace(input.bytes());
      return residues_of(input, {kernels::kCheckPrime, kernels::kCheckPrime}, workspace, 1)[0];
    });
  }

  Operation& operation_;
  const expression::Program& program_;
  const NamedInputs& named_;
  Output& output_;
  std::string_view phase_;
  Inputs inputs_;

  std::map<std::string, Bounds> files_;
  Bounds result_;
  job::Schedule schedule_;
};

}  // namespace

Bounds bounds_of_input(Operation& operation, const Input& input) {
  const Extent& extent = input.extent();
  const auto bits = static_cast<double>(extent.bits);
  if (bits <= expression::kMaxShortBits)
    return expression::bounds_of(read_integer(operation, input));
  if (!input.is_decimal()) return {extent.negative, false, !extent.negative, bits - 8, bits};
  const auto digits = static_cast<double>(input.decimal_digits());
  return {extent.negative, false, !extent.negative, (digits - 1) * std::log2(10.0),
          digits * std::log2(10.0)};
}

double plannable_bits(const Options& options, Action action) {
  return action == Action::plan || !options.allow_scratch ? 0x1p55 : 0;
}

Extent extent_for(double bits, bool negative) {
  return {8 * static_cast<std::uint64_t>(std::ceil(std::min(bits, 0x1p56) / 8)), negative};
}

Report run_expression(Operation& operation, const expression::Program& program,
                      const NamedInputs& inputs, Output& output, Action action,
                      std::string_view phase) {
  ExpressionJob job(operation, program, inputs, output, phase);
  return action == Action::plan ? job.plan(action) : job.run();
}

Report change_radix(Operation& operation, const Inputs& factors, Output& output, Action action) {
  using expression::Op;
  expression::Program program = {{Op::name, 0, "a"}};
  NamedInputs inputs = {{"a", factors.front()}};
  if (factors.size() == 2) {
    program.insert(program.end(), {{Op::name, 0, "b"}, {Op::multiply}});
    inputs["b"] = factors.back();
    // Beside a zero, the other operand's value no longer matters.
    if (product_bound(factors).bits == 0) program = {{Op::decimal, 0, "0"}};
  }
  Report report = run_expression(operation, program, inputs, output, action, "multiply");
  if (output.is_decimal() || std::ranges::any_of(factors, &Input::is_decimal))
    report.description += "Decimal text goes through a change of radix.";
  return report;
}

}  // namespace teralimb::commands
