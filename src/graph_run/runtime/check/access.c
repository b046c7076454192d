// Checks each memory access of the task that a worker runs against its allocation, and passes it on
// to be traced and logged.
//
// Each load or store instruction of a kernel has a probe, which caches the bounds of the memory
// that it last accessed, and a window, within which the kernel does not call the runtime. The
// window is all of a memory that cannot race, or else a run that the tracer has opened.
#include <pthread.h>

#include "graph_run/runtime/check/escape.h"
#include "graph_run/runtime/check/fault.h"
#include "graph_run/runtime/check/stream_race.h"
#include "graph_run/runtime/check/trace.h"
#include "graph_run/runtime/check/written.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/transfer.h"
#include "graph_run/runtime/graph/order.h"
#include "graph_run/runtime/graph/plan.h"

enum {
    PROBE_COUNT = 4 * HIPRT_INLINE_WINDOWS, // the rest serve accesses with no inline window
    SCRATCH_BYTES = 1 << 16,
};

struct access_checker {
    struct hiprt_window windows[HIPRT_INLINE_WINDOWS]; // first: kernels pass their address back
    struct access_probe probes[PROBE_COUNT];
    index_list probes_in_use;
    struct map probe_ids; // by code
    const struct block_runner *block;
    uintptr_t stack, stack_size;

    const struct pool_task *task;
    struct access_tracer *tracer;
    struct share_log log;

    // An invalid access is redirected here.
    _Alignas(256) char scratch[SCRATCH_BYTES];
};

static const struct hiprt_window closed_window = {.next = HIPRT_NOWHERE};

struct access_checker *access_checker_create(struct block_runner *block)
{
    struct access_checker *checker =
        aligned_alloc(_Alignof(struct access_checker), sizeof *checker);
    if (!checker)
        memory_exhausted();
    memset(checker, 0, sizeof *checker);
    checker->block = block;
    checker->tracer = tracer_create(block, &checker->log);
    for (size_t i = 0; i < HIPRT_INLINE_WINDOWS; i++)
        checker->windows[i] = closed_window;
    pthread_attr_t attributes;
    void *stack = NULL;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &stack, &checker->stack_size);
        pthread_attr_destroy(&attributes);
    }
    // Thread-local storage, which holds shared memory, lies above the frames and must be left out.
    checker->stack = (uintptr_t)stack;
    checker->stack_size = (uintptr_t)__builtin_frame_address(0) + BITMAP_PAGE - checker->stack;
    return checker;
}

struct hiprt_window *access_checker_windows(struct access_checker *checker)
{
    return checker->windows;
}

// --- A worker's share of a task

void access_checker_begin(struct access_checker *checker, const struct pool_task *task)
{
    checker->task = task;
}

void access_checker_pause(struct access_checker *checker)
{
    trace_finish_access(checker->tracer);
}

// Gives the ranges to the rules that compare tasks.
static void hand_over_ranges(const struct pool_task *task, const access_range_list *ranges)
{
    stream_race_add_task(task, ranges);
    bool needs_log = escape_needs_log(task->work);
    if (task->plan && (needs_log || order_is_concurrent(task->plan->topology->order, task->step))) {
        struct access_log *log = &task->plan->access_log;
        spin_lock(&log->lock);
        VEC_EACH (range, ranges) {
            range->step = task->step;
            VEC_PUSH(&log->ranges, *range);
        }
        spin_unlock(&log->lock);
        return;
    }
    VEC_EACH (range, ranges) {
        if (needs_log)
            escape_add_range(task->work, *range);
        else
            free(range->bits);
    }
}

void access_checker_end(struct access_checker *checker)
{
    trace_end_share(checker->tracer);
    VEC_EACH (id, &checker->probes_in_use) {
        access_log_flush(&checker->log, &checker->probes[*id]);
        checker->probes[*id] = (struct access_probe){0};
        if (*id < HIPRT_INLINE_WINDOWS)
            checker->windows[*id] = closed_window;
    }
    checker->probes_in_use.count = 0;
    if (checker->probe_ids.count)
        map_free(&checker->probe_ids);
    if (!checker->log.ranges.count)
        return;
    hand_over_ranges(checker->task, &checker->log.ranges);
    checker->log.ranges.count = 0;
    map_free(&checker->log.bitmap_ids);
}

// --- Finding the memory that an access belongs to

// Whether the step is unordered with a node that allocates or frees the memory. That is reported as
// a race, since whether the memory is live at this moment is chance.
static bool races_with_lifetime(const struct pool_task *task, const struct allocation *allocation)
{
    const struct launch_plan *plan = task->plan;
    if (!plan)
        return false;
    VEC_EACH (id, &plan->topology->resource_steps) {
        const struct work *work = plan->steps[*id].work;
        if (work->kind >= HIPRT_ALLOCATE && work->allocation == allocation->self &&
            !order_has_path(plan->topology->order, *id, task->step))
            return true;
    }
    return false;
}

