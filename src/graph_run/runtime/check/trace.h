// `kernel-race` and `uninitialized-read`, which need to see each access of each thread.
//
// Each word of memory has a record of its last write, and of one read (shadow.h). An access races
// with those unless something orders the two threads: a barrier, an operation of their common
// wavefront, or atomic or volatile accesses. For the last, it is enough that the first thread's
// side wrote that way afterwards and the second's has read that way. This misses races rather than
// invent them.
#pragma once

#include "graph_run/runtime/check/access_log.h"
#include "graph_run/runtime/core/block.h"

// Each worker has one. It adds the accesses of global memory to `log`.
struct access_tracer *tracer_create(struct block_runner *block, struct share_log *log);

// Called before an access within the probe's memory. It may open the probe's window for a run.
// Returns `pointer`.
void *trace_access(void *pointer, size_t size, struct access_tracer *tracer,
                   struct access_probe *probe);

// A write keeps its words locked until this is called, or trace_access, by when it has happened.
void trace_finish_access(struct access_tracer *tracer);

// Closes the window of a probe that has a `page`.
void trace_end_run(struct access_tracer *tracer, struct access_probe *probe);

// Called after a worker has run its share of a kernel's blocks.
void trace_end_share(struct access_tracer *tracer);
