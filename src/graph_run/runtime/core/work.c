#include "graph_run/runtime/core/work.h"

#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/memory_pool.h"
#include "graph_run/runtime/core/module.h"

enum {
    ARGUMENT_ALIGNMENT = 256,
    MAX_BLOCK_THREADS = 1024,
    // The tags in a launch's `extra` array.
    EXTRA_BUFFER = 1,
    EXTRA_SIZE = 2,
};

static bool has_deep_sites;

void work_set_deep_sites(bool is_enabled)
{
    has_deep_sites = is_enabled;
}

struct work *work_create(enum hiprt_kind kind, size_t extra_bytes, char **extra)
{
    size_t size = sizeof(struct work);
    if (extra)
        size += extra_bytes + ARGUMENT_ALIGNMENT;
    struct work *work = memory_alloc(size);
    *work = (struct work){.references = 1,
                          .kind = kind,
                          .device = caller.device,
                          .site = site_of_call(has_deep_sites)};
    if (extra)
        *extra = (char *)(work + 1) + (-(uintptr_t)(work + 1) & (ARGUMENT_ALIGNMENT - 1));
    return work;
}

struct work *work_retain(struct work *work)
{
    work->references++;
    return work;
}

void work_release(struct work *work)
{
    if (!work || --work->references)
        return;
    if (work->kind == HIPRT_COPY) {
        host_memory_unwatch(work->copy.to.watch);
        host_memory_unwatch(work->copy.from.watch);
    }
    host_memory_unwatch(work->watch);
    escape_log_release(work->escapes);
    if (work->kind == HIPRT_FREE)
        allocation_set_free_node(work->allocation, false);
    if (work->kind == HIPRT_ALLOCATE || work->kind == HIPRT_FREE)
        allocation_release(work->allocation);
    free(work);
}

void work_prepare_for_graph(struct work *work)
{
    work->site = site_of_call(true);
    if (work->kind == HIPRT_HOST && work->host.data && settings.checks)
        work->watch = host_memory_watch(work->host.data);
    if (work->kind != HIPRT_COPY || !settings.checks)
        return;
    struct memory_region *sides[] = {&work->copy.to, &work->copy.from};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if (sides[i]->memory == HIPRT_MEMORY_PAGEABLE)
            sides[i]->watch = host_memory_watch(sides[i]->start);
}

// --- Kernels

static bool fits_device(struct hiprt_size grid, struct hiprt_size block)
{
    if (is_cuda())
        return grid.x <= INT32_MAX && MAX(grid.y, grid.z) <= UINT16_MAX &&
               block.z <= CUDA_MAX_BLOCK_DEPTH;
    return (uint64_t)grid.x * block.x <= UINT32_MAX && (uint64_t)grid.y * block.y <= UINT32_MAX &&
           (uint64_t)grid.z * block.z <= UINT32_MAX;
}

static hipError_t check_configuration(const struct hiprt_launch *launch,
                                      const struct device_symbol *symbol)
{
    const struct hiprt_kernel *code = symbol->kernel;
    REQUIRE(fits_device(launch->grid, launch->block), hipErrorInvalidConfiguration);
    const uint32_t grid[] = {launch->grid.x, launch->grid.y, launch->grid.z};
    const uint32_t block[] = {launch->block.x, launch->block.y, launch->block.z};
    uint64_t threads = 1, blocks = 1;
    for (size_t i = 0; i < COUNT_OF(grid); i++) {
        REQUIRE(grid[i] && block[i] && block[i] <= MAX_BLOCK_THREADS, hipErrorInvalidConfiguration);
        bool overflows = __builtin_mul_overflow(blocks, grid[i], &blocks);
        REQUIRE(!overflows, hipErrorInvalidConfiguration);
        threads *= block[i];
    }
    REQUIRE(threads <= MAX_BLOCK_THREADS, hipErrorInvalidConfiguration);
    REQUIRE(threads <= code->max_threads, is_cuda() ? hipErrorInvalidValue : hipErrorLaunchFailure);
    // Each block of a cooperative launch needs a worker of its own.
    REQUIRE(!launch->attributes.cooperative || blocks <= HIPRT_MAX_THREADS,
            hipErrorCooperativeLaunchTooLarge);
    size_t limit = is_cuda() ? symbol->shared_limit : module_shared_limit();
    REQUIRE_VALID(launch->shared_bytes <= limit &&
                  code->shared_bytes <= limit - launch->shared_bytes);
    return hipSuccess;
}

// The arguments as one buffer, if `extra` has one.
static str packed_arguments(void *const *extra)
{
    str packed = {NULL, 0};
    for (; extra && ((uintptr_t)extra[0] == EXTRA_BUFFER || (uintptr_t)extra[0] == EXTRA_SIZE);
         extra += 2) {
        if ((uintptr_t)extra[0] == EXTRA_BUFFER)
            packed.data = extra[1];
        else if (extra[1])
            packed.length = *(const size_t *)extra[1];
    }
    return packed;
}

