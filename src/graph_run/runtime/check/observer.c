// Each load or store of a kernel has a probe, which remembers the allocation that it last touched,
// and a window, in which the kernel itself extends a run of adjacent bytes. So the runtime hears
// only of jumps. Where nothing can race, the window is the whole allocation.
#include "graph_run/runtime/check/observer.h"

#include <pthread.h>

#include "graph_run/runtime/check/fault.h"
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

struct observer {
    struct hiprt_window windows[PROBE_COUNT];
    struct probe probes[PROBE_COUNT];
    index_list probes_in_use;
    struct map probe_ids; // by code
    const struct block *block;
    uintptr_t stack, stack_size;

    const struct task *task;
    bool may_race;
    touch_list touches;
    struct map touch_ids; // by page and probe

    _Alignas(
        256) char spare[SPARE_BYTES]; // what an access gets in place of memory it must not have
};

// No memory has these addresses.
#define NOWHERE ((uintptr_t)0x5A5A << 48)
static const struct hiprt_window closed = {NOWHERE, NOWHERE + HIPRT_WIDEST_INLINE_ACCESS, 0};

struct observer *observer_create(const struct block *block)
{
    struct observer *observer = aligned_alloc(_Alignof(struct observer), sizeof *observer);
    if (!observer)
        memory_exhausted();
    memset(observer, 0, sizeof *observer);
    observer->block = block;
    for (size_t i = 0; i < PROBE_COUNT; i++)
        observer->windows[i] = closed;
    pthread_attr_t attributes;
    void *stack = NULL;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &stack, &observer->stack_size);
        pthread_attr_destroy(&attributes);
    }
    // The thread's own variables, shared memory among them, lie above its frames.
    observer->stack = (uintptr_t)stack;
    observer->stack_size = (uintptr_t)__builtin_frame_address(0) + TOUCH_PAGE - observer->stack;
    return observer;
}

struct hiprt_window *observer_windows(struct observer *observer)
{
    return observer->windows;
}

// --- Noting bytes

static void note_range(struct observer *observer, uintptr_t low, uintptr_t high, void *code,
                       unsigned kind)
{
    VEC_PUSH(&observer->touches,
             (struct touch){low, high, NULL, code, observer->task->step, kind, NULL});
}

static struct touch *touch_for_page(struct observer *observer, struct probe *probe, uintptr_t page)
{
    if (probe->page != page) {
        uint64_t key = (page / TOUCH_PAGE * PROBE_COUNT + (uint64_t)(probe - observer->probes)) * 4;
        probe->page = page;
        probe->touch =
            map_get_or_put(&observer->touch_ids, key + probe->kind, observer->touches.count);
    }
    if (probe->touch == observer->touches.count) {
        note_range(observer, UINTPTR_MAX, 0, probe->code, probe->kind);
        VEC_LAST(&observer->touches)->bits = memory_zeroed(TOUCH_WORDS, sizeof(uint64_t));
    }
    return &observer->touches.items[probe->touch];
}

static void note(struct observer *observer, struct probe *probe, uintptr_t low, uintptr_t high)
{
    if (high - low >= LONG_RUN) {
        note_range(observer, low, high, probe->code, probe->kind);
        return;
    }
    while (low < high) {
        uintptr_t page = low / TOUCH_PAGE * TOUCH_PAGE, end = MIN(high, page + TOUCH_PAGE);
        struct touch *touch = touch_for_page(observer, probe, page);
        touch->low = MIN(touch->low, low);
        touch->high = MAX(touch->high, end);
        for (size_t word = (low - page) / 64; word * 64 < end - page; word++)
            touch->bits[word] |= touch_mask(word, low - page, end - page);
        low = end;
    }
}

static void close_window(struct observer *observer, uint32_t id)
{
    struct hiprt_window *window = &observer->windows[id];
    if (observer->probes[id].is_noted && window->low != NOWHERE)
        note(observer, &observer->probes[id], window->low, window->high);
    *window = closed;
}

void observer_begin(struct observer *observer, const struct task *task)
{
    observer->task = task;
    observer->may_race = task->plan && order_has_rival(task->plan->shape->order, task->step);
}

