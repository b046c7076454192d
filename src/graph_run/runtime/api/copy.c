// API calls for copies and fills. Each synchronous call runs its asynchronous form on the null
// stream, and waits.
#include "graph_run/runtime/core/transfer.h"
#include "graph_run/runtime/graph/capture.h"

static hipError_t wait_for_stream(hipStream_t handle)
{
    struct hip_stream *stream;
    TRY(stream_find(handle, &stream));
    ticket_wait(stream->last);
    return hipSuccess;
}

#define SYNCHRONOUS(asynchronous_call)                                                             \
    API_CALL;                                                                                      \
    TRY(capture_forbid_synchronous());                                                             \
    TRY(asynchronous_call);                                                                        \
    return wait_for_stream(NULL)

// --- Copies

int hiprt_hipMemcpy3DAsync(const struct hiprt_copy *copy, hipStream_t stream)
{
    API_CALL;
    struct work *work;
    struct queue_ticket ticket = {0};
    TRY(work_for_copy(copy, &work));
    bool is_pageable = work_has_pageable_side(work);
    TRY(capture_or_run(stream, work, &ticket));
    if (is_pageable)
        ticket_wait(ticket);
    return hipSuccess;
}

int hiprt_hipMemcpy3D(const struct hiprt_copy *copy)
{
    SYNCHRONOUS(hiprt_hipMemcpy3DAsync(copy, NULL));
}

EXPORT hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                                 hipStream_t stream)
{
    API_CALL;
    if (!size)
        return hipSuccess;
    struct hiprt_copy copy = copy_of_bytes(to, from, size, kind);
    return hiprt_hipMemcpy3DAsync(&copy, stream);
}

EXPORT hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind)
{
    SYNCHRONOUS(hipMemcpyAsync(to, from, size, kind, NULL));
}

EXPORT hipError_t hipMemcpyWithStream(void *to, const void *from, size_t size, hipMemcpyKind kind,
                                      hipStream_t stream)
{
    API_CALL;
    TRY(capture_find_waitable(stream, "waits for a stream", &(struct hip_stream *){0}));
    TRY(hipMemcpyAsync(to, from, size, kind, stream));
    return wait_for_stream(stream);
}

#define DIRECTED_COPY(name, kind)                                                                  \
    EXPORT hipError_t hipMemcpy##name##Async(void *to, const void *from, size_t size,              \
                                             hipStream_t stream)                                   \
    {                                                                                              \
        API_CALL;                                                                                  \
        return hipMemcpyAsync(to, from, size, kind, stream);                                       \
    }                                                                                              \
    EXPORT hipError_t hipMemcpy##name(void *to, const void *from, size_t size)                     \
    {                                                                                              \
        SYNCHRONOUS(hipMemcpyAsync(to, from, size, kind, NULL));                                   \
    }
DIRECTED_COPY(HtoD, hipMemcpyHostToDevice)
DIRECTED_COPY(DtoH, hipMemcpyDeviceToHost)
DIRECTED_COPY(DtoD, hipMemcpyDeviceToDevice)

EXPORT hipError_t hipMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                     size_t size, hipStream_t stream)
{
    API_CALL;
    REQUIRE(is_device(to_device) && is_device(from_device), hipErrorInvalidDevice);
    return hipMemcpyAsync(to, from, size, hipMemcpyDeviceToDevice, stream);
}

EXPORT hipError_t hipMemcpyPeer(void *to, int to_device, const void *from, int from_device,
                                size_t size)
{
    API_CALL;
    TRY(capture_forbid_synchronous());
    ticket_wait(device_ticket(-1));
    TRY(hipMemcpyPeerAsync(to, to_device, from, from_device, size, NULL));
    return wait_for_stream(NULL);
}

EXPORT hipError_t hipMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                         size_t offset, hipMemcpyKind kind, hipStream_t stream)
{
    API_CALL;
    struct hiprt_copy copy;
    TRY(copy_of_symbol(true, symbol, offset, from, size, kind, &copy));
    return hiprt_hipMemcpy3DAsync(&copy, stream);
}

EXPORT hipError_t hipMemcpyToSymbol(const void *symbol, const void *from, size_t size,
                                    size_t offset, hipMemcpyKind kind)
{
    SYNCHRONOUS(hipMemcpyToSymbolAsync(symbol, from, size, offset, kind, NULL));
}

EXPORT hipError_t hipMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                           hipMemcpyKind kind, hipStream_t stream)
{
    API_CALL;
    struct hiprt_copy copy;
    TRY(copy_of_symbol(false, symbol, offset, to, size, kind, &copy));
    return hiprt_hipMemcpy3DAsync(&copy, stream);
}

EXPORT hipError_t hipMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                      hipMemcpyKind kind)
{
    SYNCHRONOUS(hipMemcpyFromSymbolAsync(to, symbol, size, offset, kind, NULL));
}

// --- Copies in two dimensions, whose widths and offsets are in bytes even for an array

size_t hiprt_element_bytes(const void *array)
{
    API_CALL;
    return array_find(array) ? array_find(array)->element_bytes : 1;
}

