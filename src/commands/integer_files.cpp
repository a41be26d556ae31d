#include "src/commands/integer_files.hpp"

#include <utility>

#include "src/commands/destination.hpp"
#include "src/formats/digit_scanner.hpp"
#include "src/integer/exchange.hpp"
#include "src/integer/large.hpp"

namespace teralimb::commands {
namespace {

/// A shorter file is copied, so that many small numbers keep no files open.
constexpr std::uint64_t kLeastAdoptedBytes = 1 << 20;

Integer read_decimal(const Input& input, const Workspace& workspace) {
  if (const std::optional<std::uint64_t> start = input.first_digit_byte()) {
    std::uint64_t offset = *start;
    return integer::read_decimal(
        input.decimal_digits(), input.extent().negative,
        [&](std::span<std::uint8_t> digits) {
          input.source().store.read(offset, std::as_writable_bytes(digits));
          if (formats::convert_digits(digits, 10, digits.data()) != digits.size())
            input.reject_change();
          offset += digits.size();
        },
        [&](std::uint64_t digit) { offset = *start + digit; });
  }
  formats::DigitScanner scanner(input.source(), workspace, 10);
  return integer::read_decimal(input.decimal_digits(), input.extent().negative,
                               [&](std::span<std::uint8_t> digits) {
                                 if (scanner.read(digits) != digits.size()) {
                                   input.reject_change();
                                 }
                               });
}

Extent extent_of(const Integer& x) { return {8 * divide_up(x.bits(), 8), x.sign() < 0}; }

}  // namespace

bool is_adopted(const Input& input) {
  return input.limbs() && !input.is_spooled() && input.extent().bytes() >= kLeastAdoptedBytes;
}

Integer read_integer(Operation& operation, const Input& input) {
  const Extent& extent = input.extent();
  if (extent.bits == 0) return {};
  if (is_adopted(input)) {
    return integer::adopt_file(input.limbs(), extent.limbs(), extent.negative);
  }
  integer::require_room(static_cast<double>(extent.bits));
  const Workspace workspace = operation.make_side_workspace(input.bytes());
  if (input.is_decimal()) return read_decimal(input, workspace);
  return integer::make_integer(extent.limbs(), extent.negative,
                               [&](storage::Store& limbs) { input.load(workspace, limbs); });
}

void write_integer(Operation& operation, const Integer& x, Output& output) {
  if (output.is_discarded()) return;
  if (!output.is_decimal()) {
    const Workspace workspace = operation.make_side_workspace(output.bytes());
    const auto write_own = [&](storage::Store& limbs) { integer::write_own_shard(x, limbs); };
    if (integer::is_sharded(x) && output.write_in_parts(extent_of(x), workspace, write_own)) return;
    integer::with_limbs(
        x, [&](storage::Store& limbs) { output.write(limbs, extent_of(x), workspace); });
    return;
  }
  // Nothing goes out, not even the sign, before the digits have passed their check.
  bool owes_minus = x.sign() < 0;
  integer::write_decimal(
      x,
      [&](std::string_view digits) {
        if (std::exchange(owes_minus, false)) write_text(output.stream(), "-");
        write_text(output.stream(), digits);
      },
      [&](std::uint64_t digits) { return output.stream().skip(digits); });
  write_text(output.stream(), "\n");
}

Integer simulate_reading(const Input& input) {
  const std::uint64_t limbs = input.extent().limbs();
  if (limbs <= integer::kSmallLimbs) return {};
  if (is_adopted(input)) return integer::placeholder_file(limbs);
  return input.is_decimal() ? integer::read_decimal(input.decimal_digits(), false, [](auto) {})
                            : integer::make_integer(limbs, false, [](storage::Store&) {});
}

void simulate_writing(const Integer& x, const Output& output) {
  if (output.is_discarded() || x.limbs() <= integer::kSmallLimbs) return;
  output.is_decimal() ? integer::write_decimal(x, [](std::string_view) {})
                      : integer::with_limbs(x, [](storage::Store&) {});
}

}  // namespace teralimb::commands

namespace teralimb {

Integer load(const NumberFile& file) {
  const Engine engine = current_engine();
  commands::Operation operation(engine, true);
  const commands::Inputs inputs = commands::open_inputs(operation, {file});
  commands::measure_inputs(operation, inputs);
  operation.begin("load", 0);
  return commands::read_integer(operation, *inputs.front());
}

void save(const Integer& x, const NumberFile& file) {
  // A large value's own engine, so that no thread holds one engine while it waits for another.
  const Engine owner = integer::engine_of(x);
  commands::Operation operation(owner, true);
  commands::Output output(operation.state(), file);
  output.require(commands::extent_of(x));
  operation.begin("save", 0);
  output.open();
  commands::write_integer(operation, x, output);
  output.commit();
}

}  // namespace teralimb
