// What the runtime calls and reads: the entries of each kernel, and the table of the module.
// base/hiprt_protocol.h has the same in C.
#pragma once

#include "graph_run/lower/ir_module.h"
#include "graph_run/lower/lower.h"

struct entry_kernel {
    const struct ir_symbol *symbol;
    uint64_t shared_bytes;
    bool uses_fibers;
    bool has_guard; // see guard.h
    bool uses_lane; // something that it calls reads the thread's indexes from the lane
};

typedef VEC(struct entry_kernel) entry_kernel_list;

// The name of a function's twin without checks is its own after this.
#define ENTRY_FAST "fast."

// Appends the parameters that each kernel gets after its own: %hiprt.windows, and the lane's
// indexes as %hiprt.i0 and so on.
void entry_put_added_parameters(struct buffer *out);

void entry_put_all(const struct ir_module *module, const entry_kernel_list *kernels,
                   const struct lower_options *options, struct buffer *out);
