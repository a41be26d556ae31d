#pragma once

#include "src/engine/runtime.hpp"

namespace teralimb::integer {

/// Within a `ResumableJob`, makes every step from here on part of its checkpoints.
void join_journal(engine::Runtime& runtime);

}  // namespace teralimb::integer
