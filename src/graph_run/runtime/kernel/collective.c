// Collective operations of a wavefront, a block or a grid: votes, shuffles and barriers.
#include "graph_run/runtime/core/block.h"
#include "graph_run/runtime/core/journal.h"

EXPORT void hiprt_wave_enter(uint32_t position)
{
    struct gpu_lane *lane = this_block->lane;
    if (lane->depth < MAX_POSITION_DEPTH)
        lane->position[lane->depth] = position;
    lane->depth++;
}

EXPORT void hiprt_wave_leave(void)
{
    this_block->lane->depth--;
}

EXPORT void hiprt_wave_meet(uint32_t position)
{
    hiprt_wave_enter(position);
    block_sync_wave(this_block, 0);
    hiprt_wave_leave();
}

EXPORT void hiprt_wave_amdgcn_wave_barrier(void)
{
    block_sync_wave(this_block, 0);
}

EXPORT void hiprt_wave_amdgcn_s_sleep(void)
{
    block_sync_wave(this_block, 0);
}

// --- Votes

EXPORT uint64_t hiprt_wave_ballot(uint32_t vote)
{
    struct block_runner *block = this_block;
    block_sync_wave(block, vote);
    uint64_t votes = 0;
    for (uint32_t i = 0; i < block->kernel->wave_size; i++)
        votes |= (uint64_t)(block->operands[i] != 0) << i;
    return votes;
}

EXPORT int hiprt_wave_ockl_wfany_i32(uint32_t vote)
{
    return hiprt_wave_ballot(vote) != 0;
}

EXPORT int hiprt_wave_ockl_wfall_i32(uint32_t vote)
{
    return hiprt_wave_ballot(!vote) == 0;
}

EXPORT int hiprt_wave_ockl_activelane_u32(void)
{
    uint64_t active = hiprt_wave_ballot(1);
    return __builtin_popcountll(active & ((UINT64_C(1) << block_lane_id(this_block)) - 1));
}

// --- Shuffles. Reading from an inactive lane gives 0.

EXPORT uint32_t hiprt_wave_amdgcn_readlane(uint32_t value, uint32_t source)
{
    struct block_runner *block = this_block;
    block_sync_wave(block, value);
    return (uint32_t)block->operands[source & (block->kernel->wave_size - 1)];
}

EXPORT uint32_t hiprt_wave_amdgcn_readfirstlane(uint32_t value)
{
    struct block_runner *block = this_block;
    block_sync_wave(block, value);
    return (uint32_t)block->operands[__builtin_ctzll(block->active)];
}

EXPORT uint32_t hiprt_wave_amdgcn_ds_bpermute(uint32_t address, uint32_t value)
{
    return hiprt_wave_amdgcn_readlane(value, address / 4);
}

// Each lane writes to the lane at `address`. If several write to one lane, the highest wins.
EXPORT uint32_t hiprt_wave_amdgcn_ds_permute(uint32_t address, uint32_t value)
{
    struct block_runner *block = this_block;
    uint32_t own = block_lane_id(block);
    uint32_t sender = MAX_WAVE_SIZE;
    block_sync_wave(block, address / 4 % block->kernel->wave_size + 1);
    for (uint32_t i = 0; i < block->kernel->wave_size; i++)
        if (block->operands[i] == own + 1)
            sender = i;
    block_sync_wave(block, value);
    return sender < MAX_WAVE_SIZE ? (uint32_t)block->operands[sender] : 0;
}

static uint32_t quad_source(uint32_t lane, uint32_t pattern)
{
    return (lane & ~3U) | (pattern >> (lane & 3) * 2 & 3);
}

