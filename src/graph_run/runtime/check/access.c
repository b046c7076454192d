// Checks each memory access of the task that a worker runs against its allocation. If the task may
// race with another, it also logs the bytes accessed.
//
// Each load or store instruction of a kernel has a probe, which caches the bounds of the allocation
// that it last accessed, and a window, within which the kernel itself extends a run of adjacent
// bytes. The runtime is therefore called only when an instruction jumps elsewhere. If the task
// cannot race, the window is the whole allocation. While a kernel is traced (trace.h), windows stay
// closed.
#include <pthread.h>

#include "graph_run/runtime/check/escape.h"
#include "graph_run/runtime/check/fault.h"
#include "graph_run/runtime/check/trace.h"
#include "graph_run/runtime/check/written.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/transfer.h"
#include "graph_run/runtime/graph/order.h"
#include "graph_run/runtime/graph/plan.h"

enum {
    PROBE_COUNT = 2 * HIPRT_INLINE_WINDOWS, // the second half serves accesses with no inline window
    LONG_RUN_BYTES = 4 * BITMAP_PAGE,       // longer runs are logged as a range, not as a bitmap
    SCRATCH_BYTES = 1 << 16,
};

struct access_probe {
    uintptr_t start, end; // the bounds of the memory that it last accessed
    void *code;           // the address of the instruction
    unsigned kind;
    bool is_in_use;
    bool is_logged; // its accesses go into the log
    uintptr_t page; // the page of its latest bitmap
    uint32_t range; // the index of that bitmap's range
    enum traced_space space;
    struct written_bytes *written;
};

struct access_checker {
    struct hiprt_window windows[PROBE_COUNT];
    struct access_probe probes[PROBE_COUNT];
    index_list probes_in_use;
    struct map probe_ids; // by code
    const struct block_runner *block;
    uintptr_t stack, stack_size;

    const struct pool_task *task;
    bool may_race, is_logging, is_tracing;
    struct access_tracer *tracer;
    VEC(struct access_range) ranges;
    struct map range_ids; // by page and probe

    // An invalid access is redirected here.
    _Alignas(256) char scratch[SCRATCH_BYTES];
};

// A non-canonical address, so no access falls inside a closed window.
#define NOWHERE ((uintptr_t)0x5A5A << 48)
static const struct hiprt_window closed_window = {NOWHERE, NOWHERE + HIPRT_MAX_INLINE_ACCESS, 0};

