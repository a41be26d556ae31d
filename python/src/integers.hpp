#pragma once

#include <nanobind/nanobind.h>

#include <memory>

#include "python/src/context.hpp"

namespace teralimb::python {

/// What Python holds of a context, which `Integer`s may keep for longer.
struct Handle {
  std::shared_ptr<Context> context;
};

/// Adds `Value` and its operations, which keep C++'s rules for signs.
void bind_integers(nanobind::module_& module);

}  // namespace teralimb::python
