#include "src/expression/formula_file.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "src/expression/formula_syntax.hpp"

namespace teralimb::expression {
namespace {

using real::whole;

constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kFileConstants = {
    {{"Pi", "pi"},
     {"E", "e"},
     {"GoldenRatio", "phi"},
     {"Log2", "log(2)"},
     {"Zeta3", "zeta(3)"},
     {"Catalan", "catalan"},
     {"Lemniscate", "lemniscate"},
     {"EulerGamma", "euler"}}};

class FormulaReader {
 public:
  explicit FormulaReader(const std::string& file) : file_(file) {}

  real::Formula run(const Setting& top) {
    real::Operand value = formula(member(top, "Formula"));
    return {std::move(graph_), std::move(value)};
  }

 private:
  using Kind = Setting::Kind;

  [[noreturn]] void fail(const Setting& at, const std::string& cause) const {
    throw Error(ErrorCode::format, place_of(at, file_) + ": " + cause);
  }

  real::Graph& at(const Setting& setting) {
    graph_.locate(place_of(setting, file_));
    return graph_;
  }

  void require(const Setting& setting, Kind kind) const {
    constexpr std::array kKinds = {"an integer", "a string", "an array", "an object"};
    if (setting.kind != kind)
      fail(setting, std::string(kKinds.at(static_cast<std::size_t>(kind))) + " must come here");
  }

  [[nodiscard]] std::int64_t integer(const Setting& setting) const {
    require(setting, Kind::integer);
    return setting.integer;
  }

  /// Of an array, which has `count` unless that is 0.
  [[nodiscard]] const std::vector<Setting>& items(const Setting& array,
                                                  std::size_t count = 0) const {
    require(array, Kind::array);
    if (count != 0 && array.items.size() != count)
      fail(array, "this array must have " + std::to_string(count) + " values");
    return array.items;
  }

  [[nodiscard]] const Setting* find(const Setting& object, std::string_view key) const {
    require(object, Kind::object);
    const auto found = std::ranges::find(object.items, key, &Setting::key);
    return found == object.items.end() ? nullptr : &*found;
  }

  [[nodiscard]] const Setting& member(const Setting& object, std::string_view key) const {
    const Setting* const found = find(object, key);
    if (found == nullptr) fail(object, "this object needs " + std::string(key));
    return *found;
  }

  [[nodiscard]] std::int64_t integer_or(const Setting& object, std::string_view key,
                                        std::int64_t absent) const {
    const Setting* const found = find(object, key);
    return found == nullptr ? absent : integer(*found);
  }

  /// Since a misspelt key would change the value unseen.
  void allow_keys(const Setting& object, std::initializer_list<std::string_view> keys) const {
    require(object, Kind::object);
    for (const Setting& item : object.items) {
      const bool is_hint = item.key == "Algorithm" || item.key == "Pi" || item.key == "Log2";
      if (!is_hint && std::ranges::find(keys, item.key) == keys.end())
        fail(item, object.key + " takes no " + item.key);
    }
  }

  real::Operand formula(const Setting& setting) {
    if (setting.kind == Kind::integer) return whole(setting.integer);
    if (setting.kind == Kind::string) {
      const auto local = std::find_if(locals_.rbegin(), locals_.rend(),
                                      [&](const auto& each) { return each.first == setting.text; });
      if (local == locals_.rend()) fail(setting, "no local has this name");
      return local->second;
    }
    if (setting.kind != Kind::object || setting.items.size() != 1)
      fail(setting, "a formula is an integer, the name of a local, or an object with one key");
    return call(setting.items[0]);
  }

  real::Operand call(const Setting& x) {
    const std::string& key = x.key;
    if (key == "Integer") return whole(integer(x));
    if (key == "Scope") return scope(x);
    if (key == "LinearCombination" || key == "Multiply") return chain(x);
    if (key == "Divide" || key == "Shift" || key == "InvNthRoot" || key == "Power") return pair(x);
    if (key == "SeriesHypergeometric" || key == "SeriesHyperdescent" || key == "SeriesBinaryBBP")
      return series(x);
    if (key == "ArcCoth") {
      allow_keys(x, {"Coefficient", "x"});
      return at(x).multiply(whole(integer_or(x, "Coefficient", 1)),
                            at(x).acoth(whole(integer(member(x, "x")))));
    }
    if (key == "ArcSinlemn") {
      allow_keys(x, {"Coefficient", "x", "y"});
      const real::Operand chord =
          at(x).divide(whole(integer(member(x, "x"))), whole(integer(member(x, "y"))));
      return at(x).multiply(whole(integer_or(x, "Coefficient", 1)),
                            at(x).lemniscate_arcsine(chord));
    }
    if (key == "Log-AGM") {
      allow_keys(x, {"Argument"});
      const real::Operand value = formula(member(x, "Argument"));
      return at(x).log(value);
    }
    if (key == "Gamma") {
      allow_keys(x, {"Numerator", "Denominator"});
      return at(x).gamma(at(x).divide(whole(integer(member(x, "Numerator"))),
                                      whole(integer(member(x, "Denominator")))));
    }
    for (const auto& [spelling, name] : kFileConstants) {
      if (key != spelling) continue;
      allow_keys(x, {"Power"});
      return at(x).power(at(x).constant(name), whole(integer_or(x, "Power", 1)));
    }
    return unary(x);
  }

