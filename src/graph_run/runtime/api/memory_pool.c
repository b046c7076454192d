// Each device's default pool. Freed memory goes straight back to the system, so a pool never holds
// any, and its threshold is only remembered.
#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/core/journal.h"

static struct memory_pool {
    void *handle;
    uint64_t release_threshold;
} pools[HIPRT_MAX_DEVICES];

hipError_t hipMallocAsync(void **pointer, size_t size, hipStream_t handle);

EXPORT hipError_t hipDeviceGetDefaultMemPool(void **handle, int device)
{
    API_CALL;
    EXPECT(handle);
    REQUIRE(is_device(device), hipErrorInvalidDevice);
    if (!pools[device].handle)
        pools[device].handle = handle_create(HANDLE_MEMORY_POOL, &pools[device]);
    *handle = pools[device].handle;
    return hipSuccess;
}

ALIAS(hipDeviceGetMemPool, hipDeviceGetDefaultMemPool);

static hipError_t find_threshold(void *handle, int attribute, const void *value,
                                 uint64_t **threshold)
{
    struct memory_pool *pool = handle_find(handle, HANDLE_MEMORY_POOL);
    EXPECT(pool && value);
    if (attribute != hipMemPoolAttrReleaseThreshold)
        journal_refuse(site_of_call(true),
                       "the program calls `%s` for an attribute other than the "
                       "release threshold, which kernkit's runtime does not implement",
                       call_name());
    *threshold = &pool->release_threshold;
    return hipSuccess;
}

EXPORT hipError_t hipMemPoolSetAttribute(void *handle, int attribute, const uint64_t *value)
{
    API_CALL;
    uint64_t *threshold;
    TRY(find_threshold(handle, attribute, value, &threshold));
    *threshold = *value;
    return hipSuccess;
}

EXPORT hipError_t hipMemPoolGetAttribute(void *handle, int attribute, uint64_t *value)
{
    API_CALL;
    uint64_t *threshold;
    TRY(find_threshold(handle, attribute, value, &threshold));
    *value = *threshold;
    return hipSuccess;
}

EXPORT hipError_t hipMallocFromPoolAsync(void **pointer, size_t size, void *handle,
                                         hipStream_t stream)
{
    API_CALL;
    EXPECT(handle_find(handle, HANDLE_MEMORY_POOL));
    return hipMallocAsync(pointer, size, stream);
}

EXPORT hipError_t hipMemPoolTrimTo(void *handle)
{
    API_CALL;
    EXPECT(handle_find(handle, HANDLE_MEMORY_POOL));
    return hipSuccess;
}

EXPORT hipError_t hipDeviceGraphMemTrim(int device)
{
    API_CALL;
    REQUIRE(is_device(device), hipErrorInvalidDevice);
    return hipSuccess;
}
