#pragma once

#include "src/cli/arguments.hpp"

// Every rank runs these, and only rank 0 prints. With `--ranks` they need no MPI.

namespace teralimb::cli {

void run_cluster_mul(const Arguments& arguments);
void run_cluster_constant(const Arguments& arguments);
void run_cluster_tune(const Arguments& arguments);

}  // namespace teralimb::cli