  real::Operand unary(const Setting& x) {
    const std::string& key = x.key;
    if (key == "Log" || key == "Exp") {
      const Setting* const named = x.kind == Kind::object ? find(x, "x") : nullptr;
      if (named != nullptr) allow_keys(x, {"x"});
      const real::Operand value = formula(named != nullptr ? *named : x);
      return key == "Log" ? at(x).log(value) : at(x).exp(value);
    }
    if (key != "Square" && key != "Reciprocal" && key != "Sqrt" && key != "Invsqrt" && key != "AGM")
      fail(x, "there is no function " + key);
    const real::Operand value = formula(x);
    if (key == "AGM") return at(x).agm(whole(1), value);
    if (key == "Square") return at(x).multiply(value, value);
    if (key == "Sqrt") return at(x).sqrt(value);
    const real::Operand reciprocal = at(x).divide(whole(1), value);
    return key == "Invsqrt" ? at(x).sqrt(reciprocal) : reciprocal;
  }

  real::Operand pair(const Setting& x) {
    const bool is_named = x.key == "Power" && x.kind == Kind::object;
    if (is_named) allow_keys(x, {"Base", "Exponent"});
    const real::Operand a = formula(is_named ? member(x, "Base") : items(x, 2)[0]);
    const real::Operand b = formula(is_named ? member(x, "Exponent") : x.items[1]);
    real::Graph& graph = at(x);
    if (x.key == "Divide") return graph.divide(a, b);
    if (x.key == "Power") return graph.power(a, b);
    if (x.key == "Shift")
      return graph.multiply(a, graph.power(whole(2), whole(integer(x.items[1]))));
    return graph.root(graph.divide(whole(1), b), a);
  }

  real::Operand chain(const Setting& x) {
    const bool is_product = x.key == "Multiply";
    real::Operand total = whole(is_product ? 1 : 0);
    for (const Setting& item : items(x)) {
      const real::Operand value = formula(is_product ? item : items(item, 2)[1]);
      real::Graph& graph = at(item);
      total = is_product ? graph.multiply(total, value)
                         : graph.add(total, graph.multiply(whole(integer(item.items[0])), value));
    }
    return total;
  }

  real::Operand scope(const Setting& x) {
    allow_keys(x, {"Locals", "Formula"});
    const std::size_t outer = locals_.size();
    const auto define = [&](const Setting& object) {
      require(object, Kind::object);
      for (const Setting& local : object.items) {
        real::Operand value = formula(local);
        locals_.emplace_back(local.key, std::move(value));
      }
    };
    const Setting& locals = member(x, "Locals");
    if (locals.kind == Kind::array) {
      for (const Setting& object : locals.items) define(object);
    } else {
      define(locals);
    }
    real::Operand value = formula(member(x, "Formula"));
    locals_.resize(outer);
    return value;
  }

  [[nodiscard]] real::Polynomial polynomial(const Setting& x, std::string_view key) const {
    const Setting& array = member(x, key);
    if (items(array).empty() || array.items.size() > real::kMostCoefficients)
      fail(array, "a polynomial has from 1 to " + std::to_string(real::kMostCoefficients) +
                      " coefficients");
    real::Polynomial f;
    for (const Setting& coefficient : array.items) f.emplace_back(integer(coefficient));
    return f;
  }

  real::Operand series(const Setting& x) {
    const bool is_bbp = x.key == "SeriesBinaryBBP";
    const bool has_r = x.key == "SeriesHypergeometric";
    allow_keys(x, {"Power", "CoefficientP", "CoefficientQ", "CoefficientD", "PolynomialP",
                   "PolynomialQ", has_r ? "PolynomialR" : "", is_bbp ? "Alternating" : "",
                   is_bbp ? "PowerCoef" : "", is_bbp ? "PowerShift" : ""});
    real::Graph& graph = at(x);
    const real::Polynomial q = polynomial(x, "PolynomialQ");
    if (real::evaluated(q, 1) == 0)
      fail(x, "the series cannot be summed: Q is zero at its first term");
    real::Polynomial r = has_r ? polynomial(x, "PolynomialR") : is_bbp ? q : real::Polynomial{1};
    real::Operand weight = whole(integer(member(x, "CoefficientP")));
    std::int64_t step = 0;
    if (is_bbp) {
      step = integer(member(x, "PowerCoef"));
      if (step >= 0 || step < -(1 << 20))
        fail(member(x, "PowerCoef"), "PowerCoef is from -1048576 to -1");
      weight = graph.multiply(
          weight, graph.power(whole(2), whole(Integer(integer(member(x, "PowerShift"))) + step)));
      const Setting* const sign = find(x, "Alternating");
      if (sign != nullptr && sign->text != "true" && sign->text != "false")
        fail(*sign, R"(Alternating is "true" or "false")");
      if (sign != nullptr && sign->text == "true") {
        weight = graph.negate(weight);
        for (Integer& coefficient : r) coefficient = -coefficient;
      }
    }
    real::Operand sum =
        graph.series(real::from_first_term(polynomial(x, "PolynomialP"), r, q, -step));
    // One division serves Q's first value, CoefficientD and a negative power.
    const Integer first = real::evaluated(q, 1);
    sum = graph.add(graph.multiply(sum, weight), whole(first * integer(member(x, "CoefficientQ"))));
    const Integer divisor = first * integer(member(x, "CoefficientD"));
    const Integer power = integer_or(x, "Power", 1);
    if (power < 0 && divisor != 0)
      return graph.power(graph.divide(whole(divisor), sum), whole(-power));
    return graph.power(graph.divide(sum, whole(divisor)), whole(power));
  }

  const std::string& file_;
  real::Graph graph_;
  /// The innermost last.
  std::vector<std::pair<std::string, real::Operand>> locals_;
};

}  // namespace

real::Formula parse_formula_file(std::string_view text, const std::string& file) {
  return FormulaReader(file).run(parse_settings(text, file));
}

}  // namespace teralimb::expression
