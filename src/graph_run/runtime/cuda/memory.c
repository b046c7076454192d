// CUDA's calls for memory, copies and fills.
#include "graph_run/runtime/cuda/cuda.h"
#include "graph_run/runtime/graph/capture.h"

hipError_t hipFree(void *pointer);
hipError_t hipHostMalloc(void **pointer, size_t size, unsigned flags);
hipError_t hipMemAdvise(const void *pointer, size_t size, int advice, int device);
hipError_t hipMemPrefetchAsync(const void *pointer, size_t size, int device, hipStream_t stream);
hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind);
hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream);
hipError_t hipMemset(void *to, int value, size_t size);
hipError_t hipMemsetAsync(void *to, int value, size_t size, hipStream_t stream);

static enum hiprt_memory memory_at(const void *pointer)
{
    return allocation_at(pointer).memory;
}

static struct hiprt_extent extent_in(struct cudaExtent extent)
{
    return (struct hiprt_extent){extent.width, extent.height, extent.depth};
}

// --- Allocation

CUDA_CALL(Malloc3D)(struct cudaPitchedPtr *memory, struct cudaExtent extent)
{
    API_CALL;
    REQUIRE_VALID(memory);
    *memory = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return hiprt_hipMalloc3D(&memory->ptr, &memory->pitch, extent_in(extent));
}

CUDA_CALL(HostAlloc)(void **pointer, size_t size, unsigned flags)
{
    API_CALL;
    REQUIRE_VALID(flags < 2 * cudaHostAllocWriteCombined);
    return hipHostMalloc(pointer, size, flags);
}

// Unlike HIP's, each of these two takes only its own kind of memory.
CUDA_CALL(Free)(void *pointer)
{
    API_CALL;
    REQUIRE_VALID(memory_at(pointer) != HIPRT_MEMORY_PINNED);
    return hipFree(pointer);
}

CUDA_CALL(FreeHost)(void *pointer)
{
    API_CALL;
    REQUIRE_VALID(!pointer || memory_at(pointer) == HIPRT_MEMORY_PINNED);
    return hipFree(pointer);
}

CUDA_CALL(PointerGetAttributes)(struct cudaPointerAttributes *attributes, void *pointer)
{
    static const enum cudaMemoryType types[] = {
        [HIPRT_MEMORY_PAGEABLE] = cudaMemoryTypeUnregistered,
        [HIPRT_MEMORY_DEVICE] = cudaMemoryTypeDevice,
        [HIPRT_MEMORY_PINNED] = cudaMemoryTypeHost,
        [HIPRT_MEMORY_MANAGED] = cudaMemoryTypeManaged,
    };
    API_CALL;
    struct hiprt_pointer found;
    REQUIRE_VALID(attributes);
    TRY(hiprt_hipPointerGetAttributes(&found, pointer));
    *attributes = (struct cudaPointerAttributes){
        .type = types[found.memory],
        .device = found.device,
        .devicePointer = found.memory == HIPRT_MEMORY_PAGEABLE ? NULL : pointer,
        .hostPointer = found.memory == HIPRT_MEMORY_DEVICE ? NULL : pointer,
    };
    return hipSuccess;
}

CUDA_CALL(MemPoolCreate)(void **pool, const struct cudaMemPoolProps *properties)
{
    API_CALL;
    REQUIRE_VALID(properties && properties->allocType == cudaMemAllocationTypePinned);
    REQUIRE(properties->location.type == cudaMemLocationTypeDevice, hipErrorNotSupported);
    return hiprt_hipMemPoolCreate(pool, properties->location.id, properties->maxSize);
}

// --- Hints for managed memory

static int device_at(struct cudaMemLocation location)
{
    return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}

CUDA_CALL(MemAdvise)(const void *pointer, size_t size, int advice, struct cudaMemLocation location)
{
    API_CALL;
    REQUIRE_VALID(memory_at(pointer) == HIPRT_MEMORY_MANAGED);
    return hipMemAdvise(pointer, size, advice, device_at(location));
}

