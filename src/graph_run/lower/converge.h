// Reconvergence. The threads of a wavefront run one after another here, and stop at each operation
// that involves the others. When they stop at different positions, those earliest in the source
// resume first, so that they catch up as they would on a GPU. The runtime therefore has to know
// each thread's position: the calls that it is inside, each by its line in the caller. A thread
// must also not start a loop's next iteration while others are still in the current one, so each
// iteration ends with a synchronization point.
#pragma once

#include "graph_run/lower/ir_module.h"

#define CONVERGE_DECLARATIONS                                                                      \
    "declare void @hiprt_wave_enter(i32)\n"                                                        \
    "declare void @hiprt_wave_leave()\n"                                                           \
    "declare void @hiprt_wave_meet(i32)\n"

// Flags for ir_symbol.marks.
enum {
    CONVERGE_COLLECTIVE = 1, // involves other threads, directly or through a call
    CONVERGE_LOCKSTEP = 2,   // its fences may rely on lockstep execution
};

// Whether the function has a volatile access or a fence at which the wavefront must synchronize.
bool converge_has_ordered_access(const struct ir_symbol *function);

// Inserts the runtime calls that track positions and synchronize. The function must be unoptimised,
// so that its basic blocks are still in source order.
void converge_function(const struct ir_module *module, struct ir_symbol *function,
                       struct arena *arena);
