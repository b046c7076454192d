#include "graph_run/runtime/core/grid.h"

#include "graph_run/runtime/core/block.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/spinlock.h"

// The parts of a barrier's phase.
enum {
    HAS_ENDED_BLOCK = 1,
    OPENING = 2, // added each time that the barrier opens
};

static void wait_for_opening(const struct block_runner *block, unsigned phase)
{
    struct grid_barrier *barrier = &block->task->grid_barrier;
    pool_begin_blocking();
    for (unsigned seen = barrier->phase; seen / OPENING == phase / OPENING; seen = barrier->phase) {
        if (seen & HAS_ENDED_BLOCK)
            journal_abort(site_at(block->grid_barrier_code),
                          "the kernel " NAME " would hang: one block waits for the grid, and "
                          "another has ended without reaching that barrier",
                          block->kernel->code->name);
        futex_wait(&barrier->phase, seen);
    }
    pool_end_blocking();
}

void grid_wait(struct block_runner *block)
{
    struct grid_barrier *barrier = &block->task->grid_barrier;
    if (block->checker)
        access_checker_pause(block->checker);
    unsigned phase = barrier->phase;
    unsigned arrivals = ++barrier->arrivals;
    if (arrivals < block->kernel->block_count) {
        wait_for_opening(block, phase);
        return;
    }
    if (block->task->trace)
        trace_open_grid_barrier(block->task);
    barrier->arrivals = 0;
    barrier->phase += OPENING;
    futex_wake(&barrier->phase, INT_MAX);
}

void grid_leave(struct grid_barrier *barrier)
{
    barrier->phase |= HAS_ENDED_BLOCK;
    futex_wake(&barrier->phase, INT_MAX);
}
