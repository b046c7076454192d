// A tracer gets timing detail out of one kind of compiler. To add a kind, define a tracer in a new
// file and list it in tracer.c.
#pragma once

#include "shim/run.h"

struct tracer {
    // Whether the output of -### or --version is from this kind of compiler.
    bool (*recognizes)(str output);
    // Before the compile: sets the run's flags, environment, jobs and problem.
    void (*prepare)(struct run *run);
    // After the compile, even a failed one: moves the detail into the run and its folder.
    void (*collect)(struct run *run);
};

extern const struct tracer tracer_clang, tracer_gcc, tracer_nvcc;

// Probes the compiler rather than trusting its name: hipcc may run clang or nvcc, and a wrapper
// script anything. For an unknown compiler, `tracer` is null and the run's problem is set. Fails
// only if it is interrupted.
bool tracer_choose(struct run *run, const struct tracer **tracer, struct error *error);

struct version {
    int64_t major, minor;
};

// The version that follows `prefix` in the output, or 0.0.
struct version tracer_version(str output, const char *prefix);

// Takes the next command that a compiler's driver lists for -###. False when there are no more.
bool tracer_next_command(str *output, struct arena *arena, string_list *args);
