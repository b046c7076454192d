// Sums the spans of each process into the profile's rows and trees, and into its pass's costs.
#pragma once

#include "build_time/import/parsed_trace.h"
#include "build_time/model/profile.h"

// What the aggregation remembers about a row between spans.
struct row_state {
    uint32_t last_tree;      // the number of the last tree in which it occurred
    uint32_t last_node;      // of a family: its latest node in that tree
    uint32_t cost;           // its index in the costs of the pass that last had it
    int64_t counted_from_ns; // the start of its latest span that counted towards its total
};

typedef VEC(struct row_state) row_state_list;

// The caller sets `profile`, and zeroes the rest. Only one thread at a time may use it.
struct aggregator {
    struct profile *profile;
    row_state_list states[ROW_LLVM_PASS]; // by kind, then by row
    uint32_t tree_count;
};

// The pass must have its architecture and total time.
void aggregate_process(struct aggregator *aggregator, const struct trace_process *process,
                       struct compiler_pass *pass);

void aggregator_free(struct aggregator *aggregator);

// Groups the functions into families, after all processes and snapshots have been added.
void aggregate_function_families(struct profile *profile, int threads);