void observer_end(struct observer *observer)
{
    VEC_EACH (id, &observer->probes_in_use) {
        close_window(observer, *id);
        observer->probes[*id] = (struct probe){0};
    }
    observer->probes_in_use.count = 0;
    if (observer->probe_ids.count)
        map_free(&observer->probe_ids);
    if (!observer->touches.count)
        return;
    struct footprints *footprints = &observer->task->plan->footprints;
    spin_lock(&footprints->lock);
    VEC_EACH (touch, &observer->touches)
        VEC_PUSH(&footprints->touches, *touch);
    spin_unlock(&footprints->lock);
    observer->touches.count = 0;
    map_free(&observer->touch_ids);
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
static bool aim_at_own(const struct observer *observer, struct probe *probe,
                       const struct fault *access)
{
    const struct block *block = observer->block;
    const struct kernel_work *kernel = block->kernel;
    return aim_within(probe, access, observer->stack, observer->stack_size) ||
           aim_within(probe, access, (uintptr_t)block->stacks,
                      (size_t)MAX_LANES * FIBER_STACK_BYTES) ||
           aim_within(probe, access, (uintptr_t)kernel->values, kernel->code->argument_bytes) ||
           aim_within(probe, access, (uintptr_t)block, sizeof *block);
}

static bool aim(const struct observer *observer, struct probe *probe, const struct fault *access)
{
    const struct kernel_work *kernel = observer->block->kernel;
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
    if (aim_at_own(observer, probe, access))
        return true;
    struct allocation found = allocation_at(address_pointer(access->address));
    // Freed memory is still there, and the finding has been made.
    if (!is_usable(access, &found) && !found.self)
        return false;
    if (!aim_within(probe, access, (uintptr_t)found.start, found.size))
        return false;
    probe->is_noted = observer->may_race && found.origin != ORIGIN_CONSTANT;
    return true;
}

// Opens the probe's window around an access that fell outside it.
static void *reopen(struct observer *observer, uint32_t id, void *pointer, size_t size,
                    unsigned kind, void *code)
{
    struct probe *probe = &observer->probes[id];
    uintptr_t address = (uintptr_t)pointer;
    close_window(observer, id);
    if (!probe->is_in_use || probe->kind != kind) {
        if (!probe->is_in_use)
            VEC_PUSH(&observer->probes_in_use, id);
        *probe = (struct probe){.code = code, .kind = kind, .is_in_use = true};
    }
    if (address < probe->floor || address >= probe->ceiling || size > probe->ceiling - address) {
        struct fault access = {
            observer->task, &observer->block->lane->shown, probe->code, address, size, kind};
        if (!aim(observer, probe, &access)) {
            if (size > SPARE_BYTES)
                journal_abort(site_at(code), "a kernel cannot go on after so large an access");
            return memset(observer->spare, 0, size);
        }
    }
    uintptr_t last = probe->ceiling - size;
    observer->windows[id] = probe->is_noted
                                ? (struct hiprt_window){address, address + size, last}
                                : (struct hiprt_window){probe->floor, probe->ceiling, last};
    return pointer;
}

EXPORT void *hiprt_access_slow(void *pointer, size_t size, unsigned kind, uint32_t id)
{
    return reopen(this_block->observer, id, pointer, size, kind, __builtin_return_address(0));
}

// Function pointers lead to checked code, even when the checks are off.
EXPORT void *hiprt_access(void *pointer, size_t size, unsigned kind)
{
    struct observer *observer = this_block->observer;
    if (!observer || !size)
        return pointer;
    void *code = __builtin_return_address(0);
    uint32_t number =
        map_get_or_put(&observer->probe_ids, (uintptr_t)code, observer->probe_ids.count);
    uint32_t id = HIPRT_INLINE_WINDOWS + number % (PROBE_COUNT - HIPRT_INLINE_WINDOWS);
    struct hiprt_window *window = &observer->windows[id];
    const struct probe *probe = &observer->probes[id];
    uintptr_t address = (uintptr_t)pointer;
    if (address < window->low || address > window->high || size > probe->ceiling - address ||
        probe->kind != kind)
        return reopen(observer, id, pointer, size, kind, code);
    window->high = MAX(window->high, address + size);
    return pointer;
}

// --- Work that is not a kernel

static bool allows_region(struct observer *observer, const struct region *region,
                          struct hiprt_extent extent, unsigned kind)
{
    struct fault access = {.task = observer->task,
                           .address = (uintptr_t)region->start,
                           .size = region_span(region, extent),
                           .kind = kind};
    if (!access.size)
        return true;
    if (region->watch && region->watch->is_gone) {
        fault_in_host_memory(observer->task, kind, region->watch->freed_at);
        return false;
    }
    struct allocation found = allocation_at(region->start);
    if (found.self && !is_usable(&access, &found))
        return false;
    if (access.size == extent.width * extent.height * extent.depth)
        extent = (struct hiprt_extent){access.size, 1, 1};
    for (size_t layer = 0; observer->may_race && layer < extent.depth; layer++) {
        for (size_t row = 0; row < extent.height; row++) {
            uintptr_t low = access.address + row * region->pitch + layer * region->layer_pitch;
            note_range(observer, low, low + extent.width, NULL, kind);
        }
    }
    return true;
}

bool observer_allows(struct observer *observer, const struct task *task)
{
    const struct work *work = task->work;
    bool is_allowed = true;
    observer_begin(observer, task);
    if (work->kind == HIPRT_COPY) {
        is_allowed = allows_region(observer, &work->copy.from, work->copy.extent, 0);
        is_allowed &= allows_region(observer, &work->copy.to, work->copy.extent, HIPRT_WRITE);
    } else if (work->kind == HIPRT_FILL) {
        is_allowed = allows_region(observer, &work->fill.to, work->fill.extent, HIPRT_WRITE);
    } else if (work->kind >= HIPRT_ALLOCATE && observer->may_race) {
        uintptr_t start = (uintptr_t)work->allocation->start;
        note_range(observer, start, start + work->allocation->size, NULL, HIPRT_WRITE);
    }
    observer_end(observer);
    return is_allowed;
}
