// Runs a program on kernkit's HIP runtime, and reads the journal that it leaves.
#pragma once

#include "common/base/error.h"
#include "graph_run/report/outcome.h"

struct run_options {
    string_list command;
    int64_t device_count, thread_count; // 0 leaves it to the runtime
    const char *gpu;                    // that the program must be compiled for, or null
    bool checks, wants_nodes;
};

// The program inherits the standard streams. `signal` gets the signal that ended it, or 0.
bool run_program(const struct run_options *options, struct run_outcome *outcome, int *signal,
                 struct error *error);
