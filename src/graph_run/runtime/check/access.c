// Each load or store of a kernel has a probe, which remembers the allocation that it last touched,
// and a window, in which the kernel itself extends a run of adjacent bytes. So the runtime hears
// only of jumps. Where nothing can race, the window is the whole allocation.
#include <pthread.h>

#include "graph_run/runtime/check/fault.h"
#include "graph_run/runtime/check/race.h"
#include "graph_run/runtime/core/block.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/transfer.h"
#include "graph_run/runtime/graph/order.h"
#include "graph_run/runtime/graph/plan.h"

enum {
    PROBE_COUNT = 2 * HIPRT_INLINE_WINDOWS, // the rest are for accesses that have no number
    LONG_RUN = 4 * TOUCH_PAGE,              // is kept as a range and not as bits
    SPARE_BYTES = 1 << 16,
};

struct probe {
    uintptr_t floor, ceiling;
    void *code;
    unsigned kind;
    bool is_in_use, is_noted;
    uintptr_t page; // that it last noted bits in
    uint32_t touch;
};

struct access_checker {
    struct hiprt_window windows[PROBE_COUNT];
    struct probe probes[PROBE_COUNT];
    index_list probes_in_use;
    struct map probe_ids; // by code
    const struct block *block;
    uintptr_t stack, stack_size;

    const struct task *task;
    bool may_race;
    VEC(struct touch) touches;
    struct map touch_ids; // by page and probe

    _Alignas(
        256) char spare[SPARE_BYTES]; // what an access gets in place of memory it must not have
};

// No memory has these addresses.
#define NOWHERE ((uintptr_t)0x5A5A << 48)
static const struct hiprt_window closed = {NOWHERE, NOWHERE + HIPRT_WIDEST_INLINE_ACCESS, 0};

struct access_checker *access_checker_create(const struct block *block)
{
    struct access_checker *checker =
        aligned_alloc(_Alignof(struct access_checker), sizeof *checker);
    if (!checker)
        memory_exhausted();
    memset(checker, 0, sizeof *checker);
    checker->block = block;
    for (size_t i = 0; i < PROBE_COUNT; i++)
        checker->windows[i] = closed;
    pthread_attr_t attributes;
    void *stack = NULL;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &stack, &checker->stack_size);
        pthread_attr_destroy(&attributes);
    }
    // The thread's own variables, shared memory among them, lie above its frames.
    checker->stack = (uintptr_t)stack;
    checker->stack_size = (uintptr_t)__builtin_frame_address(0) + TOUCH_PAGE - checker->stack;
    return checker;
}

struct hiprt_window *access_checker_windows(struct access_checker *checker)
{
    return checker->windows;
}

// --- Noting bytes

static void note_range(struct access_checker *checker, uintptr_t low, uintptr_t high, void *code,
                       unsigned kind)
{
    VEC_PUSH(&checker->touches,
             (struct touch){low, high, NULL, code, checker->task->step, kind, NULL});
}

static struct touch *touch_for_page(struct access_checker *checker, struct probe *probe,
                                    uintptr_t page)
{
    if (probe->page != page) {
        uint64_t key = (page / TOUCH_PAGE * PROBE_COUNT + (uint64_t)(probe - checker->probes)) * 4;
        probe->page = page;
        probe->touch =
            map_get_or_put(&checker->touch_ids, key + probe->kind, checker->touches.count);
    }
    if (probe->touch == checker->touches.count) {
        note_range(checker, UINTPTR_MAX, 0, probe->code, probe->kind);
        VEC_LAST(&checker->touches)->bits = memory_zeroed(TOUCH_WORDS, sizeof(uint64_t));
    }
    return &checker->touches.items[probe->touch];
}

static void note(struct access_checker *checker, struct probe *probe, uintptr_t low, uintptr_t high)
{
    if (high - low >= LONG_RUN) {
        note_range(checker, low, high, probe->code, probe->kind);
        return;
    }
    while (low < high) {
        uintptr_t page = low / TOUCH_PAGE * TOUCH_PAGE, end = MIN(high, page + TOUCH_PAGE);
        struct touch *touch = touch_for_page(checker, probe, page);
        touch->low = MIN(touch->low, low);
        touch->high = MAX(touch->high, end);
        for (size_t word = (low - page) / 64; word * 64 < end - page; word++)
            touch->bits[word] |= touch_mask(word, low - page, end - page);
        low = end;
    }
}

