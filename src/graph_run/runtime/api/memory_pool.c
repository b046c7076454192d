// API calls for memory pools, for allocating from them, and for the memory that graphs use.
#include "graph_run/runtime/core/memory_pool.h"

#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/graph/capture.h"

static struct memory_pool default_pools[HIPRT_MAX_DEVICES];
static void *chosen_pools[HIPRT_MAX_DEVICES]; // the handles given to hipDeviceSetMemPool

static hipError_t find_pool(const void *handle, struct memory_pool **pool)
{
    *pool = handle_find(handle, HANDLE_MEMORY_POOL);
    REQUIRE_VALID(*pool);
    return hipSuccess;
}

static struct memory_pool *default_pool(int device)
{
    struct memory_pool *pool = &default_pools[device];
    if (!pool->handle)
        *pool = (struct memory_pool){.handle = handle_create(HANDLE_MEMORY_POOL, pool),
                                     .device = device};
    return pool;
}

static struct memory_pool *current_pool(int device)
{
    struct memory_pool *chosen = handle_find(chosen_pools[device], HANDLE_MEMORY_POOL);
    return chosen ? chosen : default_pool(device);
}

int hiprt_hipMemPoolCreate(void **handle, int device, size_t max_bytes)
{
    API_CALL;
    REQUIRE_VALID(handle && is_device(device));
    struct memory_pool *pool = memory_alloc(sizeof *pool);
    *handle = handle_create(HANDLE_MEMORY_POOL, pool);
    *pool = (struct memory_pool){.handle = *handle, .device = device, .max_bytes = max_bytes};
    return hipSuccess;
}

EXPORT hipError_t hipMemPoolDestroy(void *handle)
{
    API_CALL;
    struct memory_pool *pool;
    TRY(find_pool(handle, &pool));
    REQUIRE_VALID(pool != &default_pools[pool->device]);
    handle_destroy(handle);
    memory_pool_destroy(pool);
    return hipSuccess;
}

EXPORT hipError_t hipDeviceGetDefaultMemPool(void **handle, int device)
{
    API_CALL;
    REQUIRE_VALID(handle);
    REQUIRE(is_device(device), hipErrorInvalidDevice);
    *handle = default_pool(device)->handle;
    return hipSuccess;
}

EXPORT hipError_t hipDeviceGetMemPool(void **handle, int device)
{
    API_CALL;
    REQUIRE_VALID(handle && is_device(device));
    *handle = current_pool(device)->handle;
    return hipSuccess;
}

EXPORT hipError_t hipDeviceSetMemPool(int device, void *handle)
{
    API_CALL;
    struct memory_pool *pool;
    TRY(find_pool(handle, &pool));
    REQUIRE_VALID(is_device(device));
    REQUIRE(pool->device == device, hipErrorInvalidDevice);
    chosen_pools[device] = handle;
    return hipSuccess;
}

EXPORT hipError_t hipMemPoolTrimTo(void *handle, size_t kept_bytes)
{
    API_CALL;
    struct memory_pool *pool;
    TRY(find_pool(handle, &pool));
    memory_pool_trim(pool, kept_bytes);
    return hipSuccess;
}

// --- Allocating

static hipError_t capture_allocation(void **pointer, size_t size, int device,
                                     struct hip_stream *stream)
{
    struct hiprt_reservation reservation = {.size = size, .device = device};
    struct work *work;
    TRY(work_for_allocation(&reservation, &work));
    TRY(capture_add(stream, work));
    *pointer = reservation.pointer;
    return hipSuccess;
}

static hipError_t allocate(void **pointer, size_t size, struct memory_pool *pool,
                           struct hip_stream *stream)
{
    REQUIRE_VALID(pointer);
    *pointer = NULL;
    if (!size)
        return hipSuccess;
    if (stream->capture)
        return capture_allocation(pointer, size, pool->device, stream);
    REQUIRE(!pool->max_bytes || size <= pool->max_bytes - pool->used_bytes, hipErrorOutOfMemory);
    struct allocation *allocation = allocation_create((struct allocation){
        .size = size,
        .memory = HIPRT_MEMORY_DEVICE,
        .device = pool->device,
        .pool = pool,
        .created_at = site_of_call(true),
    });
    REQUIRE(allocation, hipErrorOutOfMemory);
    *pointer = allocation->start;
    return hipSuccess;
}

EXPORT hipError_t hipMallocAsync(void **pointer, size_t size, hipStream_t handle)
{
    API_CALL;
    struct hip_stream *stream;
    TRY(capture_find_usable(handle, &stream));
    return allocate(pointer, size, current_pool(stream->device), stream);
}

EXPORT hipError_t hipMallocFromPoolAsync(void **pointer, size_t size, void *handle,
                                         hipStream_t stream_handle)
{
    API_CALL;
    struct memory_pool *pool;
    struct hip_stream *stream;
    TRY(find_pool(handle, &pool));
    TRY(capture_find_usable(stream_handle, &stream));
    return allocate(pointer, size, pool, stream);
}

// --- Attributes

static bool is_reuse_policy(int attribute)
{
    return attribute >= hipMemPoolReuseFollowEventDependencies &&
           attribute <= hipMemPoolReuseAllowInternalDependencies;
}

