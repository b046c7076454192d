// The time of LLVM's passes and of the functions that they work on, for one thread of a compiler.
//
// These spans are nine in ten of a trace's events, so they are not kept: each is summed as it
// arrives, after all that it encloses. A zeroed struct is empty.
#pragma once

#include "build_time/import/span.h"
#include "common/base/map.h"

struct function_time {
    name_id name;
    uint32_t last_interval;
    int64_t total_ns, optimize_ns, codegen_ns;
};

struct llvm_pass_time {
    name_id name;
    int64_t count, self_ns;
};

// A finished span whose parent has not arrived yet.
struct backend_frame {
    int64_t start_ns, end_ns;
    int64_t unclaimed_ns; // the part of it that no function has been charged for
};

// A span that counts towards a function's total, unless a later one encloses it.
struct backend_interval {
    int64_t start_ns, duration_ns;
    uint32_t previous;
};

struct backend_times {
    VEC(struct function_time) functions;
    VEC(struct llvm_pass_time) passes;
    struct map function_index, pass_index;
    VEC(struct backend_frame) stack;
    VEC(struct backend_interval) intervals;
    uint32_t last_function;
    uint16_t recent_passes[256]; // a cache of pass_index, by the low bits of the name
    bool has_backend_span;       // a SPAN_BACKEND has ended
};

// Spans must come in the order of spans_sort_children_first.
void backend_add(struct backend_times *backend, const struct span *span);

// Charges a span that encloses no other to its function, as code generation. Any order will do.
void backend_add_leaf(struct backend_times *backend, const struct span *span);

void backend_free(struct backend_times *backend);
