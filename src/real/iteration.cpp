#include "src/real/iteration.hpp"

#include <algorithm>
#include <span>

#include "src/real/polynomials.hpp"
#include "storage/checksums.hpp"

namespace teralimb::real {
namespace {

constexpr std::size_t kIntegersInReal = 5;
constexpr double kShareUnits = 1e6;

/// The calling thread's, if it keeps checkpoints.
job::Job* checkpointed_job() {
  const Engine engine = current_engine();
  product::EngineState& state = product::state_of(engine);
  const auto lock = state.lock();
  return state.job != nullptr && state.job->keeps_values() ? state.job : nullptr;
}

}  // namespace

integer::Integers to_integers(const Reals& reals) {
  integer::Integers all;
  for (const Real& x : reals) {
    all.insert(all.end(), {x.mantissa(), x.exponent(), x.radius().mantissa, x.radius().exponent,
                           x.precision()});
  }
  return all;
}

Reals to_reals(const integer::Integers& integers) {
  Reals reals;
  for (std::size_t i = 0; i + kIntegersInReal <= integers.size(); i += kIntegersInReal) {
    reals.emplace_back(integers[i], *to_int64(integers[i + 1]),
                       Radius{integer::low_limb(integers[i + 2]), *to_int64(integers[i + 3])},
                       integer::low_limb(integers[i + 4]));
  }
  return reals;
}

Word fingerprint(const integer::Integers& integers) {
  std::vector<Word> words;
  for (const Integer& x : integers)
    words.insert(words.end(), {2 * x.bits() + (x.sign() < 0 ? 1 : 0), integer::residue_of(x)});
  return storage::checksum(std::as_bytes(std::span(words)));
}

Reals iterate(const char* kind, Reals state, const std::function<bool(Word, Reals&)>& step,
              Word salt) {
  job::Job* const job = checkpointed_job();
  if (job == nullptr) {
    for (Word i = 0; step(i, state); ++i) integer::poll();
    return state;
  }
  const Word start = fingerprint(to_integers(state));
  Word i = 0;
  const job::Journal* const journal = job->journal();
  for (const job::Name& name :
       journal != nullptr ? journal->values().names(kind) : std::vector<job::Name>()) {
    if (name.numbers[0] == salt && name.numbers[1] == start) i = name.numbers[2];
  }
  for (;; ++i) {
    const integer::Integers saved = integer::memo({kind, {salt, start, i}}, [&] {
      const bool goes_on = step(i, state);
      integer::Integers parts = to_integers(state);
      parts.insert(parts.end(), {static_cast<Word>(job->share() * kShareUnits), goes_on ? 1 : 0});
      return parts;
    });
    job->drop({kind, {salt, start, i - 1}});
    state = to_reals(saved);
    // The steps of an earlier run count as work done.
    job->reach(std::max(job->share(), saved[saved.size() - 2].to_double() / kShareUnits));
    if (saved.back() == 0) return state;
  }
}

}  // namespace teralimb::real
