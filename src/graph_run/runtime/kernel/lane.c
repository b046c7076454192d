// Builtins that involve one thread of a kernel: its indexes, the clock, malloc and free, and
// aborts.
#include "graph_run/runtime/core/block.h"
#include "graph_run/runtime/core/clock.h"
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/variable.h"

enum {
    MIN_TICK_NS = 50,
    MAX_TICK_NS = 50000000,
    TICK_GROWTH = 16, // each read adds 1/16 of the time that the thread has waited
};

EXPORT uint32_t hiprt_lane_index(uint32_t offset)
{
    return offset < HIPRT_INDEX_COUNT ? this_block->lane->ids.index[offset] : 0;
}

EXPORT uint32_t hiprt_lane_ockl_lane_u32(void)
{
    return block_lane_id(this_block);
}

EXPORT uint32_t hiprt_lane_amdgcn_mbcnt_lo(uint32_t mask, uint32_t base)
{
    uint64_t below = (UINT64_C(1) << block_lane_id(this_block)) - 1;
    return base + (uint32_t)__builtin_popcountll(mask & below);
}

EXPORT uint32_t hiprt_lane_amdgcn_mbcnt_hi(uint32_t mask, uint32_t base)
{
    uint64_t below = (UINT64_C(1) << block_lane_id(this_block)) - 1;
    return base + (uint32_t)__builtin_popcountll(mask & below >> 32);
}

EXPORT void *hiprt_pure_variable(char *address)
{
    return variable_address(address, this_block->task->work->device);
}

EXPORT uint32_t hiprt_pure_amdgcn_wavefrontsize(void)
{
    return this_block->kernel->wave_size;
}

EXPORT uint32_t hiprt_pure_amdgcn_groupstaticsize(void)
{
    return this_block->kernel->code->shared_bytes;
}

EXPORT bool hiprt_pure_amdgcn_is_shared(const char *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)hiprt_static_shared < HIPRT_SHARED_BYTES ||
           (uintptr_t)pointer - (uintptr_t)hiprt_dynamic_shared < HIPRT_SHARED_BYTES;
}

EXPORT bool hiprt_pure_amdgcn_is_private(const char *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)__builtin_frame_address(0) < FIBER_STACK_BYTES &&
           !allocation_at(pointer).self && !hiprt_pure_amdgcn_is_shared(pointer);
}

// clang reads a block's and a grid's size from these two.
EXPORT const void *hiprt_pure_amdgcn_dispatch_ptr(void)
{
    const struct hiprt_launch *launch = &this_block->kernel->launch;
    struct hiprt_size block = launch->block, grid = launch->grid;
    this_block->packet =
        (struct dispatch_packet){.block = {(uint16_t)block.x, (uint16_t)block.y, (uint16_t)block.z},
                                 .threads = {grid.x * block.x, grid.y * block.y, grid.z * block.z}};
    return &this_block->packet;
}

EXPORT const void *hiprt_pure_amdgcn_implicitarg_ptr(void)
{
    const struct hiprt_launch *launch = &this_block->kernel->launch;
    struct hiprt_size block = launch->block;
    this_block->hidden = (struct hidden_arguments){
        .grid = launch->grid, .block = {(uint16_t)block.x, (uint16_t)block.y, (uint16_t)block.z}};
    return &this_block->hidden;
}

// --- The clock

// On a GPU, threads that busy-wait on the clock all wait at the same time. Here they run in turn,
// so each has its own clock, which advances faster the more it is read. A wait of seconds then ends
// after a few hundred reads.
static int64_t read_clock_ns(void)
{
    struct block_runner *block = this_block;
    struct gpu_lane *lane = block->lane;
    if (!block->latest_ns)
        block->start_ns = clock_device_ns();
    if (lane->clock_kernel != block->kernel_serial ||
        memcmp(lane->clock_thread, lane->ids.index, sizeof lane->clock_thread) != 0) {
        memcpy(lane->clock_thread, lane->ids.index, sizeof lane->clock_thread);
        lane->clock_kernel = block->kernel_serial;
        lane->waited_ns = 0;
    }
    lane->waited_ns += MIN_TICK_NS + MIN(lane->waited_ns / TICK_GROWTH, MAX_TICK_NS);
    block->latest_ns = MAX(block->latest_ns, block->start_ns + lane->waited_ns);
    return block->start_ns + lane->waited_ns;
}

EXPORT int64_t hiprt_lane_readcyclecounter(void)
{
    return read_clock_ns() * (CLOCK_SHADER_KHZ / 100000) / 10;
}

EXPORT int64_t hiprt_lane_readsteadycounter(void)
{
    return read_clock_ns() / (1000000 / CLOCK_WALL_KHZ);
}

ALIAS(hiprt_lane_amdgcn_s_memtime, hiprt_lane_readcyclecounter);
ALIAS(hiprt_lane_ockl_cyclectr_u64, hiprt_lane_readcyclecounter);
ALIAS(hiprt_lane_amdgcn_s_memrealtime, hiprt_lane_readsteadycounter);
ALIAS(hiprt_lane_ockl_steadyctr_u64, hiprt_lane_readsteadycounter);

// --- malloc and free

EXPORT void *hiprt_lane_ockl_dm_alloc(size_t size)
{
    if (!size)
        return NULL;
    struct allocation *allocation = allocation_create((struct allocation){
        .size = size,
        .memory = HIPRT_MEMORY_DEVICE,
        .created_at = site_at(__builtin_return_address(0)),
    });
    return allocation ? allocation->start : NULL;
}

EXPORT void hiprt_lane_ockl_dm_dealloc(void *pointer)
{
    struct allocation found = allocation_at(pointer);
    if (found.is_outstanding && found.start == pointer && found.origin == ORIGIN_CALL &&
        !found.pool)
        allocation_free(found.self, site_at(__builtin_return_address(0)));
}

// --- Stopping the program

EXPORT void hiprt_lane_refuse(const char *what)
{
    journal_refuse(site_at(__builtin_return_address(0)),
                   "the kernel " NAME " uses %s, which cannot run on a CPU",
                   this_block->kernel->code->name, what);
}

EXPORT void hiprt_lane_trap(void)
{
    const uint32_t *index = this_block->lane->ids.index, *block = index + HIPRT_BLOCK_INDEX;
    journal_abort(site_at(__builtin_return_address(0)),
                  "the kernel " NAME " aborted in thread (%u, %u, %u) of block (%u, %u, %u)",
                  this_block->kernel->code->name, index[0], index[1], index[2], block[0], block[1],
                  block[2]);
}
