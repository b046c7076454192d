// How to get the detail out of each kind of compiler. A new kind is a file that defines a tracer,
// and a row of the table in tracer.c.
#pragma once

#include "shim/run.h"

struct tracer {
    // Whether `answer`, which a compiler gave to -### or --version, is from this kind.
    bool (*recognizes)(str answer);
    // Before the compile: sets the run's flags, environment, jobs and problem.
    void (*prepare)(struct run *run);
    // After it, however it ended: brings the detail into the run and its folder.
    void (*collect)(struct run *run);
};

extern const struct tracer tracer_clang, tracer_gcc, tracer_nvcc;

// Asks the compiler what it is, rather than trusting its name: hipcc may be either of two, and a
// wrapper script anything. Sets the run's answer. Null, with the run's problem set, if it is none.
const struct tracer *tracer_choose(struct run *run);

struct version {
    int64_t major, minor;
};

// The version that follows `lead` in an answer, or 0.0.
struct version tracer_version(str answer, const char *lead);

// Takes the next command that a compiler's driver lists for -###. False when there are no more.
bool tracer_next_command(str *answer, struct arena *arena, string_list *words);
