// The spans of one trace document, sorted into its processes and their threads.
// Nothing here knows which compiler wrote them: that is for the dialects.
#pragma once

#include "build_time/import/backend.h"
#include "build_time/import/tree.h"
#include "common/base/error.h"

struct timeline_thread {
    struct backend backend;
    // Ready after timeline_finish.
    tree templates, headers, ir;

    span_list template_spans, header_spans, header_marks, ir_spans;
    span_list waiting; // back-end spans that may still change places
    int64_t last_end_ns;
};

struct timeline_process {
    uint32_t pid;
    name_id name, thread_name;
    name_id source;   // what the front end or the first module says that it compiled
    unsigned targets; // of enum llvm_target
    int64_t events, first_ns, last_ns, shortest_span_ns;
    int64_t kind_ns[SPAN_KIND_COUNT];  // sums, for the kinds that are few
    int64_t template_work, other_work; // the counts of the totals
    uint32_t kinds_seen;               // a bit for each of those
    struct span last_module;
    VEC(struct timeline_thread) threads;
};

// Zeroed at the start, but for the first two.
struct timeline {
    const struct names *names;
    bool in_any_order; // keep the back end's spans until the end, to sort them

    bool out_of_order;     // they needed sorting, so the document must be read again
    uint64_t malformed_at; // the offset of the first event with no usable time, or 0
    bool has_too_many_threads;
    VEC(struct timeline_process) processes; // in order of pid after timeline_finish

    struct map process_index, thread_index;
    uint32_t last_process, last_thread, last_tid;
    bool has_last_thread;
};

void timeline_add(struct timeline *timeline, const struct span *spans, size_t count);

// Builds the trees, or says why the times cannot be used.
bool timeline_finish(struct timeline *timeline, struct error *error);

void timeline_free(struct timeline *timeline);

static inline bool timeline_process_has(const struct timeline_process *process, enum span_kind kind)
{
    return process->kinds_seen >> kind & 1;
}
