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
    struct map cmpxchg_pointers; // likewise: operands of a cmpxchg in this function
    bool has_windows;            // the function has the parameter %hiprt.windows
    unsigned count;
};

// Marks a pointer as private to the thread, so that accesses through it are not checked.
void instrument_mark_private(struct instrumenter *instrumenter, str name);

// Call this for each line of the function first. The usual atomicCAS loop starts with a plain read,
// which is only a guess and so counts as atomic.
void instrument_note_cmpxchg(struct instrumenter *instrumenter, str line);

// Appends the instruction, preceded by its checks.
void instrument_line(struct instrumenter *instrumenter, str line, struct buffer *out);
