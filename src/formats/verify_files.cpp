#include <algorithm>
#include <vector>

#include "src/formats/number_io.hpp"
#include "src/formats/operation.hpp"
#include "src/formats/residues.hpp"
#include "teralimb/error.hpp"
#include "teralimb/files.hpp"

namespace teralimb {

Report verify_files(Engine& engine, const NumberFile& product, const NumberFile& a,
                    const NumberFile& b, Action action) {
  formats::Operation operation(engine);
  engine::Runtime& runtime = operation.runtime();
  const formats::Input a_input(a, runtime.traffic());
  const formats::Input b_input(b, runtime.traffic());
  const formats::Input product_input(product, runtime.traffic());

  std::vector<const formats::Input*> inputs = {&a_input};
  if (!b_input.is_same_number(a_input)) inputs.push_back(&b_input);
  inputs.push_back(&product_input);

  Report report;
  report.backend = "gmp";
  report.description = "One read of each file, modulo two 64-bit primes drawn at random.";
  std::uint64_t largest_bytes = 0;
  for (const formats::Input* input : inputs) {
    report.planned.bytes_read += input->store().bytes();
    largest_bytes = std::max(largest_bytes, input->store().bytes());
  }
  const std::uint64_t workspace_bytes = operation.workspace_bytes(largest_bytes);
  report.planned.memory = runtime.ram().used_bytes() + workspace_bytes;
  report.predicted_seconds = formats::streaming_seconds(report.planned.bytes_read);
  if (action == Action::plan) return report;

  operation.expect(report.predicted_seconds);
  const formats::Workspace workspace = operation.make_workspace(workspace_bytes);
  const formats::ResidueSet moduli = formats::draw_primes();
  std::vector<formats::ResidueSet> residues;
  for (const formats::Input* input : inputs) {
    operation.begin("verify", formats::streaming_seconds(input->store().bytes()));
    formats::Reducer reducer(moduli, runtime.options().threads);
    const bool has_minus =
        input->format().decode(input->source(), std::nullopt, workspace,
                               [&](const formats::Piece& piece) { reducer.add(piece); });
    residues.push_back(has_minus ? formats::negate(reducer.residues(), moduli)
                                 : reducer.residues());
  }
  workspace.tick(1, 1);

  const formats::ResidueSet expected =
      formats::multiply(residues.front(), residues[residues.size() - 2], moduli);
  if (residues.back() == expected) return operation.finish(report);
  const bool only_sign = residues.back() == formats::negate(expected, moduli);
  throw Error(ErrorCode::wrong_result, product.path.string() + " is not the product of " +
                                           a.path.string() + " and " + b.path.string() +
                                           (only_sign ? ": its sign is wrong" : ""));
}

}  // namespace teralimb