// Reports the access if it is invalid. Returns whether it is valid.
static bool check_access(const struct memory_fault *access, const struct allocation *allocation)
{
    bool is_in_bounds =
        allocation->self &&
        allocation_contains(allocation, address_pointer(access->address), access->size);
    if (is_in_bounds && (allocation->is_live || races_with_lifetime(access->task, allocation)))
        return true;
    report_task_fault(access, allocation);
    return false;
}

// Binds the probe to the `size` bytes at `start`, if they contain the access.
static bool bind_within(struct access_probe *probe, const struct memory_fault *access,
                        uintptr_t start, size_t size)
{
    if (access->address - start > size || access->size > size - (access->address - start))
        return false;
    probe->start = start;
    probe->end = start + size;
    probe->space = SPACE_NONE;
    probe->written = NULL;
    return true;
}

// Memory that no other block can access: stacks, kernel arguments and the worker's own state.
static bool bind_to_private(const struct access_checker *checker, struct access_probe *probe,
                            const struct memory_fault *access)
{
    const struct block_runner *block = checker->block;
    const struct kernel_work *kernel = block->kernel;
    return bind_within(probe, access, checker->stack, checker->stack_size) ||
           bind_within(probe, access, (uintptr_t)block->stacks,
                       (size_t)MAX_LANES * FIBER_STACK_BYTES) ||
           bind_within(probe, access, (uintptr_t)kernel->values, kernel->code->argument_bytes) ||
           bind_within(probe, access, (uintptr_t)block, sizeof *block);
}

// Binds the probe to the memory that contains the access. Returns false if the access must be
// redirected.
static bool bind_probe(const struct access_checker *checker, struct access_probe *probe,
                       const struct memory_fault *access)
{
    const struct kernel_work *kernel = checker->block->kernel;
    const uintptr_t parts[] = {(uintptr_t)hiprt_static_shared, (uintptr_t)hiprt_dynamic_shared};
    const size_t sizes[] = {kernel->code->shared_bytes, kernel->launch.shared_bytes};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (access->address - parts[i] >= HIPRT_SHARED_BYTES)
            continue;
        if (bind_within(probe, access, parts[i], sizes[i])) {
            probe->space = i ? SPACE_DYNAMIC_SHARED : SPACE_STATIC_SHARED;
            return true;
        }
        report_shared_memory_fault(access, i, access->address - parts[i], sizes[i]);
        return false;
    }
    if (bind_to_private(checker, probe, access))
        return true;
    struct allocation found = allocation_at(address_pointer(access->address));
    // A stale access goes ahead after its finding, because freed memory stays mapped.
    bool is_valid = check_access(access, &found);
    if (!is_valid && !found.self)
        return false;
    if (!bind_within(probe, access, (uintptr_t)found.start, found.size))
        return false;
    if (is_valid && found.origin != ORIGIN_CONSTANT) {
        probe->space = SPACE_GLOBAL;
        probe->written = found.written;
    }
    return true;
}

// Readies the probe for an access outside the memory that it was bound to. Returns false if the
// access must be redirected.
static bool rebind_probe(struct access_checker *checker, uint32_t id,
                         const struct memory_fault *access, unsigned kind)
{
    struct access_probe *probe = &checker->probes[id];
    access_log_flush(&checker->log, probe);
    if (!probe->is_in_use)
        VEC_PUSH(&checker->probes_in_use, id);
    if (probe->code != access->code || probe->kind != kind)
        *probe = (struct access_probe){
            .code = access->code, .kind = kind, .is_in_use = true, .is_listed = probe->is_listed};
    bool is_bound = bind_probe(checker, probe, access);
    if (!is_bound && access->size > SCRATCH_BYTES)
        journal_abort(site_at(access->code),
                      "a kernel made an invalid access of more than 64 KiB, so it cannot continue");
    if (!is_bound || id >= HIPRT_INLINE_WINDOWS)
        return is_bound;
    checker->windows[id] = closed_window;
    if (probe->space == SPACE_NONE) {
        checker->windows[id].low = probe->start;
        checker->windows[id].count = probe->end - probe->start - access->size + 1;
    }
    if (!checker->block->kernel->code->uses_fibers)
        probe->window = &checker->windows[id];
    return true;
}

static bool is_bound_to(const struct access_probe *probe, uintptr_t address, size_t size,
                        unsigned kind)
{
    return address >= probe->start && address < probe->end && size <= probe->end - address &&
           probe->kind == kind;
}

