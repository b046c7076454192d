// The speed-up from one trace to another, a step for a step, on each one's busiest device.
#pragma once

#include "common/report/document.h"
#include "graph_advise/analysis/assessment.h"

enum {
    TRACE_BEFORE,
    TRACE_AFTER,
    TRACE_SIDES,
};

// One operation's part in a step of each trace.
struct op_change {
    const char *name;
    double count[TRACE_SIDES], time_ns[TRACE_SIDES];
    bool is_kernel;
    uint64_t shapes[TRACE_SIDES]; // their sum
};

struct graph_comparison {
    struct arena arena;
    const struct assessment *devices[TRACE_SIDES];
    // A graph may hold several steps, and then one of its repeats counts for that many.
    int64_t steps_in_repeat[TRACE_SIDES];
    int64_t period_ns[TRACE_SIDES], gpu_ns[TRACE_SIDES];
    double speedup;
    bool is_same_work;
    VEC(struct op_change) changes; // those whose counts differ, the costliest first
    finding_list findings;
};

// Fails if a trace has no step to judge. The advice must outlive the comparison.
bool graph_compare(struct graph_comparison *comparison, const struct graph_advice *advice,
                   struct error *error);
void graph_comparison_free(struct graph_comparison *comparison);

void graph_comparison_document(const struct graph_comparison *comparison, size_t top, bool is_page,
                               struct document *document);
json_t *graph_comparison_json(const struct graph_comparison *comparison, size_t top);
