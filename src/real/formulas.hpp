#pragma once

#include <string>
#include <vector>

#include "src/job/job.hpp"
#include "src/real/levels.hpp"
#include "teralimb/constants.hpp"

namespace teralimb::real {

/// The constant times 2^bits, to within 2. If there is a `job`, this enters its phases.
Integer compute(Constant constant, Word bits, job::Job* job = nullptr);

/// That value; a numerator and a denominator whose quotient, rounded down, gives it; and no value
/// but the news that `verify_pi` has passed.
inline job::Name constant_name(Constant constant, Word bits) {
  return {"constant", {static_cast<Word>(constant), bits}};
}
inline job::Name fraction_name(Constant constant, Word bits) {
  return {"fraction", {static_cast<Word>(constant), bits}};
}
inline job::Name verified_name(Word bits, Word residue) { return {"verified pi", {bits, residue}}; }

/// The series of pi, for a result of so many bits.
Node chudnovsky_sum(Word bits);

/// What it takes, in products of numbers of `bits` bits.
double products_for(Constant constant, Word bits);

/// The parts of it that are checked, such as "the series".
std::vector<std::string> checked_parts(Constant constant);

}  // namespace teralimb::real
