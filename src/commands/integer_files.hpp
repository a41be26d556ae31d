#pragma once

#include "src/commands/input.hpp"
#include "src/commands/output.hpp"
#include "teralimb/integer.hpp"

namespace teralimb::commands {

/// `input` is measured.
Integer read_integer(Operation& operation, const Input& input);

/// `output` is open.
void write_integer(Operation& operation, const Integer& x, Output& output);

/// Whether its `Integer` leaves the limbs in the file.
bool is_adopted(const Input& input);

/// Both in a simulation, which touches no file.
Integer simulate_reading(const Input& input);
void simulate_writing(const Integer& x, const Output& output);

}  // namespace teralimb::commands
