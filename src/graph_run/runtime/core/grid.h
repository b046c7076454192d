// The barrier across the blocks of a cooperative launch. A block that waits there keeps its worker,
// and the pool starts others for the blocks that have yet to run.
#pragma once

#include <stdatomic.h>

struct block_runner;

struct grid_barrier {
    atomic_uint arrivals;
    atomic_uint phase; // a futex; 0 at the start of a launch
};

// Called when all lanes of the block are at the barrier. Returns once all blocks are.
void grid_wait(struct block_runner *block);

// Called when a block of a cooperative launch has ended.
void grid_leave(struct grid_barrier *barrier);
