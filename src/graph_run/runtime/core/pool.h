// The worker threads, which run all work of all devices. Nothing here allocates.
#pragma once

#include "graph_run/runtime/core/work.h"

struct task {
    struct task *next;       // in a list of tasks that are ready
    const struct work *work; // null if there is nothing to do but finish
    atomic_uint waits;       // for how many things, before it is ready

    // While the blocks of a kernel are shared out.
    atomic_uint sharers;
    _Atomic uint64_t next_block;

    // Makes ready what waited for the task. Returns one of those, to be run at once, or null.
    struct task *(*finish)(struct task *task);

    struct plan *plan; // if the task is a step of one
    uint32_t step;
};

// Tasks that became ready.
struct ready {
    struct task *first, *last;
};

static inline void ready_add(struct ready *ready, struct task *task)
{
    task->next = NULL;
    *(ready->last ? &ready->last->next : &ready->first) = task;
    ready->last = task;
}

// Starts the threads, if they are not running yet.
void pool_start(void);

void pool_push(struct ready ready);

// Pushes all but the first, which it returns.
static inline struct task *pool_push_others(struct ready ready)
{
    if (ready.first != ready.last)
        pool_push((struct ready){ready.first->next, ready.last});
    return ready.first;
}

bool pool_is_this_thread(void);
