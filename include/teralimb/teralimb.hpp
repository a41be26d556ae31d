#pragma once

#include "teralimb/benchmark.hpp"
#include "teralimb/engine.hpp"
#include "teralimb/error.hpp"
#include "teralimb/files.hpp"
#include "teralimb/options.hpp"
#include "teralimb/report.hpp"
#include "teralimb/system.hpp"
