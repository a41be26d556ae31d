#pragma once

#include "teralimb/batch.hpp"
#include "teralimb/benchmark.hpp"
#include "teralimb/engine.hpp"
#include "teralimb/error.hpp"
#include "teralimb/files.hpp"
#include "teralimb/ntt.hpp"
#include "teralimb/options.hpp"
#include "teralimb/polynomial.hpp"
#include "teralimb/report.hpp"
#include "teralimb/system.hpp"
#include "teralimb/tune.hpp"
