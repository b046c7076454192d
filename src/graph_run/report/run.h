// Runs a program on the CPU's HIP runtime, and collects what that saw.
#pragma once

#include "common/base/error.h"
#include "graph_run/report/outcome.h"

struct run_options {
    string_list command;
    int64_t device_count, thread_count; // 0 leaves it to the runtime
    const char *gpu;                    // that the program must be compiled for, or null
    bool checks, wants_nodes;
};

// The program has our standard files. `signal` gets the one that ended it, or 0.
bool run_program(const struct run_options *options, struct outcome *outcome, int *signal,
                 struct error *error);
