#pragma once

#include "src/formats/input.hpp"
#include "src/formats/output.hpp"

// The jobs that go by way of `Integer`s, as every change of radix does. Their inputs are measured.

namespace teralimb::formats {

Report multiply_as_integers(Operation& operation, const Inputs& factors, Output& output,
                            Action action);

Report convert_as_integer(Operation& operation, const Inputs& inputs, Output& output,
                          Action action);

Report write_as_integer(Operation& operation, const storage::Store& magnitude, const Extent& extent,
                        Output& output, Action action);

}  // namespace teralimb::formats
