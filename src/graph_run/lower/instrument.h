// Makes each access to memory ask the runtime first, except those that plainly stay in a thread's
// own variables. The runtime answers with the address to use, which is a harmless one if the
// access is out of bounds.
#pragma once

#include "graph_run/lower/ir_module.h"

// What instrumented code needs, once in each module.
extern const char instrument_prelude[];

struct instrumenter {
    const struct ir_module *module;
    struct map own_pointers;     // by hash_key of the name
    struct map swapped_pointers; // likewise: those that the function compares and swaps
    bool has_windows;            // the function has the parameter %hiprt.windows
    unsigned count;
};

// Notes that a parameter points to a kernel's arguments.
void instrument_trust(struct instrumenter *instrumenter, str name);

// The usual loop around atomicCAS starts with a plain read, which is only a guess and so counts as
// atomic. Call this for each line of the function first.
void instrument_note_swap(struct instrumenter *instrumenter, str line);

// Appends the instruction, and the call before it.
void instrument_line(struct instrumenter *instrumenter, str line, struct buffer *out);
