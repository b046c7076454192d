// The threads of a wavefront run one after another here, and stop at each operation that involves
// the others. When they stop at different places, those that are earliest in the source go on
// first, so that they catch up as a GPU's would. For that the runtime has to know each thread's
// place: the calls that it is inside, each by its position in the caller. And a thread must not
// start a loop's next turn while others are still in this one, so a loop ends with a meeting.
#pragma once

#include "graph_run/lower/ir_module.h"

#define CONVERGE_DECLARATIONS                                                                      \
    "declare void @hiprt_wave_enter(i32)\n"                                                        \
    "declare void @hiprt_wave_leave()\n"                                                           \
    "declare void @hiprt_wave_meet(i32)\n"

// Marks of symbols.
enum {
    CONVERGE_COLLECTIVE = 1, // it involves other threads, or calls what does
    CONVERGE_LOCKSTEP = 2,   // its fences may rely on the wavefront moving as one
};

bool converge_has_ordered_access(const struct ir_symbol *function);

// Adds those calls to an unoptimised function, whose blocks are still in the order of the source.
void converge_function(const struct ir_module *module, struct ir_symbol *function,
                       struct arena *arena);
