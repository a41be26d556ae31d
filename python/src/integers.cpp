#include "python/src/integers.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "python/src/buffers.hpp"
#include "teralimb/files.hpp"
#include "teralimb/integer.hpp"

namespace teralimb::python {
namespace {

namespace nb = nanobind;
using Shared = std::shared_ptr<Context>;

/// A larger `Integer` belongs to an engine.
constexpr std::uint64_t kSmallBits = 8 << 14;
/// Work on no more bits than this needs no engine, and is too brief to give up the GIL for.
constexpr double kBriefBits = kSmallBits / 2.0;

class Value {
 public:
  Value(Integer integer, const Shared& context)
      : integer_(std::move(integer)), owner_(integer_.bits() > kSmallBits ? context : nullptr) {}

  [[nodiscard]] const Integer& operator*() const { return integer_; }
  [[nodiscard]] double bits() const { return static_cast<double>(integer_.bits()); }
  [[nodiscard]] bool is_small() const { return !owner_; }
  /// The context that results of this value belong to.
  [[nodiscard]] Shared owner_or(const Shared& other) const { return owner_ ? owner_ : other; }

 private:
  Integer integer_;
  Shared owner_;
};

/// `bits` bounds the operands and the results.
void perform(const Shared& context, double bits, const std::function<void()>& work) {
  if (bits <= kBriefBits) return work();
  context->run([&](Engine&) { work(); });
}

Value compute(const Shared& context, double bits, const std::function<Integer()>& work) {
  Integer result;
  perform(context, bits, [&] { result = work(); });
  return {std::move(result), context};
}

Shared context_for(const Handle& current, const Value& a, const Value& b) {
  return a.owner_or(b.owner_or(current.context));
}

/// For an operation whose result is no longer than its operands together, but for a bit.
void bind_binary(nb::module_& module, const char* name,
                 Integer (*operation)(const Integer&, const Integer&)) {
  module.def(name, [operation](const Handle& current, const Value& a, const Value& b) {
    return compute(context_for(current, a, b), a.bits() + b.bits(),
                   [&] { return operation(*a, *b); });
  });
}

void bind_counted(nb::module_& module, const char* name,
                  Integer (*operation)(const Integer&, std::uint64_t),
                  double (*most_bits)(double bits, double count)) {
  module.def(name, [=](const Handle& current, const Value& x, std::uint64_t count) {
    return compute(x.owner_or(current.context),
                   std::max(x.bits(), most_bits(x.bits(), static_cast<double>(count))),
                   [&] { return operation(*x, count); });
  });
}

std::pair<Value, Value> divide_values(const Handle& current, const Value& a, const Value& b) {
  const Shared context = context_for(current, a, b);
  Division result;
  perform(context, a.bits() + b.bits(), [&] { result = divide(*a, *b); });
  return {Value(std::move(result.quotient), context), Value(std::move(result.remainder), context)};
}

int compare_values(const Handle& current, const Value& a, const Value& b) {
  std::strong_ordering order = std::strong_ordering::equal;
  perform(context_for(current, a, b), a.bits() == b.bits() ? a.bits() : 0,
          [&] { order = *a <=> *b; });
  return static_cast<int>(std::is_gt(order)) - static_cast<int>(std::is_lt(order));
}

Value modular_power(const Handle& current, const Value& base, const Value& exponent,
                    const Value& modulus) {
  Integer power;
  const auto work = [&] { power = pow_mod(*base, *exponent, *modulus); };
  const Shared context = base.owner_or(context_for(current, modulus, exponent));
  if (base.is_small() && exponent.is_small() && modulus.is_small()) {
    without_gil(work);
  } else {
    context->run([&](Engine&) { work(); });
  }
  return {std::move(power), context};
}

Value from_bytes(const Handle& current, nb::handle magnitude, bool negative) {
  const Buffer buffer(magnitude, Buffer::read);
  return compute(current.context, 8.0 * static_cast<double>(buffer.bytes().size()),
                 [&] { return Integer::from_limbs(Limbs(buffer.bytes()).span(), negative); });
}

nb::object to_bytes(const Handle& current, const Value& x) {
  const NewBytes result((*x).limbs() * kLimbBytes);
  perform(x.owner_or(current.context), x.bits(), [&] {
    const Limbs limbs(result.bytes, (*x).limbs());
    (*x).to_limbs(limbs.span());
    limbs.store();
  });
  return result.object;
}

void bind_conversions(nb::module_& module) {
  module.def("from_bytes", from_bytes);
  module.def("to_bytes", to_bytes);
  module.def("from_decimal", [](const Handle& current, std::string_view text) {
    return compute(current.context, 4.0 * static_cast<double>(text.size()),
                   [&] { return Integer(text); });
  });
  module.def("to_decimal", [](const Handle& current, const Value& x) {
    std::string text;
    perform(x.owner_or(current.context), x.bits(), [&] { text = (*x).to_string(); });
    return str_of(text);
  });
  module.def("load", [](const Handle& current, const nb::bytes& path, const std::string& format) {
    const NumberFile file{string_of(path), format};
    Integer x;
    current.context->run([&](Engine&) { x = load(file); });
    return Value(std::move(x), current.context);
  });
  module.def("save", [](const Handle& current, const Value& x, const nb::bytes& path,
                        const std::string& format) {
    const NumberFile file{string_of(path), format};
    x.owner_or(current.context)->run([&](Engine&) { save(*x, file); });
  });
}

}  // namespace

void bind_integers(nb::module_& module) {
  nb::class_<Value>(module, "Value", nb::is_final())
      .def("sign", [](const Value& x) { return (*x).sign(); })
      .def("bits", [](const Value& x) { return (*x).bits(); });
  bind_conversions(module);

  using Operand = const Integer&;
  bind_binary(module, "add", [](Operand a, Operand b) { return a + b; });
  bind_binary(module, "subtract", [](Operand a, Operand b) { return a - b; });
  bind_binary(module, "multiply", [](Operand a, Operand b) { return a * b; });
  bind_binary(module, "bit_and", [](Operand a, Operand b) { return a & b; });
  bind_binary(module, "bit_or", [](Operand a, Operand b) { return a | b; });
  bind_binary(module, "bit_xor", [](Operand a, Operand b) { return a ^ b; });
  bind_binary(module, "gcd", [](Operand a, Operand b) { return gcd(a, b); });
  bind_counted(
      module, "shift_left", [](Operand x, std::uint64_t count) { return x << count; },
      [](double bits, double count) { return bits + count; });
  bind_counted(
      module, "shift_right", [](Operand x, std::uint64_t count) { return x >> count; },
      [](double bits, double) { return bits; });
  bind_counted(
      module, "power", [](Operand x, std::uint64_t count) { return pow(x, count); },
      [](double bits, double count) { return bits * count; });

  module.def("negate", [](const Handle& current, const Value& x) {
    return Value(-*x, x.owner_or(current.context));
  });
  module.def("square_root", [](const Handle& current, const Value& x) {
    return compute(x.owner_or(current.context), x.bits(), [&] { return sqrt(*x); });
  });
  module.def("divide", divide_values);
  module.def("compare", compare_values);
  module.def("modular_power", modular_power);
}

}  // namespace teralimb::python