struct access_checker *access_checker_create(struct block_runner *block)
{
    struct access_checker *checker =
        aligned_alloc(_Alignof(struct access_checker), sizeof *checker);
    if (!checker)
        memory_exhausted();
    memset(checker, 0, sizeof *checker);
    checker->block = block;
    checker->tracer = tracer_create(block);
    for (size_t i = 0; i < PROBE_COUNT; i++)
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

// --- Logging accesses

static void log_range(struct access_checker *checker, uintptr_t low, uintptr_t high, void *code,
                      unsigned kind)
{
    VEC_PUSH(&checker->ranges,
             (struct access_range){low, high, NULL, code, checker->task->step, kind, NULL});
}

static struct access_range *bitmap_for_page(struct access_checker *checker,
                                            struct access_probe *probe, uintptr_t page)
{
    if (probe->page != page) {
        uint64_t key = (page / BITMAP_PAGE * PROBE_COUNT + (uint64_t)(probe - checker->probes)) * 4;
        probe->page = page;
        probe->range =
            map_get_or_put(&checker->range_ids, key + probe->kind, checker->ranges.count);
    }
    if (probe->range == checker->ranges.count) {
        log_range(checker, UINTPTR_MAX, 0, probe->code, probe->kind);
        VEC_LAST(&checker->ranges)->bits = memory_zeroed(BITMAP_WORDS, sizeof(uint64_t));
    }
    return &checker->ranges.items[probe->range];
}

static void log_run(struct access_checker *checker, struct access_probe *probe, uintptr_t low,
                    uintptr_t high)
{
    if (high - low >= LONG_RUN_BYTES) {
        log_range(checker, low, high, probe->code, probe->kind);
        return;
    }
    while (low < high) {
        uintptr_t page = low / BITMAP_PAGE * BITMAP_PAGE, end = MIN(high, page + BITMAP_PAGE);
        struct access_range *range = bitmap_for_page(checker, probe, page);
        range->low = MIN(range->low, low);
        range->high = MAX(range->high, end);
        for (size_t word = (low - page) / 64; word * 64 < end - page; word++)
            range->bits[word] |= bitmap_mask(word, low - page, end - page);
        low = end;
    }
}

static void close_window(struct access_checker *checker, uint32_t id)
{
    struct hiprt_window *window = &checker->windows[id];
    if (checker->probes[id].is_logged && window->low != NOWHERE)
        log_run(checker, &checker->probes[id], window->low, window->high);
    *window = closed_window;
}

void access_checker_begin(struct access_checker *checker, const struct pool_task *task)
{
    checker->task = task;
    checker->may_race = task->plan && order_is_concurrent(task->plan->topology->order, task->step);
    checker->is_logging = checker->may_race || escape_needs_log(task->work);
    checker->is_tracing = task->work->kind == HIPRT_KERNEL && trace_is_on(&task->work->kernel);
}

void access_checker_pause(struct access_checker *checker)
{
    trace_finish_access(checker->tracer);
}

static void hand_over_ranges(const struct access_checker *checker)
{
    if (!checker->task->plan) {
        VEC_EACH (range, &checker->ranges)
            escape_add_range(checker->task->work, *range);
        return;
    }
    struct access_log *access_log = &checker->task->plan->access_log;
    spin_lock(&access_log->lock);
    VEC_EACH (range, &checker->ranges)
        VEC_PUSH(&access_log->ranges, *range);
    spin_unlock(&access_log->lock);
}

void access_checker_end(struct access_checker *checker)
{
    trace_end_share(checker->tracer);
    VEC_EACH (id, &checker->probes_in_use) {
        close_window(checker, *id);
        checker->probes[*id] = (struct access_probe){0};
    }
    checker->probes_in_use.count = 0;
    if (checker->probe_ids.count)
        map_free(&checker->probe_ids);
    if (!checker->ranges.count)
        return;
    hand_over_ranges(checker);
    checker->ranges.count = 0;
    map_free(&checker->range_ids);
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
    probe->is_logged = false;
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
    if (found.origin == ORIGIN_CONSTANT)
        return true;
    probe->is_logged = checker->is_logging;
    if (is_valid) {
        probe->space = SPACE_GLOBAL;
        probe->written = found.written;
    }
    return true;
}

// Returns whether the access was traced.
static bool trace_if_on(struct access_checker *checker, const struct access_probe *probe,
                        struct traced_access access)
{
    if (checker->is_tracing && probe->space != SPACE_NONE) {
        access.offset = (uintptr_t)access.address - probe->start;
        access.space = probe->space;
        access.written = probe->written;
        access.may_race = checker->may_race;
        checker->is_tracing = trace_access(checker->tracer, &access);
        if (checker->is_tracing)
            return true;
    }
    // Nothing will tell which bytes this instruction goes on to write.
    if (access.kind & HIPRT_WRITE)
        written_add_all(probe->written);
    return false;
}

// Moves the probe's window to an access that fell outside it. Returns the address to use.
static void *move_window(struct access_checker *checker, uint32_t id, void *pointer, size_t size,
                         unsigned flags, void *code)
{
    struct access_probe *probe = &checker->probes[id];
    unsigned kind = flags & HIPRT_ACCESS_KIND;
    uintptr_t address = (uintptr_t)pointer;
    close_window(checker, id);
    if (!probe->is_in_use || probe->kind != kind) {
        if (!probe->is_in_use)
            VEC_PUSH(&checker->probes_in_use, id);
        *probe = (struct access_probe){.code = code, .kind = kind, .is_in_use = true};
    }
    if (address < probe->start || address >= probe->end || size > probe->end - address) {
        struct memory_fault access = {
            checker->task, &checker->block->lane->ids, probe->code, address, size, kind};
        if (!bind_probe(checker, probe, &access)) {
            if (size > SCRATCH_BYTES)
                journal_abort(
                    site_at(code),
                    "a kernel made an invalid access of more than 64 KiB, so it cannot continue");
            return memset(checker->scratch, 0, size);
        }
    }
    struct traced_access traced = {.address = pointer, .size = size, .code = code, .kind = flags};
    if (trace_if_on(checker, probe, traced)) {
        if (probe->is_logged)
            log_run(checker, probe, address, address + size);
        return pointer;
    }
    uintptr_t last = probe->end - size;
    if (probe->is_logged)
        checker->windows[id] = (struct hiprt_window){address, address + size, last};
    else
        checker->windows[id] = (struct hiprt_window){probe->start, probe->end, last};
    return pointer;
}

EXPORT void *hiprt_access_slow(void *pointer, size_t size, unsigned kind, uint32_t id)
{
    return move_window(this_block->checker, id, pointer, size, kind, __builtin_return_address(0));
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
    struct hiprt_window *window = &checker->windows[id];
    const struct access_probe *probe = &checker->probes[id];
    uintptr_t address = (uintptr_t)pointer;
    if (address < window->low || address > window->high || size > probe->end - address ||
        probe->kind != (kind & HIPRT_ACCESS_KIND))
        return move_window(checker, id, pointer, size, kind, code);
    window->high = MAX(window->high, address + size);
    return pointer;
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
    for (size_t layer = 0; (checker->is_logging || written) && layer < extent.depth; layer++) {
        for (size_t row = 0; row < extent.height; row++) {
            uintptr_t low = access.address + row * region->pitch + layer * region->layer_pitch;
            size_t offset = low - (uintptr_t)found.start;
            written_add(written, offset, offset + extent.width);
            if (checker->is_logging)
                log_range(checker, low, low + extent.width, NULL, kind);
        }
    }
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
    } else if (work->kind >= HIPRT_ALLOCATE && checker->may_race) {
        uintptr_t start = (uintptr_t)work->allocation->start;
        log_range(checker, start, start + work->allocation->size, NULL, HIPRT_WRITE);
    }
    access_checker_end(checker);
    return is_allowed;
}
