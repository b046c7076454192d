// API calls that allocate and free memory, and queries about pointers.
#include "graph_run/runtime/core/module.h"
#include "graph_run/runtime/core/transfer.h"
#include "graph_run/runtime/core/variable.h"
#include "graph_run/runtime/graph/capture.h"

enum {
    PITCH_ALIGNMENT = 256,
    INVALID_DEVICE_ID = -2, // hipInvalidDeviceId
    HOST_DEVICE_ID = -1,    // hipCpuDeviceId
};

static hipError_t allocate(void **pointer, size_t size, enum hiprt_memory memory, unsigned flags)
{
    TRY(capture_forbid_unsafe("allocates memory"));
    REQUIRE_VALID(pointer);
    *pointer = NULL;
    if (!size)
        return hipSuccess;
    struct allocation *allocation =
        allocation_create((struct allocation){.size = size,
                                              .memory = memory,
                                              .device = caller.device,
                                              .flags = flags,
                                              .created_at = site_of_call(true)});
    REQUIRE(allocation, hipErrorOutOfMemory);
    *pointer = allocation->start;
    return hipSuccess;
}

EXPORT hipError_t hipMalloc(void **pointer, size_t size)
{
    API_CALL;
    return allocate(pointer, size, HIPRT_MEMORY_DEVICE, 0);
}

EXPORT hipError_t hipExtMallocWithFlags(void **pointer, size_t size, unsigned flags)
{
    API_CALL;
    return allocate(pointer, size, HIPRT_MEMORY_DEVICE, flags);
}

EXPORT hipError_t hipHostMalloc(void **pointer, size_t size, unsigned flags)
{
    API_CALL;
    return allocate(pointer, size, HIPRT_MEMORY_PINNED, flags);
}

EXPORT hipError_t hipMallocHost(void **pointer, size_t size)
{
    API_CALL;
    return hipHostMalloc(pointer, size, 0);
}

ALIAS(hipHostAlloc, hipHostMalloc);
ALIAS(hipExtHostAlloc, hipHostMalloc);
ALIAS(hipMemAllocHost, hipMallocHost);

EXPORT hipError_t hipMallocManaged(void **pointer, size_t size, unsigned flags)
{
    API_CALL;
    REQUIRE_VALID(size);
    return allocate(pointer, size, HIPRT_MEMORY_MANAGED, flags);
}

int hiprt_hipMalloc3D(void **pointer, size_t *pitch, struct hiprt_extent extent)
{
    API_CALL;
    REQUIRE_VALID(pitch);
    size_t size;
    *pitch = (extent.width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    if (*pitch < extent.width || __builtin_mul_overflow(*pitch, extent.height, &size) ||
        __builtin_mul_overflow(size, extent.depth, &size))
        return fail(hipErrorOutOfMemory);
    return hipMalloc(pointer, size);
}

EXPORT hipError_t hipMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    API_CALL;
    return hiprt_hipMalloc3D(pointer, pitch, (struct hiprt_extent){width, height, 1});
}

static bool is_freeable(const struct allocation *found, const void *pointer)
{
    return found->is_outstanding && found->start == pointer && !found->name &&
           (found->origin == ORIGIN_CALL || found->origin == ORIGIN_GRAPH);
}

// As on a GPU, freeing first waits for the device.
static hipError_t wait_to_free(const void *pointer)
{
    TRY(capture_forbid_unsafe("frees memory"));
    struct allocation found = allocation_at(pointer);
    if (found.self)
        ticket_wait(device_ticket(found.memory == HIPRT_MEMORY_DEVICE ? found.device : -1));
    return hipSuccess;
}

EXPORT hipError_t hipFree(void *pointer)
{
    API_CALL;
    TRY(wait_to_free(pointer)); // this invalidates a capture even for null
    if (!pointer)
        return hipSuccess;
    struct allocation found = allocation_at(pointer);
    REQUIRE_VALID(is_freeable(&found, pointer));
    allocation_free(found.self, site_of_call(true));
    return hipSuccess;
}

// Not an alias of hipFree, so that a finding names this call.
EXPORT hipError_t hipHostFree(void *pointer)
{
    API_CALL;
    return hipFree(pointer);
}

ALIAS(hipFreeHost, hipHostFree);

EXPORT hipError_t hipFreeAsync(void *pointer, hipStream_t handle)
{
    API_CALL;
    struct hip_stream *stream;
    struct work *work;
    TRY(stream_find(handle, &stream));
    if (!pointer && is_rocm_7())
        return hipSuccess;
    if (stream->capture) {
        TRY(work_for_free_node(pointer, &work));
        return capture_add(stream, work);
    }
    struct allocation found = allocation_at(pointer);
    REQUIRE_VALID(is_freeable(&found, pointer));
    work = work_for_memory(HIPRT_FREE, found.self);
    allocation_set_outstanding(found.self, false);
    return capture_or_run(handle, work, NULL);
}

// --- Arrays

int hiprt_hipMalloc3DArray(void **array, int element_bits, struct hiprt_extent extent)
{
    API_CALL;
    TRY(capture_forbid_unsafe("allocates memory"));
    REQUIRE_VALID(array && element_bits > 0 && element_bits % 8 == 0 && extent.width);
    *array = array_create((size_t)element_bits / 8, extent);
    REQUIRE(*array, hipErrorOutOfMemory);
    return hipSuccess;
}