static void close_window(struct access_checker *checker, uint32_t id)
{
    struct hiprt_window *window = &checker->windows[id];
    if (checker->probes[id].is_noted && window->low != NOWHERE)
        note(checker, &checker->probes[id], window->low, window->high);
    *window = closed;
}

void access_checker_begin(struct access_checker *checker, const struct task *task)
{
    checker->task = task;
    checker->may_race = task->plan && order_has_rival(task->plan->shape->order, task->step);
}

void access_checker_end(struct access_checker *checker)
{
    VEC_EACH (id, &checker->probes_in_use) {
        close_window(checker, *id);
        checker->probes[*id] = (struct probe){0};
    }
    checker->probes_in_use.count = 0;
    if (checker->probe_ids.count)
        map_free(&checker->probe_ids);
    if (!checker->touches.count)
        return;
    struct access_log *access_log = &checker->task->plan->access_log;
    spin_lock(&access_log->lock);
    VEC_EACH (touch, &checker->touches)
        VEC_PUSH(&access_log->touches, *touch);
    spin_unlock(&access_log->lock);
    checker->touches.count = 0;
    map_free(&checker->touch_ids);
}

// --- Finding out what an access is in

// Whether the step has no path to a node that allocates or frees the memory. That is a race, and
// whether the memory is there at this moment is chance.
static bool races_with_lifetime(const struct task *task, const struct allocation *allocation)
{
    const struct plan *plan = task->plan;
    if (!plan)
        return false;
    VEC_EACH (id, &plan->shape->special) {
        const struct work *work = plan->steps[*id].work;
        if (work->kind >= HIPRT_ALLOCATE && work->allocation == allocation->self &&
            !order_has_path(plan->shape->order, *id, task->step))
            return true;
    }
    return false;
}

static bool is_usable(const struct fault *access, const struct allocation *allocation)
{
    if (allocation->origin == ORIGIN_VARIABLE && settings.device_count > 1 &&
        allocation_note_use(allocation->self, access->task->work->device,
                            access->kind & HIPRT_WRITE))
        fault_in_shared_variable(access->task, allocation);
    if (allocation->self &&
        allocation_holds(allocation, address_pointer(access->address), access->size) &&
        (allocation->is_live || races_with_lifetime(access->task, allocation)))
        return true;
    fault_in_task(access, allocation);
    return false;
}

static bool aim_within(struct probe *probe, const struct fault *access, uintptr_t floor,
                       size_t size)
{
    if (access->address - floor > size || access->size > size - (access->address - floor))
        return false;
    probe->floor = floor;
    probe->ceiling = floor + size;
    probe->is_noted = false;
    return true;
}

// The memory that is no other block's concern.
static bool aim_at_own(const struct access_checker *checker, struct probe *probe,
                       const struct fault *access)
{
    const struct block *block = checker->block;
    const struct kernel_work *kernel = block->kernel;
    return aim_within(probe, access, checker->stack, checker->stack_size) ||
           aim_within(probe, access, (uintptr_t)block->stacks,
                      (size_t)MAX_LANES * FIBER_STACK_BYTES) ||
           aim_within(probe, access, (uintptr_t)kernel->values, kernel->code->argument_bytes) ||
           aim_within(probe, access, (uintptr_t)block, sizeof *block);
}

static bool aim(const struct access_checker *checker, struct probe *probe,
                const struct fault *access)
{
    const struct kernel_work *kernel = checker->block->kernel;
    const uintptr_t parts[] = {(uintptr_t)hiprt_static_shared, (uintptr_t)hiprt_dynamic_shared};
    const size_t sizes[] = {kernel->code->shared_bytes, kernel->launch.shared_bytes};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (access->address - parts[i] >= HIPRT_SHARED_BYTES)
            continue;
        if (aim_within(probe, access, parts[i], sizes[i]))
            return true;
        fault_in_shared_memory(access, i, access->address - parts[i], sizes[i]);
        return false;
    }
    if (aim_at_own(checker, probe, access))
        return true;
    struct allocation found = allocation_at(address_pointer(access->address));
    // Freed memory is still there, and the finding has been made.
    if (!is_usable(access, &found) && !found.self)
        return false;
    if (!aim_within(probe, access, (uintptr_t)found.start, found.size))
        return false;
    probe->is_noted = checker->may_race && found.origin != ORIGIN_CONSTANT;
    return true;
}

