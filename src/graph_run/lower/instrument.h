// Inserts a check before each memory access, except those that clearly stay within the thread's own
// variables. The check returns the address to use, which is scratch memory if the access is out of
// bounds.
#pragma once

#include "graph_run/lower/ir_module.h"

// The declarations and the inline fast path that instrumented code needs, once per module.
extern const char instrument_prelude[];

struct instrumenter {
    const struct ir_module *module;
    struct map private_pointers; // by hash_key of the name
    struct map guessed_pointers; // likewise: a plain read of these counts as atomic
    struct map flag_stores;      // by pointer, the last line that stores a number there
    struct map used_values;
    bool has_windows; // the function has the parameter %hiprt.windows
    bool has_runs;    // and %hiprt.thread, and its threads run one after the other
    unsigned count, line;
};

// Marks a pointer as private to the thread, so that accesses through it are not checked.
void instrument_mark_private(struct instrumenter *instrumenter, str name);

// Call this first, with the function's body. It finds the reads that are only a guess, such as the
// one that starts an atomicCAS loop.
void instrument_scan(struct instrumenter *instrumenter, const ir_lines *body);
void instrument_free(struct instrumenter *instrumenter);

// Appends the next instruction, preceded by its checks.
void instrument_line(struct instrumenter *instrumenter, str line, struct buffer *out);

// For the next instruction of host code, appends only the calls that report its accesses.
void instrument_host_line(struct instrumenter *instrumenter, str line, struct buffer *out);