CUDA_CALL(MemPrefetchAsync)(const void *pointer, size_t size, struct cudaMemLocation location,
                            unsigned flags, hipStream_t stream)
{
    API_CALL;
    REQUIRE_VALID(memory_at(pointer) == HIPRT_MEMORY_MANAGED && location.type && !flags);
    return hipMemPrefetchAsync(pointer, size, device_at(location), stream);
}

// On a device with concurrentManagedAccess, this too changes nothing.
CUDA_CALL(StreamAttachMemAsync)(hipStream_t stream, const void *pointer)
{
    API_CALL;
    REQUIRE_VALID(memory_at(pointer) == HIPRT_MEMORY_MANAGED);
    return stream_find(stream, &(struct hip_stream *){0});
}

// --- Copies and fills. Within device memory, these two return before the work is done.

CUDA_CALL(Memcpy)(void *to, const void *from, size_t size, hipMemcpyKind kind)
{
    API_CALL;
    if (memory_at(to) != HIPRT_MEMORY_DEVICE || memory_at(from) != HIPRT_MEMORY_DEVICE)
        return hipMemcpy(to, from, size, kind);
    TRY(capture_forbid_synchronous());
    return hipMemcpyAsync(to, from, size, kind, NULL);
}

CUDA_CALL(Memset)(void *to, int value, size_t size)
{
    API_CALL;
    if (memory_at(to) != HIPRT_MEMORY_DEVICE)
        return hipMemset(to, value, size);
    TRY(capture_forbid_synchronous());
    return hipMemsetAsync(to, value, size, NULL);
}

static struct hiprt_place place_in(cudaArray_t array, struct cudaPitchedPtr memory,
                                   struct cudaPos at)
{
    return (struct hiprt_place){array,        memory.ptr, memory.pitch, memory.xsize,
                                memory.ysize, at.x,       at.y,         at.z};
}

struct hiprt_copy cuda_copy_in(const struct cudaMemcpy3DParms *copy)
{
    return (struct hiprt_copy){.to = place_in(copy->dstArray, copy->dstPtr, copy->dstPos),
                               .from = place_in(copy->srcArray, copy->srcPtr, copy->srcPos),
                               .extent = extent_in(copy->extent),
                               .kind = (int)copy->kind};
}

struct cudaMemcpy3DParms cuda_copy_out(const struct hiprt_copy *copy)
{
    const struct hiprt_place *to = &copy->to, *from = &copy->from;
    return (struct cudaMemcpy3DParms){
        .srcPos = {from->x, from->y, from->z},
        .srcPtr = {from->pointer, from->pitch, from->width, from->height},
        .dstPos = {to->x, to->y, to->z},
        .dstPtr = {to->pointer, to->pitch, to->width, to->height},
        .extent = {copy->extent.width, copy->extent.height, copy->extent.depth},
        .kind = (enum cudaMemcpyKind)copy->kind,
    };
}

CUDA_CALL(Memcpy3D)(const struct cudaMemcpy3DParms *params)
{
    API_CALL;
    REQUIRE_VALID(params);
    struct hiprt_copy copy = cuda_copy_in(params);
    return hiprt_hipMemcpy3D(&copy);
}

CUDA_CALL(Memcpy3DAsync)(const struct cudaMemcpy3DParms *params, hipStream_t stream)
{
    API_CALL;
    REQUIRE_VALID(params);
    struct hiprt_copy copy = cuda_copy_in(params);
    return hiprt_hipMemcpy3DAsync(&copy, stream);
}

CUDA_CALL(Memset3D)(struct cudaPitchedPtr to, int value, struct cudaExtent extent)
{
    API_CALL;
    return hiprt_hipMemset3D(place_in(NULL, to, (struct cudaPos){0}), value, extent_in(extent));
}

CUDA_CALL(Memset3DAsync)(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                         hipStream_t stream)
{
    API_CALL;
    return hiprt_hipMemset3DAsync(place_in(NULL, to, (struct cudaPos){0}), value, extent_in(extent),
                                  stream);
}