EXPORT hipError_t hipFreeArray(void *handle)
{
    API_CALL;
    REQUIRE_VALID(array_find(handle));
    TRY(wait_to_free(array_find(handle)->data));
    REQUIRE_VALID(array_find(handle));
    array_destroy(array_find(handle));
    return hipSuccess;
}

ALIAS(hipArrayDestroy, hipFreeArray);

// --- Registered host memory

EXPORT hipError_t hipHostRegister(void *pointer, size_t size, unsigned flags)
{
    API_CALL;
    TRY(capture_forbid_unsafe("registers memory"));
    REQUIRE_VALID(pointer && size && size <= allocation_capacity());
    struct allocation *allocation = allocation_adopt((struct allocation){
        .start = pointer,
        .size = size,
        .memory = HIPRT_MEMORY_PINNED,
        .origin = ORIGIN_REGISTERED,
        .device = caller.device,
        .flags = flags,
        .created_at = site_of_call(true),
    });
    REQUIRE(allocation, hipErrorHostMemoryAlreadyRegistered);
    return hipSuccess;
}

EXPORT hipError_t hipHostUnregister(void *pointer)
{
    API_CALL;
    REQUIRE_VALID(pointer);
    TRY(wait_to_free(pointer));
    struct allocation found = allocation_at(pointer);
    REQUIRE(found.origin == ORIGIN_REGISTERED && found.start == pointer,
            hipErrorHostMemoryNotRegistered);
    allocation_free(found.self, NO_SITE);
    return hipSuccess;
}

// --- Queries

static struct allocation usable_at(const void *pointer)
{
    struct allocation found = allocation_at(pointer);
    if (!found.references || !allocation_contains(&found, pointer, 1))
        return (struct allocation){0};
    return found;
}

EXPORT hipError_t hipHostGetDevicePointer(void **on_device, void *on_host, unsigned flags)
{
    API_CALL;
    REQUIRE_VALID(on_device && !flags && usable_at(on_host).self);
    *on_device = on_host;
    return hipSuccess;
}

EXPORT hipError_t hipHostGetFlags(unsigned *flags, void *pointer)
{
    API_CALL;
    REQUIRE_VALID(flags && usable_at(pointer).memory == HIPRT_MEMORY_PINNED);
    *flags = usable_at(pointer).flags;
    return hipSuccess;
}

int hiprt_hipPointerGetAttributes(struct hiprt_pointer *description, const void *pointer)
{
    API_CALL;
    REQUIRE_VALID(description && (pointer || is_rocm_7()));
    struct allocation found = usable_at(pointer);
    *description = (struct hiprt_pointer){
        found.memory, found.self ? found.device : INVALID_DEVICE_ID, found.flags};
    return hipSuccess;
}

EXPORT hipError_t hipMemGetAddressRange(void **start, size_t *size, void *pointer)
{
    API_CALL;
    struct allocation found = usable_at(pointer);
    REQUIRE(found.self, hipErrorNotFound);
    if (start)
        *start = found.start;
    if (size)
        *size = found.size;
    return hipSuccess;
}

EXPORT hipError_t hipMemGetInfo(size_t *available, size_t *total)
{
    API_CALL;
    if (available)
        *available = allocation_capacity() - allocation_used(caller.device);
    if (total)
        *total = allocation_capacity();
    return hipSuccess;
}

EXPORT hipError_t hipGetSymbolAddress(void **pointer, const void *symbol)
{
    API_CALL;
    REQUIRE_VALID(pointer);
    REQUIRE(module_variable(symbol), hipErrorInvalidSymbol);
    *pointer = variable_address(module_variable(symbol)->address, caller.device);
    return hipSuccess;
}

EXPORT hipError_t hipGetSymbolSize(size_t *size, const void *symbol)
{
    API_CALL;
    REQUIRE_VALID(size);
    REQUIRE(module_variable(symbol), hipErrorInvalidSymbol);
    *size = module_variable(symbol)->size;
    return hipSuccess;
}

// Placement hints. All memory is in one place here, so they are only validated.
static hipError_t check_hint(const void *pointer, size_t size, int device)
{
    struct allocation found = usable_at(pointer);
    REQUIRE_VALID(size && found.self && allocation_contains(&found, pointer, size));
    REQUIRE(device == HOST_DEVICE_ID || is_device(device), hipErrorInvalidDevice);
    return hipSuccess;
}

EXPORT hipError_t hipMemAdvise(const void *pointer, size_t size, int advice, int device)
{
    API_CALL;
    (void)advice;
    TRY(capture_forbid_unsafe("advises on managed memory"));
    return check_hint(pointer, size, device);
}

EXPORT hipError_t hipMemPrefetchAsync(const void *pointer, size_t size, int device,
                                      hipStream_t handle)
{
    API_CALL;
    struct hip_stream *stream;
    TRY(stream_find(handle, &stream));
    return check_hint(pointer, size, device);
}

static int device_at(struct hiprt_location location)
{
    return location.type == hipMemLocationTypeDevice ? location.id : HOST_DEVICE_ID;
}

EXPORT hipError_t hipMemAdvise_v2(const void *pointer, size_t size, int advice,
                                  struct hiprt_location location)
{
    API_CALL;
    REQUIRE_VALID(location.type);
    return hipMemAdvise(pointer, size, advice, device_at(location));
}

EXPORT hipError_t hipMemPrefetchAsync_v2(const void *pointer, size_t size,
                                         struct hiprt_location location, unsigned flags,
                                         hipStream_t stream)
{
    API_CALL;
    REQUIRE_VALID(location.type && !flags);
    return hipMemPrefetchAsync(pointer, size, device_at(location), stream);
}
