// Runs the blocks of a kernel, one at a time on each worker.
//
// If a kernel's threads never wait for each other, a block runs as a plain loop. Otherwise each
// thread (a lane) is a fiber, which runs until it ends or has to wait.
#pragma once

#include "graph_run/runtime/core/fiber.h"
#include "graph_run/runtime/core/pool.h"

enum {
    MAX_LANES = 1024,
    MAX_WAVE_SIZE = 64,
    WARP_SIZE = 32,
    MAX_WAVES = MAX_LANES / WARP_SIZE,
    MAX_POSITION_DEPTH = 24,
};

struct gpu_lane {
    struct hiprt_lane ids;
    struct fiber fiber;
    uint64_t operand; // its operand in the current wavefront operation
    uint32_t mask;    // the lanes that it waits for in block_sync_mask
    void *mask_code;  // where it does so

    // Its position in the source: one entry for each enclosing call. See lower/converge.h.
    uint32_t depth, position[MAX_POSITION_DEPTH];

    // The time that a GPU thread has spent reading the clock. A lane serves many threads, so the
    // thread's indexes and its kernel's serial number are kept too.
    int64_t waited_ns;
    uint32_t clock_thread[HIPRT_BLOCK_SIZE];
    uint64_t clock_kernel;
};

// The state of a wavefront's lanes, as bit masks.
struct wave {
    uint64_t ready, at_wave_op, at_masked_op, at_barrier;
    uint32_t partial_turns; // in a row, in which some waiting lanes were not resumed
    uint64_t awaits_turn;   // after many such turns: the lanes that have had none in this round
};

// The leading fields of the two structures that AMD's runtime passes to a kernel.
struct dispatch_packet {
    uint16_t header[2], block[3], unused;
    struct hiprt_size threads;
};

struct hidden_arguments {
    struct hiprt_size grid;
    uint16_t block[3], remainder[3];
};

// A worker's state for running blocks.
struct block_runner {
    struct pool_task *task;
    const struct kernel_work *kernel; // null between kernels
    hiprt_entry *entry;
    struct access_checker *checker; // null if the checks are off
    struct hiprt_window *windows;
    struct gpu_lane *lane; // the one that is running

    uint64_t kernel_serial;           // counts the kernels that this worker has begun
    int64_t start_ns, latest_ns;      // device times, set once a lane reads the clock
    uint32_t wave, wave_count;        // `wave` is the one that is running
    uint64_t running;                 // its lanes that have yet to be resumed
    uint64_t active;                  // the lanes in the last wavefront operation
    uint64_t operands[MAX_WAVE_SIZE]; // their operands, and 0 for other lanes
    int32_t votes, counted_votes;     // at the current barrier, and at the previous one
    struct wave waves[MAX_WAVES];
    void *grid_barrier_code; // the call, if the current barrier is for the whole grid

    // For the checks: the block's linear index, and a clock that ticks when threads synchronize.
    uint64_t number;
    struct trace_clock {
        uint64_t now, at_barrier, at_wave_op[MAX_WAVES];
        // When each thread last heard from each lane of its warp, through masks of a part of it.
        uint64_t at_masked_op[MAX_LANES][WARP_SIZE];
    } trace_clock;
    struct lane_path *paths; // by lane; check/barrier.c creates them

    struct dispatch_packet packet;
    struct hidden_arguments hidden;

    struct fiber worker;
    char *stacks;
    uint32_t fiber_count;
    struct gpu_lane lanes[MAX_LANES];
};

// The calling worker's state.
extern _Thread_local struct block_runner *this_block;

// A block's shared memory is thread-local storage of its worker.
EXPORT extern _Thread_local char hiprt_static_shared[], hiprt_dynamic_shared[];

// Called once on each worker.
struct block_runner *block_create(void);

void block_begin(struct block_runner *block, struct pool_task *task);
void block_run(struct block_runner *block, uint64_t first, uint64_t count);
void block_end(struct block_runner *block);

// The running lane's number in its wavefront.
uint32_t block_lane_id(const struct block_runner *block);

// Each suspends the running lane until the others arrive: the lanes of its wavefront that reach the
// same position, or all lanes of the block.
void block_sync_wave(struct block_runner *block, uint32_t operand);
void block_barrier(struct block_runner *block);

// CUDA's form: waits for the lanes in `mask` that have not ended, wherever they call it with that
// mask. `code` is the address to report if they never do.
void block_sync_mask(struct block_runner *block, uint32_t mask, uint64_t operand, void *code);
