// The worker threads, which run the work of all devices. Nothing here allocates.
#pragma once

#include "graph_run/runtime/core/grid.h"
#include "graph_run/runtime/core/work.h"

struct pool_task {
    struct pool_task *next;  // in a list of tasks that are ready
    const struct work *work; // null if there is nothing to do but finish
    atomic_uint waits;       // how many dependencies are unfinished

    // Used while workers share the blocks of a kernel.
    atomic_uint sharers;
    _Atomic uint64_t next_block;
    struct grid_barrier grid_barrier;
    struct launch_trace *_Atomic trace; // the checks create it

    // Releases the tasks that waited for this one. Returns one of them for the caller to run next,
    // or null.
    struct pool_task *(*finish)(struct pool_task *task);

    struct launch_plan *plan; // null unless the task is a step of a graph
    uint32_t step;
};

// A linked list of tasks that are ready to run.
struct task_list {
    struct pool_task *first, *last;
};

static inline void task_list_append(struct task_list *ready, struct pool_task *task)
{
    task->next = NULL;
    if (ready->last)
        ready->last->next = task;
    else
        ready->first = task;
    ready->last = task;
}

// Starts the threads, if they are not running yet.
void pool_start(void);

void pool_push(struct task_list ready);

// Pushes all tasks but the first, and returns that one.
static inline struct pool_task *pool_push_others(struct task_list ready)
{
    if (ready.first != ready.last)
        pool_push((struct task_list){ready.first->next, ready.last});
    return ready.first;
}

// A worker calls these around a wait of unknown length. At least one other stays free meanwhile.
void pool_begin_blocking(void);
void pool_end_blocking(void);

bool pool_is_this_thread(void);
