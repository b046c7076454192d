#include "graph_run/runtime/core/block.h"

#include <string.h>

#include "graph_run/runtime/core/clock.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/journal.h"

enum {
    MAX_PARTIAL_TURNS = 1024,
};

_Thread_local struct block_runner *this_block;
_Alignas(256) _Thread_local char hiprt_static_shared[HIPRT_SHARED_BYTES];
_Alignas(256) _Thread_local char hiprt_dynamic_shared[HIPRT_SHARED_BYTES];

struct block_runner *block_create(void)
{
    struct block_runner *block = memory_zeroed(1, sizeof *block);
    block->stacks = fiber_reserve_stacks(MAX_LANES);
    // If the library was loaded by dlopen, the first use of its thread-local storage allocates it.
    // Do that now, and not during a launch.
    *(volatile char *)hiprt_static_shared = 0;
    if (settings.checks) {
        block->checker = access_checker_create(block);
        block->windows = access_checker_windows(block->checker);
    }
    this_block = block;
    return block;
}

// --- Scheduling lanes

static int compare_positions(const struct gpu_lane *a, const struct gpu_lane *b)
{
    uint32_t depth = MIN(MIN(a->depth, b->depth), MAX_POSITION_DEPTH);
    for (uint32_t i = 0; i < depth; i++)
        if (a->position[i] != b->position[i])
            return COMPARE(a->position[i], b->position[i]);
    return COMPARE(a->depth, b->depth);
}

static const struct gpu_lane *lanes_of(const struct block_runner *block, uint32_t wave)
{
    return &block->lanes[wave * block->kernel->wave_size];
}

// Completes an operation of the running wavefront.
static void resume_lanes(struct block_runner *block, uint64_t active)
{
    const struct gpu_lane *lanes = lanes_of(block, block->wave);
    for (uint32_t i = 0; i < block->kernel->wave_size; i++)
        block->operands[i] = (active >> i & 1) ? lanes[i].operand : 0;
    block->active = active;
    block->running = active;
}

// Those of `waiting` that are at the earliest source position.
static uint64_t earliest_lanes(const struct gpu_lane *lanes, uint64_t waiting)
{
    const struct gpu_lane *earliest = NULL;
    uint64_t active = 0;
    for (uint64_t rest = waiting; rest; rest &= rest - 1) {
        const struct gpu_lane *lane = &lanes[__builtin_ctzll(rest)];
        int order = -1;
        if (earliest)
            order = compare_positions(lane, earliest);
        if (order < 0) {
            earliest = lane;
            active = 0;
        }
        if (order <= 0)
            active |= rest & -rest;
    }
    return active;
}

// CUDA guarantees each thread progress, as when it holds a lock for which earlier lanes spin. So
// once some lanes have been passed over for long, each position has a turn.
static void resume_converged_lanes(struct block_runner *block, struct wave *wave)
{
    const struct gpu_lane *lanes = lanes_of(block, block->wave);
    uint64_t waiting = wave->at_wave_op;
    if (wave->partial_turns > MAX_PARTIAL_TURNS && is_cuda()) {
        if (!(wave->awaits_turn & waiting))
            wave->awaits_turn = waiting;
        waiting &= wave->awaits_turn;
    }
    uint64_t active = earliest_lanes(lanes, waiting);
    wave->awaits_turn &= ~active;
    wave->at_wave_op &= ~active;
    wave->partial_turns = wave->at_wave_op ? wave->partial_turns + 1 : 0;
    block->trace_clock.at_wave_op[block->wave] = block->trace_clock.now++;
    resume_lanes(block, active);
}

// A mask orders only its own lanes, and whatever was ordered before one of them.
static void tick_for_mask(struct block_runner *block, uint32_t mask)
{
    struct trace_clock *clock = &block->trace_clock;
    uint64_t now = clock->now++, joined[WARP_SIZE] = {0};
    if (mask == UINT32_MAX) {
        clock->at_wave_op[block->wave] = now;
        return;
    }
    uint64_t(*heard)[WARP_SIZE] = &clock->at_masked_op[block->wave * WARP_SIZE];
    for (uint32_t rest = mask; rest; rest &= rest - 1) {
        int lane = __builtin_ctz(rest);
        for (int i = 0; i < WARP_SIZE; i++)
            joined[i] = MAX(joined[i], heard[lane][i]);
        joined[lane] = now;
    }
    for (uint32_t rest = mask; rest; rest &= rest - 1)
        memcpy(heard[__builtin_ctz(rest)], joined, sizeof joined);
}

