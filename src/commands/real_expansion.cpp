#include <algorithm>
#include <span>

#include "src/commands/expansion.hpp"
#include "src/expression/formula_file.hpp"
#include "src/expression/real_parser.hpp"
#include "src/job/shortage.hpp"
#include "src/real/evaluation.hpp"
#include "storage/checksums.hpp"
#include "storage/file.hpp"
#include "teralimb/digits.hpp"

namespace teralimb {
namespace commands {
namespace {

std::string read_formula(product::EngineState& state, const std::filesystem::path& path) {
  constexpr std::uint64_t kMostFormulaBytes = 1 << 20;
  const std::unique_ptr<storage::Store> file = storage::open_file(path, state.pool.traffic());
  if (file->bytes() > kMostFormulaBytes)
    throw Error(ErrorCode::format, path.string() + ": a formula file has at most 1 MiB");
  std::string text(file->bytes(), '\0');
  file->read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

std::string identity_of(const RealExpansion& expansion, std::string text) {
  if (!expansion.formula.empty())
    text = "--formula " + std::to_string(storage::checksum(std::as_bytes(std::span(text))));
  std::ranges::replace_if(
      text, [](char c) { return c < ' '; }, ' ');
  return "digits " + text + " " + std::to_string(expansion.places) +
         (expansion.radix == 16 ? " --hex" : "") + (expansion.verify ? " --verify" : "");
}

/// Writes to `file`, or else to `digits`.
ExpansionReport expand_real(const Engine& engine, const RealExpansion& expansion, Action action,
                            const NumberFile* file, std::string* digits) {
  real::Places::require_valid(expansion.places, expansion.radix);
  const bool has_formula = !expansion.formula.empty();
  if (has_formula && !expansion.expression.empty())
    real::reject("give an expression or a formula file, and not both");
  const EngineScope scope(engine);
  product::EngineState& state = product::state_of(engine);
  job::Job job(state);
  const std::string text =
      has_formula ? read_formula(state, expansion.formula) : expansion.expression;
  real::Evaluation evaluation(has_formula
                                  ? expression::parse_formula_file(text, expansion.formula.string())
                                  : expression::parse_real(text),
                              expansion.places, expansion.radix, expansion.verify, job);
  natural::Cost cost = evaluation.cost();
  cost.products += kWriteProducts;

  if (action == Action::run) job.keep_checkpoints([&] { return identity_of(expansion, text); });
  std::optional<DigitOutput> output;
  job::Schedule schedule;
  Report plan = job::plan_whole(state, [&] {
    if (file != nullptr) {
      output.emplace(state, *file, expansion.radix, expansion.places, evaluation.lead_bytes());
    } else {
      *digits =
          integer::text_with_room(expansion.places + evaluation.lead_bytes(), "`write_digits`");
    }
    natural::Estimate found =
        plan_digits(state, cost, output ? &*output : nullptr, natural::Margin::required, action);
    schedule = std::move(found.schedule);
    return found.report;
  });
  if (action == Action::plan) return {plan};
  job.follow(plan);
  job.expect(schedule);
  const natural::Context context(state, cost);
  reserve_memory(context, cost);

  const real::Places places = evaluation.run();
  job.enter("write", places.bytes());
  if (!output) {
    return write_places(job, plan, places, evaluation.checks(), nullptr,
                        [&](std::string_view piece) { *digits += piece; });
  }
  // Only now is the length of the integer part known.
  output.emplace(state, *file, expansion.radix, expansion.places, places.lead().size()).open();
  return write_places(job, plan, places, evaluation.checks(), &*output,
                      [&](std::string_view piece) { output->write(piece); });
}

}  // namespace
}  // namespace commands

ExpansionReport write_digits(Engine& engine, const NumberFile& file, const RealExpansion& expansion,
                             Action action) {
  return commands::expand_real(engine, expansion, action, &file, nullptr);
}

std::string real_digits(Engine& engine, const RealExpansion& expansion) {
  std::string digits;
  commands::expand_real(engine, expansion, Action::run, nullptr, &digits);
  return digits;
}

}  // namespace teralimb
