#include "graph_run/runtime/core/block.h"

#include <string.h>

#include "graph_run/runtime/core/clock.h"
#include "graph_run/runtime/core/hooks.h"

_Thread_local struct block *this_block;
_Alignas(256) _Thread_local char hiprt_static_shared[HIPRT_SHARED_BYTES];
_Alignas(256) _Thread_local char hiprt_dynamic_shared[HIPRT_SHARED_BYTES];

struct block *block_create(void)
{
    struct block *block = memory_zeroed(1, sizeof *block);
    block->stacks = fiber_reserve_stacks(MAX_LANES);
    // In a library that was loaded late, the first use of these allocates them.
    *(volatile char *)hiprt_static_shared = 0;
    if (settings.checks) {
        block->checker = access_checker_create(block);
        block->windows = access_checker_windows(block->checker);
    }
    return this_block = block;
}

// --- Which lane goes next

static int compare_places(const struct lane *a, const struct lane *b)
{
    uint32_t depth = MIN(MIN(a->depth, b->depth), MAX_PLACE_DEPTH);
    for (uint32_t i = 0; i < depth; i++)
        if (a->place[i] != b->place[i])
            return COMPARE(a->place[i], b->place[i]);
    return COMPARE(a->depth, b->depth);
}

// Lets those lanes of the running wavefront go on that wait at the earliest place.
static void hold_meeting(struct block *block, struct wave *wave)
{
    const struct lane *lanes = &block->lanes[block->wave * block->kernel->wave_size];
    const struct lane *earliest = NULL;
    uint64_t met = 0;
    for (uint64_t rest = wave->meeting; rest; rest &= rest - 1) {
        const struct lane *lane = &lanes[__builtin_ctzll(rest)];
        int order = earliest ? compare_places(lane, earliest) : -1;
        if (order < 0) {
            earliest = lane;
            met = 0;
        }
        met |= order <= 0 ? rest & -rest : 0;
    }
    for (uint32_t i = 0; i < block->kernel->wave_size; i++)
        block->offers[i] = met >> i & 1 ? lanes[i].offer : 0;
    wave->meeting &= ~met;
    block->met = block->running = met;
}

// Wavefronts take turns, so that one which waits for another in a loop does not wait for ever.
static bool turn_to_next_wave(struct block *block)
{
    for (uint32_t i = 0; i < block->wave_count; i++) {
        block->wave = block->wave + 1 < block->wave_count ? block->wave + 1 : 0;
        struct wave *wave = &block->waves[block->wave];
        block->running = wave->ready;
        wave->ready = 0;
        if (!block->running && wave->meeting)
            hold_meeting(block, wave);
        if (block->running)
            return true;
    }
    return false;
}

// As on a GPU, the lanes that have ended do not count.
static void open_barrier(struct block *block)
{
    for (uint32_t i = 0; i < block->wave_count; i++)
        block->waves[i] = (struct wave){.ready = block->waves[i].at_barrier};
    block->wave = block->wave_count - 1;
    block->counted_votes = block->votes;
    block->votes = 0;
}

// Goes on with the next lane that can, or with the worker when the block has ended.
static void yield(struct block *block, struct fiber *from)
{
    if (!block->running && !turn_to_next_wave(block)) {
        open_barrier(block);
        turn_to_next_wave(block);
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

uint32_t block_lane_id(const struct block *block)
{
    const uint32_t *index = block->lane->shown.index, *size = index + HIPRT_BLOCK_SIZE;
    return (index[0] + size[0] * (index[1] + size[1] * index[2])) & (block->kernel->wave_size - 1);
}

static uint64_t lane_bit(const struct block *block)
{
    return UINT64_C(1) << ((uint32_t)(block->lane - block->lanes) & (block->kernel->wave_size - 1));
}

void block_meet(struct block *block, uint32_t offer)
{
    block->lane->offer = offer;
    block->waves[block->wave].meeting |= lane_bit(block);
    yield(block, &block->lane->fiber);
}

void block_barrier(struct block *block)
{
    block->waves[block->wave].at_barrier |= lane_bit(block);
    yield(block, &block->lane->fiber);
}

// --- Running

// One fiber serves its lane in every block that the worker ever runs.
static void serve_lane(void)
{
    fiber_started();
    for (struct block *block = this_block;;) {
        block->entry(block->kernel->values, &block->lane->shown, block->windows);
        yield(block, &block->lane->fiber);
    }
}

static void run_as_fibers(struct block *block)
{
    struct hiprt_size size = block->kernel->launch.block;
    struct hiprt_lane shown = block->lanes[0].shown;
    uint32_t count = 0, wave_size = block->kernel->wave_size, *index = shown.index;
    for (index[2] = 0; index[2] < size.z; index[2]++)
        for (index[1] = 0; index[1] < size.y; index[1]++)
            for (index[0] = 0; index[0] < size.x; index[0]++)
                block->lanes[count++].shown = shown;
    for (; block->fiber_count < count; block->fiber_count++)
        fiber_create(&block->lanes[block->fiber_count].fiber, block->stacks, block->fiber_count,
                     serve_lane);
    block->wave_count = (count + wave_size - 1) / wave_size;
    for (uint32_t i = 0; i < block->wave_count; i++) {
        uint32_t lanes = MIN(count - i * wave_size, wave_size);
        block->waves[i].ready = lanes < MAX_WAVE_WIDTH ? (UINT64_C(1) << lanes) - 1 : UINT64_MAX;
    }
    block->wave = block->wave_count - 1;
    yield(block, &block->worker);
}

void block_begin(struct block *block, const struct task *task)
{
    const struct kernel_work *kernel = &task->work->kernel;
    uint32_t *index = block->lanes[0].shown.index;
    block->task = task;
    block->kernel = kernel;
    block->entry = block->checker ? kernel->code->checked : kernel->code->fast;
    block->lane = block->lanes;
    block->turn++;
    memcpy(index + HIPRT_BLOCK_SIZE, &kernel->launch.block, sizeof kernel->launch.block);
    memcpy(index + HIPRT_GRID_SIZE, &kernel->launch.grid, sizeof kernel->launch.grid);
    if (block->checker)
        access_checker_begin(block->checker, task);
}

void block_run(struct block *block, uint64_t first, uint64_t count)
{
    const struct kernel_work *kernel = block->kernel;
    struct hiprt_size grid = kernel->launch.grid, at = {0};
    if (first)
        at = (struct hiprt_size){(uint32_t)(first % grid.x), (uint32_t)(first / grid.x % grid.y),
                                 (uint32_t)(first / grid.x / grid.y)};
    for (struct hiprt_lane *shown = &block->lanes[0].shown; count--;) {
        shown->index[HIPRT_BLOCK_INDEX] = at.x;
        shown->index[HIPRT_BLOCK_INDEX + 1] = at.y;
        shown->index[HIPRT_BLOCK_INDEX + 2] = at.z;
        if (kernel->code->uses_fibers)
            run_as_fibers(block);
        else
            block->entry(kernel->values, shown, block->windows);
        if (++at.x == grid.x) {
            at.x = 0;
            at.y = at.y + 1 < grid.y ? at.y + 1 : 0;
            at.z += !at.y;
        }
    }
}

void block_end(struct block *block)
{
    if (block->latest_ns)
        clock_reach(block->latest_ns);
    block->latest_ns = 0;
    if (block->checker)
        access_checker_end(block->checker);
}