// Resumes the first group of lanes with one mask that has all of that mask's lanes, if there is
// one.
static void resume_masked_lanes(struct block_runner *block, struct wave *wave)
{
    const struct gpu_lane *lanes = lanes_of(block, block->wave);
    uint64_t live = wave->at_wave_op | wave->at_masked_op | wave->at_barrier;
    for (uint64_t rest = wave->at_masked_op; rest && !block->running;) {
        uint32_t mask = lanes[__builtin_ctzll(rest)].mask;
        uint64_t group = 0;
        for (uint32_t i = 0; i < block->kernel->wave_size; i++)
            group |= (uint64_t)(lanes[i].mask == mask) << i & rest;
        rest &= ~group;
        if (group == (mask & live)) {
            wave->at_masked_op &= ~group;
            if (block->checker)
                tick_for_mask(block, mask);
            resume_lanes(block, group);
        }
    }
}

// Called when no lane can run, so that one which still waits for a mask would wait for ever.
static void check_masks(const struct block_runner *block)
{
    for (uint32_t i = 0; i < block->wave_count; i++) {
        if (!block->waves[i].at_masked_op)
            continue;
        int first = __builtin_ctzll(block->waves[i].at_masked_op);
        const struct gpu_lane *lane = &lanes_of(block, i)[first];
        const char *reason = "some of those wait at a barrier or with another mask";
        if (!(lane->mask >> first & 1))
            reason = "that leaves out the lane itself";
        journal_abort(site_at(lane->mask_code),
                      "in the kernel " NAME
                      ", lane %d of warp %u waits for the lanes in the mask 0x%08x, but %s",
                      block->kernel->code->name, first, i, lane->mask, reason);
    }
}

// Wavefronts run round-robin, so that one that spins on another does not deadlock.
static bool select_next_wave(struct block_runner *block)
{
    for (uint32_t i = 0; i < block->wave_count; i++) {
        block->wave++;
        if (block->wave == block->wave_count)
            block->wave = 0;
        struct wave *wave = &block->waves[block->wave];
        block->running = wave->ready;
        wave->ready = 0;
        if (!block->running && wave->at_masked_op)
            resume_masked_lanes(block, wave);
        if (!block->running && wave->at_wave_op)
            resume_converged_lanes(block, wave);
        if (block->running)
            return true;
    }
    return false;
}

// Releases the lanes at the barrier. As on a GPU, it does not wait for lanes that have ended.
static void release_barrier(struct block_runner *block)
{
    if (block->checker)
        check_barrier(block);
    if (block->grid_barrier_code)
        grid_wait(block);
    block->grid_barrier_code = NULL;
    block->trace_clock.at_barrier = block->trace_clock.now++;
    for (uint32_t i = 0; i < block->wave_count; i++)
        block->waves[i] = (struct wave){.ready = block->waves[i].at_barrier};
    block->wave = block->wave_count - 1;
    block->counted_votes = block->votes;
    block->votes = 0;
}

// Switches to the next runnable lane, or back to the worker when the block has ended.
static void yield(struct block_runner *block, struct fiber *from)
{
    if (!block->running && !select_next_wave(block)) {
        check_masks(block);
        release_barrier(block);
        select_next_wave(block);
    }
    struct fiber *to = &block->worker;
    if (block->running) {
        block->lane = &block->lanes[block->wave * block->kernel->wave_size +
                                    (uint32_t)__builtin_ctzll(block->running)];
        block->running &= block->running - 1;
        to = &block->lane->fiber;
    }
    if (to != from)
        fiber_switch(from, to);
}

uint32_t block_lane_id(const struct block_runner *block)
{
    const uint32_t *index = block->lane->ids.index, *size = index + HIPRT_BLOCK_SIZE;
    return (index[0] + size[0] * (index[1] + size[1] * index[2])) & (block->kernel->wave_size - 1);
}

static uint64_t lane_bit(const struct block_runner *block)
{
    return UINT64_C(1) << ((uint32_t)(block->lane - block->lanes) & (block->kernel->wave_size - 1));
}