hipError_t work_for_kernel(const struct hiprt_launch *launch, struct work **work)
{
    REQUIRE_VALID(launch);
    const struct device_symbol *symbol = module_kernel(launch->function);
    REQUIRE(symbol, hipErrorInvalidDeviceFunction);
    const struct hiprt_kernel *code = symbol->kernel;
    TRY(check_configuration(launch, symbol));
    str packed = packed_arguments(launch->extra);
    bool has_array = launch->arguments != NULL, has_buffer = packed.data != NULL;
    REQUIRE_VALID(!code->parameter_count || has_array != has_buffer);
    for (uint32_t i = 0; launch->arguments && i < code->parameter_count; i++)
        REQUIRE_VALID(launch->arguments[i]);

    char *values;
    size_t value_bytes =
        (code->argument_bytes + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
    *work =
        work_create(HIPRT_KERNEL, value_bytes + code->parameter_count * sizeof(void *), &values);
    void **arguments = (void **)(values + value_bytes);
    if (packed.data) {
        memset(values, 0, value_bytes);
        memcpy(values, packed.data, MIN(packed.length, value_bytes));
    }
    for (uint32_t i = 0; i < code->parameter_count; i++) {
        arguments[i] = values + code->parameters[i].offset;
        if (launch->arguments)
            memcpy(arguments[i], launch->arguments[i], code->parameters[i].size);
    }
    (*work)->kernel = (struct kernel_work){
        code, *launch, (uint64_t)launch->grid.x * launch->grid.y * launch->grid.z,
        symbol->module->wave_size, values};
    (*work)->kernel.launch.arguments = arguments;
    (*work)->kernel.launch.extra = NULL;
    return hipSuccess;
}

// --- Other kinds of work

hipError_t work_for_host(const struct hiprt_host_call *call, struct work **work)
{
    REQUIRE_VALID(call && call->function);
    *work = work_create(HIPRT_HOST, 0, NULL);
    (*work)->host = *call;
    return hipSuccess;
}

hipError_t work_for_event(enum hiprt_kind kind, hipEvent_t event, struct work **work)
{
    REQUIRE_VALID(handle_find(event, HANDLE_EVENT));
    *work = work_create(kind, 0, NULL);
    (*work)->event = event;
    return hipSuccess;
}

struct work *work_for_memory(enum hiprt_kind kind, struct allocation *allocation)
{
    struct work *work = work_create(kind, 0, NULL);
    allocation_retain(allocation);
    work->allocation = allocation;
    return work;
}

hipError_t work_for_allocation(struct hiprt_reservation *reservation, struct work **work)
{
    REQUIRE_VALID(reservation && reservation->size && is_device(reservation->device));
    struct allocation *allocation = allocation_create((struct allocation){
        .size = reservation->size,
        .memory = HIPRT_MEMORY_DEVICE,
        .origin = ORIGIN_GRAPH,
        .device = reservation->device,
        .pool = memory_pool_of_graphs(reservation->device),
        .created_at = site_of_call(true),
    });
    REQUIRE(allocation, hipErrorOutOfMemory);
    reservation->pointer = allocation->start;
    *work = work_for_memory(HIPRT_ALLOCATE, allocation);
    (*work)->reservation = *reservation;
    return hipSuccess;
}

hipError_t work_for_free_node(const void *pointer, struct work **work)
{
    struct allocation found = allocation_at(pointer);
    REQUIRE_VALID(found.references && found.start == pointer && found.origin == ORIGIN_GRAPH &&
                  !found.has_free_node);
    allocation_set_free_node(found.self, true);
    *work = work_for_memory(HIPRT_FREE, found.self);
    return hipSuccess;
}

#define KIND_NAME(kind, type, name) name,

const char *work_kind_name(enum hiprt_kind kind)
{
    static const char *const names[] = {HIPRT_KINDS(KIND_NAME)};
    return names[kind];
}

static void put_size(struct hiprt_size size, struct buffer *out)
{
    buffer_printf(out, "%u", size.x);
    if (size.y > 1 || size.z > 1)
        buffer_printf(out, "×%u", size.y);
    if (size.z > 1)
        buffer_printf(out, "×%u", size.z);
}

static const char *side_name(const struct memory_region *side)
{
    if (side->memory == HIPRT_MEMORY_DEVICE || side->memory == HIPRT_MEMORY_MANAGED)
        return "device";
    return "host";
}

static size_t extent_bytes(struct hiprt_extent extent)
{
    return extent.width * extent.height * extent.depth;
}

void work_put_details(const struct work *work, struct buffer *out)
{
    if (work->kind == HIPRT_KERNEL) {
        buffer_puts(out, "grid ");
        put_size(work->kernel.launch.grid, out);
        buffer_puts(out, ", block ");
        put_size(work->kernel.launch.block, out);
    } else if (work->kind == HIPRT_COPY) {
        buffer_printf(out, "%zu bytes, %s to %s", extent_bytes(work->copy.extent),
                      side_name(&work->copy.from), side_name(&work->copy.to));
    } else if (work->kind == HIPRT_FILL) {
        buffer_printf(out, "%zu bytes", extent_bytes(work->fill.extent));
    } else if (work->kind == HIPRT_ALLOCATE || work->kind == HIPRT_FREE) {
        buffer_printf(out, "%zu bytes", work->allocation->size);
    }
}