EXPORT uint32_t hiprt_wave_amdgcn_ds_swizzle(uint32_t value, uint32_t pattern)
{
    uint32_t lane = block_lane_id(this_block);
    if (pattern & 0x8000)
        return hiprt_wave_amdgcn_readlane(value, quad_source(lane, pattern));
    // The pattern holds three 5-bit masks: and, or, xor.
    uint32_t masked = (((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31;
    return hiprt_wave_amdgcn_readlane(value, (lane & 32) | masked);
}

// The source lane of a DPP (data-parallel primitive) move, or -1. A row has 16 lanes.
static int dpp_source(int lane, int control)
{
    int row = lane & ~15, column = lane & 15, amount = control & 15;
    if (control < 0x100)
        return (int)quad_source((uint32_t)lane, (uint32_t)control);
    // These controls hold their amount in the low four bits.
    if (control < 0x130 || control >= 0x150)
        control &= ~15;
    switch (control) {
    case 0x100: // row_shl
        return column + amount < 16 ? lane + amount : -1;
    case 0x110: // row_shr
        return column >= amount ? lane - amount : -1;
    case 0x120: // row_ror
        return row | ((column - amount) & 15);
    case 0x130: // wave_shl
        return lane < 63 ? lane + 1 : -1;
    case 0x134: // wave_rol
        return (lane + 1) & 63;
    case 0x138: // wave_shr
        return lane - 1;
    case 0x13C: // wave_ror
        return (lane - 1) & 63;
    case 0x140: // row_mirror
        return lane ^ 15;
    case 0x141: // row_half_mirror
        return lane ^ 7;
    case 0x142: // row_bcast:15
        return row - 1;
    case 0x143: // row_bcast:31
        return lane >= 32 ? 31 : -1;
    case 0x150: // row_share
        return row | amount;
    default: // row_xmask
        return lane ^ amount;
    }
}

EXPORT uint32_t hiprt_wave_amdgcn_update_dpp(uint32_t old, uint32_t value, int control,
                                             uint32_t row_mask, uint32_t bank_mask,
                                             bool bound_control)
{
    struct block_runner *block = this_block;
    int lane = (int)block_lane_id(block);
    int source = dpp_source(lane, control);
    block_sync_wave(block, value);
    if (!(row_mask >> lane / 16 & 1) || !(bank_mask >> lane / 4 % 4 & 1))
        return old;
    if (source >= 0 && (block->active >> source & 1))
        return (uint32_t)block->operands[source];
    return bound_control ? 0 : old;
}

EXPORT uint32_t hiprt_wave_amdgcn_mov_dpp(uint32_t value, int control, uint32_t row_mask,
                                          uint32_t bank_mask, bool bound_control)
{
    return hiprt_wave_amdgcn_update_dpp(0, value, control, row_mask, bank_mask, bound_control);
}

// --- Barriers

EXPORT void hiprt_block_amdgcn_s_barrier(void)
{
    block_barrier(this_block);
}

EXPORT int32_t hiprt_block_ockl_wgred_add_i32(int32_t vote)
{
    struct block_runner *block = this_block;
    block->votes += vote;
    block_barrier(block);
    return block->counted_votes;
}

// HIP passes only 0 or 1 to these two.
EXPORT int hiprt_block_ockl_wgred_and_i32(int32_t vote)
{
    return hiprt_block_ockl_wgred_add_i32(!vote) == 0;
}

EXPORT int hiprt_block_ockl_wgred_or_i32(int32_t vote)
{
    return hiprt_block_ockl_wgred_add_i32(vote != 0) != 0;
}

EXPORT int hiprt_pure_ockl_grid_is_valid(void)
{
    return this_block->kernel->launch.attributes.cooperative != 0;
}

EXPORT void hiprt_block_ockl_grid_sync(void)
{
    struct block_runner *block = this_block;
    block->grid_barrier_code = __builtin_return_address(0);
    if (!block->kernel->launch.attributes.cooperative)
        journal_abort(site_at(block->grid_barrier_code),
                      "the kernel " NAME " waits for the grid, which needs a cooperative launch",
                      block->kernel->code->name);
    block_barrier(block);
}