// Handles an access that no window allows. Returns the address to use.
__attribute__((noinline)) static void *check_kernel_access(void *pointer, size_t size,
                                                           unsigned kind, uint32_t id,
                                                           struct access_checker *checker,
                                                           void *code)
{
    struct access_probe *probe = &checker->probes[id];
    uintptr_t address = (uintptr_t)pointer;
    if (probe->page)
        trace_end_run(checker->tracer, probe);
    if (!is_bound_to(probe, address, size, kind) ||
        (id >= HIPRT_INLINE_WINDOWS && probe->code != code)) {
        struct memory_fault access = {checker->task, &checker->block->lane->ids, code, address,
                                      size,          kind & HIPRT_ACCESS_KIND};
        bool is_bound = rebind_probe(checker, id, &access, kind);
        if (!is_bound)
            return memset(checker->scratch, 0, size);
    }
    if (probe->space == SPACE_NONE)
        return pointer;
    return trace_access(pointer, size, checker->tracer, probe);
}

// Both ways on are tail calls, so that this needs no stack frame.
EXPORT void *hiprt_access_slow(void *pointer, size_t size, unsigned kind, uint32_t id,
                               struct access_checker *checker)
{
    struct access_probe *probe = &checker->probes[id];
    if (!probe->page && probe->space != SPACE_NONE &&
        is_bound_to(probe, (uintptr_t)pointer, size, kind))
        return trace_access(pointer, size, checker->tracer, probe);
    return check_kernel_access(pointer, size, kind, id, checker, __builtin_return_address(0));
}

// Handles an access that has no inline window. Function pointers always lead to checked code, so
// this is called even when the checks are off.
EXPORT void *hiprt_access(void *pointer, size_t size, unsigned kind)
{
    struct access_checker *checker = this_block->checker;
    if (!checker || !size)
        return pointer;
    void *code = __builtin_return_address(0);
    uint32_t number =
        map_get_or_put(&checker->probe_ids, (uintptr_t)code, checker->probe_ids.count);
    uint32_t id = HIPRT_INLINE_WINDOWS + number % (PROBE_COUNT - HIPRT_INLINE_WINDOWS);
    return check_kernel_access(pointer, size, kind, id, checker, code);
}

// --- Work that is not a kernel

static bool check_region(struct access_checker *checker, const struct memory_region *region,
                         struct hiprt_extent extent, unsigned kind)
{
    struct memory_fault access = {.task = checker->task,
                                  .address = (uintptr_t)region->start,
                                  .size = region_span(region, extent),
                                  .kind = kind};
    if (!access.size)
        return true;
    if (region->watch && region->watch->is_gone) {
        report_host_memory_fault(checker->task, kind, region->watch);
        return false;
    }
    struct allocation found = allocation_at(region->start);
    if (found.self && !check_access(&access, &found))
        return false;
    if (access.size == extent.width * extent.height * extent.depth)
        extent = (struct hiprt_extent){access.size, 1, 1};
    struct written_bytes *written = kind & HIPRT_WRITE ? found.written : NULL;
    if (extent.width == found.size)
        written_add_all(written);
    struct access_probe probe = {.kind = kind, .space = found.self ? SPACE_GLOBAL : SPACE_NONE};
    for (size_t layer = 0; layer < extent.depth; layer++) {
        for (size_t row = 0; row < extent.height; row++) {
            uintptr_t low = access.address + row * region->pitch + layer * region->layer_pitch;
            size_t offset = low - (uintptr_t)found.start;
            written_add(written, offset, offset + extent.width);
            access_log_add(&checker->log, &probe, low, extent.width, 1, 0);
        }
    }
    access_log_flush(&checker->log, &probe);
    return true;
}

static bool check_user_data(const struct pool_task *task)
{
    const struct host_watch *watch = task->work->watch;
    struct allocation found = allocation_at(watch->address);
    bool is_freed = found.origin == ORIGIN_CALL && found.freed_at &&
                    allocation_contains(&found, watch->address, 1);
    bool is_gone = watch->is_gone;
    if (is_freed)
        report_stale_user_data(task, &(struct host_watch){.freed_at = found.freed_at});
    else if (is_gone)
        report_stale_user_data(task, watch);
    return !is_freed && !is_gone;
}

bool access_checker_allows(struct access_checker *checker, const struct pool_task *task)
{
    const struct work *work = task->work;
    bool is_allowed = true;
    access_checker_begin(checker, task);
    if (work->kind == HIPRT_COPY) {
        bool can_read = check_region(checker, &work->copy.from, work->copy.extent, 0);
        bool can_write = check_region(checker, &work->copy.to, work->copy.extent, HIPRT_WRITE);
        is_allowed = can_read && can_write;
    } else if (work->kind == HIPRT_FILL) {
        is_allowed = check_region(checker, &work->fill.to, work->fill.extent, HIPRT_WRITE);
    } else if (work->watch) {
        is_allowed = check_user_data(task);
    } else if (work->kind == HIPRT_ALLOCATE || work->kind == HIPRT_FREE) {
        struct access_probe probe = {.kind = HIPRT_WRITE, .space = SPACE_GLOBAL};
        access_log_add(&checker->log, &probe, (uintptr_t)work->allocation->start,
                       work->allocation->size, 1, 0);
        access_log_flush(&checker->log, &probe);
    }
    access_checker_end(checker);
    return is_allowed;
}
