// How much CPU time a build took, and how much of it the recorded commands explain. Each shim
// appends its part to one file among the traces, which lasts only as long as the build.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

struct cpu_log {
    int64_t total_ns;    // of every process that the build started
    int64_t recorded_ns; // of the recorded commands
    int64_t shim_ns;     // of the shims and their probes, which the user's own build does not run
};

bool cpu_log_create(const char *traces, struct error *error);

// Does nothing if there is no log, as when the shim is run by hand.
void cpu_log_append(const char *traces, struct cpu_log part, struct arena *arena);

// Adds up the parts, and removes the log.
struct cpu_log cpu_log_finish(const char *traces, struct arena *arena);