// Null unless the attribute is a number of bytes.
static uint64_t *size_attribute(struct memory_pool *pool, int attribute)
{
    switch (attribute) {
    case hipMemPoolAttrReleaseThreshold:
        return &pool->release_threshold;
    case hipMemPoolAttrReservedMemCurrent:
        return &pool->reserved_bytes;
    case hipMemPoolAttrReservedMemHigh:
        return &pool->reserved_high;
    case hipMemPoolAttrUsedMemCurrent:
        return &pool->used_bytes;
    case hipMemPoolAttrUsedMemHigh:
        return &pool->used_high;
    default:
        return NULL;
    }
}

static hipError_t get_attribute(struct memory_pool *pool, int attribute, void *value)
{
    const uint64_t *size = size_attribute(pool, attribute);
    REQUIRE_VALID(value && (size || is_reuse_policy(attribute)));
    if (size)
        memcpy(value, size, sizeof *size);
    else
        *(int *)value = !pool->forbids_reuse[attribute];
    return hipSuccess;
}

static hipError_t set_attribute(struct memory_pool *pool, int attribute, const void *value)
{
    REQUIRE_VALID(value);
    if (is_reuse_policy(attribute)) {
        pool->forbids_reuse[attribute] = !*(const int *)value;
    } else if (attribute == hipMemPoolAttrReleaseThreshold) {
        pool->release_threshold = *(const uint64_t *)value;
    } else {
        // A high-water mark can only be reset.
        REQUIRE_VALID(attribute == hipMemPoolAttrReservedMemHigh ||
                      attribute == hipMemPoolAttrUsedMemHigh);
        REQUIRE_VALID(*(const uint64_t *)value == 0);
        *size_attribute(pool, attribute) = 0;
    }
    return hipSuccess;
}

EXPORT hipError_t hipMemPoolGetAttribute(void *handle, int attribute, void *value)
{
    API_CALL;
    struct memory_pool *pool;
    TRY(find_pool(handle, &pool));
    return get_attribute(pool, attribute, value);
}

EXPORT hipError_t hipMemPoolSetAttribute(void *handle, int attribute, const void *value)
{
    API_CALL;
    struct memory_pool *pool;
    TRY(find_pool(handle, &pool));
    return set_attribute(pool, attribute, value);
}

// --- Access from other devices

// The layout of hipMemAccessDesc.
struct pool_access {
    struct hiprt_location location;
    unsigned flags;
};

EXPORT hipError_t hipMemPoolSetAccess(void *handle, const struct pool_access *list, size_t count)
{
    API_CALL;
    struct memory_pool *pool;
    TRY(find_pool(handle, &pool));
    REQUIRE_VALID(list);
    REQUIRE(count <= (size_t)settings.device_count, hipErrorInvalidDevice);
    for (const struct pool_access *access = list; access < list + count; access++) {
        REQUIRE_VALID(access->location.type == hipMemLocationTypeDevice);
        REQUIRE(is_device(access->location.id) && access->flags, hipErrorInvalidDevice);
        REQUIRE_VALID(access->flags <= hipMemAccessFlagsProtReadWrite);
        pool->access_flags[access->location.id] = (uint8_t)access->flags;
    }
    return hipSuccess;
}

EXPORT hipError_t hipMemPoolGetAccess(unsigned *flags, void *handle,
                                      const struct hiprt_location *location)
{
    API_CALL;
    struct memory_pool *pool;
    TRY(find_pool(handle, &pool));
    REQUIRE_VALID(flags && location && location->type == hipMemLocationTypeDevice &&
                  is_device(location->id));
    *flags = pool->access_flags[location->id];
    if (location->id == pool->device)
        *flags = hipMemAccessFlagsProtReadWrite;
    return hipSuccess;
}

// --- The memory of graphs, whose pool keeps none that is unused

// The pool's attribute for a hipGraphMemAttributeType, or 0.
static int pool_attribute(unsigned graph_attribute)
{
    static const int attributes[] = {hipMemPoolAttrUsedMemCurrent, hipMemPoolAttrUsedMemHigh,
                                     hipMemPoolAttrReservedMemCurrent,
                                     hipMemPoolAttrReservedMemHigh};
    return graph_attribute < COUNT_OF(attributes) ? attributes[graph_attribute] : 0;
}

EXPORT hipError_t hipDeviceGetGraphMemAttribute(int device, unsigned attribute, void *value)
{
    API_CALL;
    REQUIRE(is_device(device), hipErrorInvalidDevice);
    return get_attribute(memory_pool_of_graphs(device), pool_attribute(attribute), value);
}

EXPORT hipError_t hipDeviceSetGraphMemAttribute(int device, unsigned attribute, const void *value)
{
    API_CALL;
    REQUIRE(is_device(device), hipErrorInvalidDevice);
    return set_attribute(memory_pool_of_graphs(device), pool_attribute(attribute), value);
}

EXPORT hipError_t hipDeviceGraphMemTrim(int device)
{
    API_CALL;
    REQUIRE(is_device(device), hipErrorInvalidDevice);
    return hipSuccess;
}
