#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "src/commands/list_file.hpp"
#include "src/integer/trees.hpp"
#include "src/job/shortage.hpp"
#include "src/natural/estimate.hpp"
#include "teralimb/trees.hpp"

namespace teralimb {
namespace commands {
namespace {

using kernels::Word;

/// The most that the output has, where every number is a duplicate.
Word findings_bytes(const ListFile& list) {
  constexpr Word kLineBytes = 22;
  constexpr Word kDigitsOfLimb = 20;
  return list.census().limbs() * kDigitsOfLimb + list.census().count() * kLineBytes;
}

Report plan_batch_gcd(Operation& operation, const ListFile& list, Compression compression,
                      Action action) {
  // For the entries and the residues on the host, which are at most so much or a run's worth.
  constexpr Word kEntriesBytes = 64 << 20;
  constexpr Word kHostBytesEach = 64;
  product::EngineState& state = operation.state();
  const natural::Census& census = list.census();
  const Word input_bytes = list.input().bytes();
  const Report files = operation.plan_streaming(
      "", {.memory = operation.side_workspace_bytes(input_bytes) + compressor_bytes(compression) +
                     list.ram_bytes() + kEntriesBytes + kHostBytesEach * census.count(),
           .bytes_read = input_bytes});
  const auto cost_with = [&](const Options& options) { return tree_cost(options, census, true); };
  Report report = natural::estimate(state, cost_with,
                                    {.ram_bytes = compressor_bytes(compression) + list.ram_bytes(),
                                     .action = action})
                      .report;
  report.predicted_seconds +=
      files.predicted_seconds + integer::gcds_seconds(census, state.options.threads);
  Usage& planned = report.planned;
  planned.memory = std::max(planned.memory,
                            std::min(state.options.memory, planned.memory + files.planned.memory));
  planned.scratch += files.planned.scratch;
  planned.bytes_read += files.planned.bytes_read;
  planned.bytes_written +=
      files.planned.bytes_written + compressed_bound_bytes(compression, findings_bytes(list));
  return report;
}

/// They have all passed their check, and `count` says how many there are.
std::vector<natural::List> find_shared_factors(natural::Context& context, const ListFile& list,
                                               std::uint64_t& count) {
  const natural::Census& census = list.census();
  if (census.count() == 0) return {};
  job::Job& job = context.job();
  const double load_work = 4 * static_cast<double>(census.limbs());
  const double ascent_work = natural::ascent_work(census, true);
  const double descent_work = natural::descent_work(census);
  job.expect(load_work + ascent_work + descent_work);
  std::vector<natural::List> shared;
  job.retry("it", [&] {
    shared.clear();
    job.begin("load", load_work, HUGE_VAL);
    natural::ProductTree tree(context, list.load(context));
    job.begin("products", ascent_work, ascent_work);
    const natural::Magnitude cofactors = tree.sum_of_cofactors();
    job.begin("remainders", descent_work, descent_work);
    shared = integer::shared_factors(context, tree, cofactors);
    count = 0;
    integer::merge_entries(context, shared, [&](integer::Entry&) { ++count; });
  });
  return shared;
}

}  // namespace
}  // namespace commands

BatchGcdReport write_batch_gcd(Engine& engine, const NumberFile& output, const NumberFile& input,
                               Action action) {
  using namespace commands;
  const Encoding encoding =
      encoding_of({output.path, output.format.empty() ? "txt" : output.format}, Role::output);
  const unsigned named_radix = radix_of_text(encoding, storage::output_name(output.path));
  Operation operation(engine);
  product::EngineState& state = operation.state();
  require_destination(state, output.path, encoding.compression, 0);
  const ListFile list(operation, input);
  if (action == Action::run) operation.keep_checkpoints([&] { return list.identity("batch-gcd"); });
  BatchGcdReport result{
      job::plan_whole(
          state, [&] { return plan_batch_gcd(operation, list, encoding.compression, action); }),
      list.census().count()};
  if (action == Action::plan) return result;
  operation.follow(result.report);

  natural::Context context(state, tree_cost(state.options, list.census(), true));
  const std::vector<natural::List> shared = find_shared_factors(context, list, result.sharing);

  operation.begin_last("save");
  const auto stream = open_destination(state, output.path, encoding.compression, 0);
  const unsigned radix = output.format.empty() ? list.radix() : named_radix;
  std::string text;
  const auto append = [&](std::string_view piece) {
    text += piece;
    if (text.size() >= integer::entries_room_bytes(context) / 4)
      write_text(*stream, std::exchange(text, {}));
  };
  integer::merge_entries(context, shared, [&](const integer::Entry& entry) {
    append(std::to_string(entry.index) + ' ');
    entry.value.write(append, radix);
    append("\n");
  });
  write_text(*stream, text);
  list.input().require_unchanged();
  stream->commit();
  result.report = operation.finish(std::move(result.report));
  return result;
}

}  // namespace teralimb
