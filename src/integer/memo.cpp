#include "src/integer/memo.hpp"

#include <optional>

// A number's words are whether it is negative and its bits, and then its limbs if it is short. A
// longer one has the next of the value's slices.

namespace teralimb::integer {
namespace {

/// A file for each would cost more than these do in the record.
constexpr Word kMostBitsInWords = 4096;

}  // namespace

job::Value to_value(const Integers& numbers) {
  job::Value value;
  for (const Integer& x : numbers) {
    job::append(value.words, {x.sign() < 0 ? Word{1} : 0, x.bits()});
    if (x.bits() <= kMostBitsInWords) {
      value.words.resize(value.words.size() + x.limbs());
      x.to_limbs(std::span(value.words).last(x.limbs()));
    } else {
      const Magnitude magnitude = Calculation({}, on(current_engine(), x)).a();
      value.limbs.push_back({magnitude.slice, magnitude.residue});
    }
  }
  return value;
}

Integers from_value(const job::Value& value) {
  Integers numbers;
  job::Reader in(value.words, "a value in the checkpoint");
  for (std::size_t next_slice = 0; !in.is_at_end();) {
    const bool negative = in.word() != 0;
    const Word bits = in.word();
    if (bits <= kMostBitsInWords) {
      numbers.push_back(Integer::from_limbs(in.take(kernels::ceil_div(bits, 64)), negative));
    } else {
      const job::Limbs& limbs = value.limbs.at(next_slice++);
      numbers.push_back(
          Calculation({}).result({limbs.slice, bits, limbs.residue.value()}, negative));
    }
  }
  return numbers;
}

Integers memo(const job::Name& name, const std::function<Integers()>& compute,
              const Engine& engine) {
  product::EngineState& state = product::state_of(engine);
  // A job that is there once the lock is taken is this thread's, and holds the lock itself.
  job::Job* const job = [&] {
    const auto lock = state.lock();
    return state.job;
  }();
  if (job == nullptr || !job->keeps_values()) return compute();
  const EngineScope scope(engine);
  std::optional<Integers> computed;
  const job::Value value = job->memo(name, [&] { return to_value(computed.emplace(compute())); });
  return computed ? std::move(*computed) : from_value(value);
}

Integer memo(const char* kind, std::initializer_list<const Integer*> operands,
             const std::function<Integer()>& compute) {
  Word limbs = 0;
  for (const Integer* x : operands) limbs += x->limbs();
  if (limbs <= kSmallLimbs) return compute();
  job::Name name{kind};
  for (const Integer* x : operands)
    job::append(name.numbers, {2 * x->bits() + (x->sign() < 0 ? 1 : 0), residue_of(*x)});
  return memo(name, [&] { return Integers{compute()}; })[0];
}

}  // namespace teralimb::integer
