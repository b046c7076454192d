// The spans of one trace document, grouped by process and thread.
// Nothing here depends on which compiler wrote them: see trace_format.h.
#pragma once

#include "build_time/import/backend.h"
#include "build_time/import/span.h"
#include "common/base/error.h"

struct trace_thread {
    struct backend_times backend;
    // Ready after parsed_trace_finish.
    span_tree templates, headers, ir;

    span_list template_spans, header_spans, header_marks, ir_spans;
    span_list pending; // back-end spans that may still be reordered
    int64_t last_end_ns;
};

struct trace_process {
    uint32_t pid;
    name_id name, thread_name;
    name_id source;   // as the front end or a module names it
    unsigned targets; // of enum llvm_target
    int64_t events, first_ns, last_ns, shortest_span_ns;
    int64_t kind_ns[SPAN_KIND_COUNT];  // summed durations, for SPAN_MODULE and later kinds
    int64_t template_work, other_work; // the counts of the totals
    uint32_t kinds_seen;               // a bit for each kind in kind_ns that occurred
    struct span last_module;
    VEC(struct trace_thread) threads;
};

// The caller sets the first two members, and zeroes the rest.
struct parsed_trace {
    const struct names *names;
    bool in_any_order; // keep the back end's spans until the end, to sort them

    bool out_of_order;     // without in_any_order: the document must be read again with it
    uint64_t malformed_at; // the offset of the first event with no usable time, or 0
    bool has_too_many_threads;
    VEC(struct trace_process) processes; // in order of pid after parsed_trace_finish

    struct map process_index, thread_index;
    // The results of the last lookups.
    uint32_t last_process, last_thread, last_tid;
    bool has_last_thread;
};

void parsed_trace_add(struct parsed_trace *trace, const struct span *spans, size_t count);

// Builds the trees, or fails if the times cannot be used.
bool parsed_trace_finish(struct parsed_trace *trace, struct error *error);

void parsed_trace_free(struct parsed_trace *trace);

static inline bool trace_process_has(const struct trace_process *process, enum span_kind kind)
{
    return process->kinds_seen >> kind & 1;
}
