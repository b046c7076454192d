// Work that was submitted and is not done. Streams and events are no more than tickets for it: each
// item waits for the tickets that it was given. Items are used again, and safe across threads.
#pragma once

#include "graph_run/runtime/core/pool.h"

// Stands for the completion of an item. A zeroed ticket is done.
struct ticket {
    struct item *item;
    uint64_t generation;
};

struct item {
    struct task task; // first, so that either leads to the other
    _Atomic uint64_t generation;
    struct work *work; // released on completion
    int64_t *stamp_ns; // gets the time of completion
    struct task *first_waiter;
    VEC(struct task *) other_waiters;
    atomic_bool is_slept_on;

    // For the launch of a graph, and for each of its event nodes.
    struct plan *plan;
    struct item *next;
    struct ticket awaited;
    uint32_t step;
};

// Has the threads and a stock of items ready.
void queue_prepare(void);

// It takes over the reference to `work`, which may be null. It is held until item_release.
struct item *item_create(struct work *work);
void item_release(struct item *item);

// Usually called when its task finishes. Returns a task for the caller to run, or null.
struct task *item_complete(struct item *item);

static inline struct ticket item_ticket(struct item *item)
{
    return (struct ticket){item, item->generation};
}

static inline bool ticket_is_done(struct ticket ticket)
{
    return !ticket.item || ticket.item->generation != ticket.generation;
}

// The task must be waiting for something else as well.
void task_wait_for(struct task *task, struct ticket ticket);

// For a call, whose lock it lets go of meanwhile. Any handle may be gone afterwards.
void ticket_wait(struct ticket ticket);

// Afterwards, the item will not write its time of completion.
void ticket_drop_stamp(struct ticket ticket);

// At the program's end, gives pending work some time. Returns whether it is all done.
bool queue_drain(void);
