// What CUDA's votes, shuffles and tiles are made of. client/cuda/kernkit/threads.h has the rest.
#include "graph_run/runtime/core/block.h"

enum {
    LARGE_TILE_COUNT = 2 * MAX_LANES / (2 * WARP_SIZE), // of all sizes from two warps up
};

EXPORT uint32_t hiprt_wave_cuda_active_mask(void)
{
    block_sync_wave(this_block, 0);
    return (uint32_t)this_block->active;
}

// Returns the lanes that took part. Their operands can be read until the lane next waits. The
// mask says whom it waits for, so like a barrier it needs no position in the source.
EXPORT uint32_t hiprt_block_cuda_exchange(uint32_t mask, uint64_t operand)
{
    block_sync_mask(this_block, mask, operand, __builtin_return_address(0));
    return (uint32_t)this_block->active;
}

EXPORT uint64_t hiprt_lane_cuda_operand(uint32_t lane)
{
    return this_block->operands[lane % WARP_SIZE];
}

EXPORT uint32_t hiprt_lane_cuda_lanes_with(uint64_t operand)
{
    const struct block_runner *block = this_block;
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < WARP_SIZE; i++)
        lanes |= (uint32_t)(block->operands[i] == operand) << i;
    return lanes & (uint32_t)block->active;
}

// --- Tiles of several warps

static _Thread_local struct {
    uint32_t arrivals[LARGE_TILE_COUNT]; // only ever grows, so it needs no reset between blocks
    uint64_t operands[MAX_LANES];
} tiles;

static void sync_tile(struct block_runner *block, uint32_t size, uint32_t thread)
{
    uint32_t *arrivals = &tiles.arrivals[(MAX_LANES + thread) / size];
    uint32_t round = *arrivals / size;
    *arrivals += 1;
    // The checks know no order between some warps, so this counts as a barrier of the block.
    if (*arrivals % size == 0)
        block->trace_clock.at_barrier = block->trace_clock.now++;
    while (*arrivals / size == round)
        block_sync_wave(block, 0);
}

// Waits for the tile's threads, and returns the operand of the one at `rank`.
EXPORT uint64_t hiprt_wave_cuda_tile_exchange(uint32_t size, uint64_t operand, uint32_t rank)
{
    struct block_runner *block = this_block;
    uint32_t thread = (uint32_t)(block->lane - block->lanes);
    tiles.operands[thread] = operand;
    sync_tile(block, size, thread);
    uint64_t result = tiles.operands[thread - thread % size + rank];
    sync_tile(block, size, thread);
    return result;
}
