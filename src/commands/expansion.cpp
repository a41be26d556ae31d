#include "src/commands/expansion.hpp"

#include <algorithm>
#include <array>

#include "src/commands/digit_output.hpp"
#include "src/compat/version1.hpp"
#include "src/integer/memo.hpp"
#include "src/job/shortage.hpp"
#include "src/real/bellard.hpp"
#include "src/real/formulas.hpp"
#include "src/real/places.hpp"
#include "storage/system.hpp"

namespace teralimb {
namespace commands {
namespace {

using kernels::Word;

constexpr Word kLastDigits = 50;
/// The most numbers of the result's size that are alive at once.
constexpr double kNumbers = 6.5;
/// The scratch that it holds itself to, in such numbers: 4.5 bytes for a decimal place.
constexpr double kScratchNumbers = 10.7;
constexpr double kDecimalProducts = 6;

std::vector<std::string> checks_of(const Expansion& expansion) {
  std::vector<std::string> checks = real::checked_parts(expansion.constant);
  if (expansion.radix == 10) checks.emplace_back("the conversion");
  for (std::string& check : checks) check.insert(0, "residues of ");
  if (expansion.verify) checks.emplace_back("the last hexadecimal digits by a BBP formula");
  return checks;
}

std::string identity_of(const Expansion& expansion) {
  constexpr std::array kNames = {"pi ", "e ", "sqrt2 "};
  return kNames.at(static_cast<std::size_t>(expansion.constant)) +
         std::to_string(expansion.places) + (expansion.radix == 16 ? " --hex" : "") +
         (expansion.verify ? " --verify" : "");
}

/// `verify` takes the arguments of `verify_pi`.
real::Places compute_places(job::Job& job, const Expansion& expansion,
                            const std::function<void(const Integer&, Word, Word)>& verify) {
  return {expansion.constant, expansion.places, expansion.radix, [&](Word bits) {
            Integer value = real::compute(expansion.constant, bits, &job);
            if (expansion.verify) {
              job.enter("verify", 1);
              integer::memo(real::verified_name(bits, integer::residue_of(value)), [&] {
                verify(value, bits, real::Places::bits_for(expansion.places, expansion.radix));
                return integer::Integers{};
              });
            }
            job.enter("conversion");
            return value;
          }};
}

void simulate(natural::Context& context, const Expansion& expansion) {
  product::Simulation& simulation = *context.simulation();
  const real::Places places =
      compute_places(context.job(), expansion, [&](const Integer&, Word bits, Word) {
        simulation.compute(real::kVerifyProducts *
                           natural::product_seconds(context.machine(), bits / 64));
      });
  context.job().enter("write");
  places.write([](std::string_view) {});
}

/// Gives the text to `sink`. Any `output` is opened once the checkpoint is known to be this job's.
ExpansionReport expand(const Engine& engine, const Expansion& expansion, DigitOutput* output,
                       const integer::TextSink& sink) {
  const natural::Cost cost = cost_of(expansion);
  const EngineScope scope(engine);
  product::EngineState& state = product::state_of(engine);
  job::Job job(state);
  job.keep_checkpoints([&] { return identity_of(expansion); });
  const auto [plan, schedule] =
      plan_digits(state, cost, output, natural::Margin::advised, Action::run);
  if (output != nullptr) output->open();
  job.follow(plan);
  job.expect(schedule);

  const natural::Context context(state, cost);
  reserve_memory(context, cost);
  job.migrate([&] { compat::migrate_constant(job, expansion); });

  const real::Places places = compute_places(job, expansion, real::verify_pi);
  job.enter("write", places.bytes());
  return write_places(job, plan, places, checks_of(expansion), output, sink);
}

}  // namespace

natural::Estimate plan_digits(product::EngineState& state, natural::Cost cost,
                              const DigitOutput* output, natural::Margin margin, Action action) {
  const Word bytes = output != nullptr ? output->bytes() : 0;
  cost.steps = [bytes, before = cost](natural::Context& context) {
    product::Simulation& simulation = *context.simulation();
    const EngineScope scope(simulation.engine());
    simulation.without_cost([&] { reserve_memory(context, before); });
    before.simulate(context);
    simulation.wait(static_cast<double>(bytes) / context.machine().disk.write_rate);
  };
  natural::Estimate estimate = natural::estimate(
      state, cost, {0, output != nullptr ? output->fixed_ram_bytes() : 0, margin, action});
  estimate.report.planned.bytes_written += bytes;
  if (state.options.assume && bytes != 0)
    estimate.report.description +=
        "the output takes " + storage::format_bytes(bytes) + " beside the scratch\n";
  return estimate;
}

void reserve_memory(const natural::Context& context, const natural::Cost& cost) {
  product::EngineState& state = context.state();
  state.pool.workspace().release();
  const std::uint64_t limit_bytes = state.pool.limit_bytes(context.tier());
  // With room for so many operands, no product goes to the planner, which could not use the slab.
  constexpr std::uint64_t kResidentOperands = 11;
  const bool stays = context.on_gpu() && kResidentOperands * cost.limbs <= context.room_limbs();
  if (context.machine().ranks == 1 && !context.has_ranks() &&
      !natural::is_forced(state.options.strategy, cost.limbs) &&
      (stays || resident_bytes(cost) <= limit_bytes))
    state.pool.reserve(context.tier(), resident_bytes(cost));
  context.job().reset_peaks();
  context.job().advance();
}

ExpansionReport write_places(job::Job& job, const Report& plan, const real::Places& places,
                             std::vector<std::string> checks, DigitOutput* output,
                             const integer::TextSink& sink) {
  ExpansionReport result{plan, "", places.hash(), std::move(checks)};
  places.write(
      [&](std::string_view text) {
        sink(text);
        job.advance(static_cast<double>(text.size()));
        std::string& last = result.last_digits;
        last += text.substr(text.size() - std::min(text.size(), kLastDigits));
        last.erase(0, last.size() - std::min({last.size(), kLastDigits, places.count()}));
      },
      [&](Word count) {
        const storage::View skipped = output != nullptr ? output->skip(count) : storage::View{};
        job.advance(static_cast<double>(skipped.run_bytes));
        return skipped;
      });
  if (output != nullptr) output->commit();
  result.report = job.finish(plan);
  job.tell("done", 1);
  return result;
}

natural::Cost cost_of(const Expansion& expansion) {
  real::Places::require_valid(expansion.places, expansion.radix);
  if (expansion.verify && expansion.constant != Constant::pi) {
    throw Error(ErrorCode::invalid_argument, "only pi can be verified by a second formula");
  }
  const Word bits = real::Places::bits_for(expansion.places, expansion.radix);
  return {bits / 64,
          real::products_for(expansion.constant, bits) +
              (expansion.radix == 10 ? kDecimalProducts : 0) +
              (expansion.verify ? real::kVerifyProducts : 0) + kWriteProducts,
          kNumbers, [expansion](natural::Context& context) { simulate(context, expansion); },
          kScratchNumbers};
}

}  // namespace commands

ExpansionReport write_constant(Engine& engine, const NumberFile& file, const Expansion& expansion,
                               Action action) {
  product::EngineState& state = product::state_of(engine);
  const natural::Cost cost = commands::cost_of(expansion);
  const auto make_output = [&] {
    return commands::DigitOutput(state, file, expansion.radix, expansion.places);
  };
  if (action == Action::plan) {
    return {job::plan_whole(state, [&] {
      const commands::DigitOutput output = make_output();
      return commands::plan_digits(state, cost, &output, natural::Margin::required, action).report;
    })};
  }
  commands::DigitOutput output = make_output();
  return commands::expand(engine, expansion, &output, [&](auto text) { output.write(text); });
}

std::string constant_digits(Engine& engine, const Expansion& expansion) {
  commands::cost_of(expansion);
  std::string digits = integer::text_with_room(expansion.places + 2, "`write_constant`");
  commands::expand(engine, expansion, nullptr, [&](auto text) { digits += text; });
  return digits;
}

}  // namespace teralimb