void block_sync_wave(struct block_runner *block, uint32_t operand)
{
    block->lane->operand = operand;
    block->waves[block->wave].at_wave_op |= lane_bit(block);
    yield(block, &block->lane->fiber);
}

void block_sync_mask(struct block_runner *block, uint32_t mask, uint64_t operand, void *code)
{
    struct gpu_lane *lane = block->lane;
    lane->operand = operand;
    lane->mask = mask;
    lane->mask_code = code;
    block->waves[block->wave].at_masked_op |= lane_bit(block);
    yield(block, &lane->fiber);
}

void block_barrier(struct block_runner *block)
{
    block->waves[block->wave].at_barrier |= lane_bit(block);
    yield(block, &block->lane->fiber);
}

// --- Running

// A lane's fiber is reused for every block that the worker runs.
static void lane_loop(void)
{
    fiber_started();
    for (struct block_runner *block = this_block;;) {
        block->entry(block->kernel->values, &block->lane->ids, block->windows);
        yield(block, &block->lane->fiber);
    }
}

static void run_as_fibers(struct block_runner *block)
{
    struct hiprt_size size = block->kernel->launch.block;
    struct hiprt_lane ids = block->lanes[0].ids;
    uint32_t count = 0, wave_size = block->kernel->wave_size, *index = ids.index;
    for (index[2] = 0; index[2] < size.z; index[2]++)
        for (index[1] = 0; index[1] < size.y; index[1]++)
            for (index[0] = 0; index[0] < size.x; index[0]++)
                block->lanes[count++].ids = ids;
    for (; block->fiber_count < count; block->fiber_count++)
        fiber_create(&block->lanes[block->fiber_count].fiber, block->stacks, block->fiber_count,
                     lane_loop);
    block->wave_count = (count + wave_size - 1) / wave_size;
    for (uint32_t i = 0; i < block->wave_count; i++) {
        uint32_t lanes = MIN(count - i * wave_size, wave_size);
        block->waves[i].ready = lanes < MAX_WAVE_SIZE ? (UINT64_C(1) << lanes) - 1 : UINT64_MAX;
    }
    block->wave = block->wave_count - 1;
    yield(block, &block->worker);
}

void block_begin(struct block_runner *block, struct pool_task *task)
{
    const struct kernel_work *kernel = &task->work->kernel;
    uint32_t *index = block->lanes[0].ids.index;
    block->task = task;
    block->kernel = kernel;
    block->entry = block->checker ? kernel->code->checked : kernel->code->fast;
    block->lane = block->lanes;
    block->kernel_serial++;
    memcpy(index + HIPRT_BLOCK_SIZE, &kernel->launch.block, sizeof kernel->launch.block);
    memcpy(index + HIPRT_GRID_SIZE, &kernel->launch.grid, sizeof kernel->launch.grid);
    if (block->checker)
        access_checker_begin(block->checker, task);
}

void block_run(struct block_runner *block, uint64_t first, uint64_t count)
{
    const struct kernel_work *kernel = block->kernel;
    struct hiprt_lane *ids = &block->lanes[0].ids;
    struct hiprt_size grid = kernel->launch.grid, at = {0};
    if (first)
        at = (struct hiprt_size){(uint32_t)(first % grid.x), (uint32_t)(first / grid.x % grid.y),
                                 (uint32_t)(first / grid.x / grid.y)};
    for (uint64_t i = 0; i < count; i++) {
        block->number = first + i;
        ids->index[HIPRT_BLOCK_INDEX] = at.x;
        ids->index[HIPRT_BLOCK_INDEX + 1] = at.y;
        ids->index[HIPRT_BLOCK_INDEX + 2] = at.z;
        if (kernel->code->uses_fibers)
            run_as_fibers(block);
        else
            block->entry(kernel->values, ids, block->windows);
        at.x++;
        if (at.x == grid.x) {
            at.x = 0;
            at.y++;
        }
        if (at.y == grid.y) {
            at.y = 0;
            at.z++;
        }
    }
    if (kernel->launch.attributes.cooperative)
        grid_leave(&block->task->grid_barrier);
}

void block_end(struct block_runner *block)
{
    if (block->latest_ns)
        clock_reach(block->latest_ns);
    block->latest_ns = 0;
    if (block->checker)
        access_checker_end(block->checker);
    block->kernel = NULL;
}
