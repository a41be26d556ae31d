#pragma once

#include "teralimb/options.hpp"

namespace teralimb::preload {

/// What the `TERALIMB_` variables ask for. Throws if one makes no sense.
Options options_from_environment();

/// Whether the variable is set to anything but "", "0", "false", "no" or "off".
bool is_switched_on(const char* variable);

}  // namespace teralimb::preload
