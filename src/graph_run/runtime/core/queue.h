// Submitted work that has not finished. Streams and events are only tickets for such items, and
// each item waits for the tickets that it was given. Items are recycled. Thread-safe.
#pragma once

#include "graph_run/runtime/core/pool.h"

// Refers to the completion of an item. A zeroed ticket counts as done.
struct queue_ticket {
    struct queue_item *item;
    uint64_t generation;
    uint64_t serial; // the item's
};

struct queue_item {
    struct pool_task task; // first, so that a task pointer converts to its item
    _Atomic uint64_t generation;
    uint64_t serial;       // names it to the checks, even after it is recycled
    struct work *work;     // released on completion
    int64_t *timestamp_ns; // gets the time of completion
    struct pool_task *first_waiter;
    VEC(struct pool_task *) other_waiters;
    atomic_bool has_sleeper;

    // For the launch of a graph, and for each of its event nodes.
    struct launch_plan *plan;
    struct queue_item *next;
    struct queue_ticket awaited;
    uint32_t step;
};

// Starts the workers and preallocates items.
void queue_prepare(void);

// Takes over the reference to `work`, which may be null. The item does not run until item_release.
struct queue_item *item_create(struct work *work);
void item_release(struct queue_item *item);

// Usually called when its task finishes. Returns a task for the caller to run, or null.
struct pool_task *item_complete(struct queue_item *item);

static inline struct queue_ticket item_ticket(struct queue_item *item)
{
    return (struct queue_ticket){item, item->generation, item->serial};
}

static inline bool ticket_is_done(struct queue_ticket ticket)
{
    return !ticket.item || ticket.item->generation != ticket.generation;
}

// Makes the task wait for the ticket. The task must still have another unfinished dependency. It is
// an item's, or a step of a plan.
void task_wait_for(struct pool_task *task, struct queue_ticket ticket);

// Blocks an API call until the ticket is done. The API lock is released meanwhile, so any handle
// may have been destroyed on return. A call that only finds a ticket done, and tells the program
// so, calls this too, because that orders work.
void ticket_wait(struct queue_ticket ticket);

// Stops the item from writing its completion time.
void ticket_cancel_timestamp(struct queue_ticket ticket);

// At exit, waits a limited time for pending work. Returns whether all of it finished.
bool queue_drain(void);
