// Runs the blocks of a kernel, one at a time on each worker.
//
// A kernel whose threads never wait for each other runs a block as a plain loop. In any other each
// thread, a lane, is a fiber, which runs until it ends or has to wait.
#pragma once

#include "graph_run/runtime/core/fiber.h"
#include "graph_run/runtime/core/pool.h"

enum {
    MAX_LANES = 1024,
    MAX_WAVE_WIDTH = 64,
    MAX_WAVES = MAX_LANES / 32,
    MAX_PLACE_DEPTH = 24,
};

struct lane {
    struct hiprt_lane shown;
    struct fiber fiber;
    uint32_t offer;                         // to its wavefront
    uint32_t depth, place[MAX_PLACE_DEPTH]; // see src/lower/converge.h

    // The time that it has spent by reading the clock, and the thread that this is about.
    int64_t waited_ns;
    uint32_t waiter[HIPRT_BLOCK_SIZE];
    uint64_t waiter_turn;
};

// Sets of lanes, as bits.
struct wave {
    uint64_t ready, meeting, at_barrier;
};

// The starts of what AMD's runtime hands to a kernel.
struct dispatch_packet {
    uint16_t header[2], block[3], unused;
    struct hiprt_size threads;
};

struct hidden_arguments {
    struct hiprt_size grid;
    uint16_t block[3], remainder[3];
};

struct block {
    const struct task *task;
    const struct kernel_work *kernel;
    hiprt_entry *entry;
    struct access_checker *checker; // under the checks
    struct hiprt_window *windows;
    struct lane *lane; // the one that is running

    uint64_t turn;                   // how many kernels it has begun
    int64_t start_ns, latest_ns;     // of the clock, once a lane has read it
    uint32_t wave, wave_count;       // the one that is running
    uint64_t running;                // its lanes that have yet to go on
    uint64_t met;                    // those that came to the last meeting together
    uint32_t offers[MAX_WAVE_WIDTH]; // what they brought, and 0 for the others
    int32_t votes, counted_votes;    // at the barrier that is filling, and at the last
    struct wave waves[MAX_WAVES];

    struct dispatch_packet packet;
    struct hidden_arguments hidden;

    struct fiber worker;
    char *stacks;
    uint32_t fiber_count;
    struct lane lanes[MAX_LANES];
};

// This worker's.
extern _Thread_local struct block *this_block;

// A block's shared memory is its worker's.
EXPORT extern _Thread_local char hiprt_static_shared[], hiprt_dynamic_shared[];

// Once for each worker.
struct block *block_create(void);

void block_begin(struct block *block, const struct task *task);
void block_run(struct block *block, uint64_t first, uint64_t count);
void block_end(struct block *block);

// The running lane's number in its wavefront.
uint32_t block_lane_id(const struct block *block);

// Each stops the running lane until the others have come. A meeting is with those of its wavefront
// that come to the same place.
void block_meet(struct block *block, uint32_t offer);
void block_barrier(struct block *block);
