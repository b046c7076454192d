// What the workers share while they trace one launch of a kernel, and its findings. Thread-safe.
#pragma once

#include "graph_run/runtime/check/probe.h"
#include "graph_run/runtime/check/shadow.h"
#include "graph_run/runtime/core/pool.h"

// An access and where it went.
struct located_access {
    uint64_t record;
    enum traced_space space;
    uintptr_t address; // in shared memory, the offset
};

struct traced_instruction {
    void *code;
    unsigned kind;
};

struct launch_trace {
    const struct pool_task *task;
    uint64_t serial; // of the shadow's content, and unique in the process
    uint32_t block_threads;
    uint64_t thread_mask;
    unsigned time_shift;
    uint64_t max_time;
    atomic_uint waiter_count; // workers that wait for a run of another to end
    atomic_bool has_race, has_gap;
    _Atomic uint32_t *_Atomic release_times; // by block: its last synchronizing global write

    struct launch_shadow shadow;

    spinlock lock;
    VEC(struct traced_instruction) instructions;
    struct map instruction_ids;
    struct located_access unwritten; // the first uninitialized read
};

// Creates the task's trace if it has none.
struct launch_trace *launch_trace_of(struct pool_task *task);

// The bits that all records of the probe's instruction have. They are never 0.
uint64_t launch_trace_record(struct launch_trace *launch, const struct access_probe *probe);

void launch_trace_release(struct launch_trace *launch, uint64_t block, uint32_t time);

void launch_trace_report_race(struct launch_trace *launch, uint64_t earlier,
                              struct located_access access);

// The finding waits for the end of the launch, since a race may turn out to be the cause.
void launch_trace_note_unwritten(struct launch_trace *launch, struct located_access access);

// Says that some accesses go unchecked for races. `reason` completes a sentence about the kernel.
void launch_trace_report_gap(struct launch_trace *launch, const char *reason);

// Called when a graph's launch has ended. Reports what its nodes left for then.
void launch_trace_end_graph(struct launch_plan *plan, bool has_race);
