#pragma once

namespace teralimb::python {

/// Has every `Error` reach Python as one of its built-in exceptions.
void translate_errors();

}  // namespace teralimb::python