static hipError_t copy_rows(struct hiprt_place to, struct hiprt_place from, size_t width,
                            size_t height, hipMemcpyKind kind, hipStream_t stream)
{
    size_t element = hiprt_element_bytes(to.array ? to.array : from.array);
    REQUIRE((to.array || width <= to.pitch) && (from.array || width <= from.pitch),
            hipErrorInvalidPitchValue);
    REQUIRE_VALID(width % element == 0 && to.x % element == 0 && from.x % element == 0);
    to.x /= element;
    from.x /= element;
    struct hiprt_copy copy = {to, from, {width / element, height, 1}, kind};
    if (!width || !height)
        return hipSuccess;
    return hiprt_hipMemcpy3DAsync(&copy, stream);
}

static struct hiprt_place in_memory(const void *pointer, size_t pitch)
{
    return (struct hiprt_place){.pointer = (void *)pointer, .pitch = pitch};
}

static struct hiprt_place in_array(const void *array, size_t x, size_t y)
{
    return (struct hiprt_place){.array = (void *)array, .x = x, .y = y};
}

EXPORT hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                   size_t width, size_t height, hipMemcpyKind kind,
                                   hipStream_t stream)
{
    API_CALL;
    return copy_rows(in_memory(to, to_pitch), in_memory(from, from_pitch), width, height, kind,
                     stream);
}

EXPORT hipError_t hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, hipMemcpyKind kind)
{
    SYNCHRONOUS(hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, NULL));
}

EXPORT hipError_t hipMemcpy2DToArrayAsync(void *to, size_t x, size_t y, const void *from,
                                          size_t pitch, size_t width, size_t height,
                                          hipMemcpyKind kind, hipStream_t stream)
{
    API_CALL;
    return copy_rows(in_array(to, x, y), in_memory(from, pitch), width, height, kind, stream);
}

EXPORT hipError_t hipMemcpy2DToArray(void *to, size_t x, size_t y, const void *from, size_t pitch,
                                     size_t width, size_t height, hipMemcpyKind kind)
{
    SYNCHRONOUS(hipMemcpy2DToArrayAsync(to, x, y, from, pitch, width, height, kind, NULL));
}

EXPORT hipError_t hipMemcpy2DFromArrayAsync(void *to, size_t pitch, const void *from, size_t x,
                                            size_t y, size_t width, size_t height,
                                            hipMemcpyKind kind, hipStream_t stream)
{
    API_CALL;
    return copy_rows(in_memory(to, pitch), in_array(from, x, y), width, height, kind, stream);
}

EXPORT hipError_t hipMemcpy2DFromArray(void *to, size_t pitch, const void *from, size_t x, size_t y,
                                       size_t width, size_t height, hipMemcpyKind kind)
{
    SYNCHRONOUS(hipMemcpy2DFromArrayAsync(to, pitch, from, x, y, width, height, kind, NULL));
}

// --- Fills

static hipError_t submit_fill(struct hiprt_fill fill, size_t depth, size_t layer_pitch,
                              hipStream_t stream)
{
    struct work *work;
    if (!fill.width || !fill.height || !depth)
        return hipSuccess;
    TRY(work_for_fill(&fill, depth, layer_pitch, &work));
    return capture_or_run(stream, work, NULL);
}

#define FILL(name, type, bytes)                                                                    \
    EXPORT hipError_t name##Async(void *to, type value, size_t count, hipStream_t stream)          \
    {                                                                                              \
        API_CALL;                                                                                  \
        return submit_fill((struct hiprt_fill){to, (uint32_t)value, bytes, count, 1, 0}, 1, 0,     \
                           stream);                                                                \
    }                                                                                              \
    EXPORT hipError_t name(void *to, type value, size_t count)                                     \
    {                                                                                              \
        SYNCHRONOUS(name##Async(to, value, count, NULL));                                          \
    }
FILL(hipMemset, int, 1)
FILL(hipMemsetD8, unsigned char, 1)
FILL(hipMemsetD16, unsigned short, 2)
FILL(hipMemsetD32, int, 4)

int hiprt_hipMemset3DAsync(struct hiprt_place to, int value, struct hiprt_extent extent,
                           hipStream_t stream)
{
    API_CALL;
    return submit_fill(
        (struct hiprt_fill){to.pointer, (uint32_t)value, 1, extent.width, extent.height, to.pitch},
        extent.depth, to.pitch * to.height, stream);
}

int hiprt_hipMemset3D(struct hiprt_place to, int value, struct hiprt_extent extent)
{
    SYNCHRONOUS(hiprt_hipMemset3DAsync(to, value, extent, NULL));
}

EXPORT hipError_t hipMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                                   hipStream_t stream)
{
    API_CALL;
    return hiprt_hipMemset3DAsync(in_memory(to, pitch), value,
                                  (struct hiprt_extent){width, height, 1}, stream);
}

EXPORT hipError_t hipMemset2D(void *to, size_t pitch, int value, size_t width, size_t height)
{
    SYNCHRONOUS(hipMemset2DAsync(to, pitch, value, width, height, NULL));
}