// Opens the probe's window around an access that fell outside it.
static void *reopen(struct access_checker *checker, uint32_t id, void *pointer, size_t size,
                    unsigned kind, void *code)
{
    struct probe *probe = &checker->probes[id];
    uintptr_t address = (uintptr_t)pointer;
    close_window(checker, id);
    if (!probe->is_in_use || probe->kind != kind) {
        if (!probe->is_in_use)
            VEC_PUSH(&checker->probes_in_use, id);
        *probe = (struct probe){.code = code, .kind = kind, .is_in_use = true};
    }
    if (address < probe->floor || address >= probe->ceiling || size > probe->ceiling - address) {
        struct fault access = {
            checker->task, &checker->block->lane->shown, probe->code, address, size, kind};
        if (!aim(checker, probe, &access)) {
            if (size > SPARE_BYTES)
                journal_abort(site_at(code), "a kernel cannot go on after so large an access");
            return memset(checker->spare, 0, size);
        }
    }
    uintptr_t last = probe->ceiling - size;
    checker->windows[id] = probe->is_noted
                               ? (struct hiprt_window){address, address + size, last}
                               : (struct hiprt_window){probe->floor, probe->ceiling, last};
    return pointer;
}

EXPORT void *hiprt_access_slow(void *pointer, size_t size, unsigned kind, uint32_t id)
{
    return reopen(this_block->checker, id, pointer, size, kind, __builtin_return_address(0));
}

// Function pointers lead to checked code, even when the checks are off.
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
    const struct probe *probe = &checker->probes[id];
    uintptr_t address = (uintptr_t)pointer;
    if (address < window->low || address > window->high || size > probe->ceiling - address ||
        probe->kind != kind)
        return reopen(checker, id, pointer, size, kind, code);
    window->high = MAX(window->high, address + size);
    return pointer;
}

// --- Work that is not a kernel

static bool allows_region(struct access_checker *checker, const struct region *region,
                          struct hiprt_extent extent, unsigned kind)
{
    struct fault access = {.task = checker->task,
                           .address = (uintptr_t)region->start,
                           .size = region_span(region, extent),
                           .kind = kind};
    if (!access.size)
        return true;
    if (region->watch && region->watch->is_gone) {
        fault_in_host_memory(checker->task, kind, region->watch->freed_at);
        return false;
    }
    struct allocation found = allocation_at(region->start);
    if (found.self && !is_usable(&access, &found))
        return false;
    if (access.size == extent.width * extent.height * extent.depth)
        extent = (struct hiprt_extent){access.size, 1, 1};
    for (size_t layer = 0; checker->may_race && layer < extent.depth; layer++) {
        for (size_t row = 0; row < extent.height; row++) {
            uintptr_t low = access.address + row * region->pitch + layer * region->layer_pitch;
            note_range(checker, low, low + extent.width, NULL, kind);
        }
    }
    return true;
}

bool access_checker_allows(struct access_checker *checker, const struct task *task)
{
    const struct work *work = task->work;
    bool is_allowed = true;
    access_checker_begin(checker, task);
    if (work->kind == HIPRT_COPY) {
        is_allowed = allows_region(checker, &work->copy.from, work->copy.extent, 0);
        is_allowed &= allows_region(checker, &work->copy.to, work->copy.extent, HIPRT_WRITE);
    } else if (work->kind == HIPRT_FILL) {
        is_allowed = allows_region(checker, &work->fill.to, work->fill.extent, HIPRT_WRITE);
    } else if (work->kind >= HIPRT_ALLOCATE && checker->may_race) {
        uintptr_t start = (uintptr_t)work->allocation->start;
        note_range(checker, start, start + work->allocation->size, NULL, HIPRT_WRITE);
    }
    access_checker_end(checker);
    return is_allowed;
}
