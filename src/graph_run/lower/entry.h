// Generates what the runtime calls and reads: each kernel's entry points, and the module's table.
// abi/hiprt_protocol.h declares the same layouts in C.
#pragma once

#include "graph_run/lower/ir_module.h"
#include "graph_run/lower/lower.h"

struct entry_kernel {
    const struct ir_symbol *symbol;
    uint64_t shared_bytes;
    bool uses_fibers;
    bool has_guard; // see guard.h
    bool uses_lane; // it calls code that reads the thread's indexes from the lane
};

typedef VEC(struct entry_kernel) entry_kernel_list;

// The prefix of a function's unchecked variant.
#define ENTRY_FAST "fast."

// Appends the parameters that each kernel gets after its own: %hiprt.windows, the thread's index in
// the grid as %hiprt.thread, and the lane's indexes as %hiprt.i0 and so on.
void entry_put_added_parameters(struct buffer *out);

void entry_put_all(const struct ir_module *module, const entry_kernel_list *kernels,
                   const struct lower_options *options, struct buffer *out);
