// API calls for streams, and for host functions on them.
#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/graph/capture.h"

// Priorities are stored but have no effect.
enum {
    LEAST_PRIORITY = 1,
    GREATEST_PRIORITY = -1,
};

EXPORT hipError_t hipStreamCreateWithPriority(hipStream_t *handle, unsigned flags, int priority)
{
    API_CALL;
    REQUIRE_VALID(handle && flags <= hipStreamNonBlocking);
    priority = MAX(MIN(priority, LEAST_PRIORITY), GREATEST_PRIORITY);
    *handle = stream_create(caller.device, flags, priority)->handle;
    return hipSuccess;
}

EXPORT hipError_t hipStreamCreateWithFlags(hipStream_t *handle, unsigned flags)
{
    API_CALL;
    return hipStreamCreateWithPriority(handle, flags, 0);
}

EXPORT hipError_t hipStreamCreate(hipStream_t *handle)
{
    API_CALL;
    return hipStreamCreateWithPriority(handle, 0, 0);
}

EXPORT hipError_t hipStreamDestroy(hipStream_t handle)
{
    API_CALL;
    struct hip_stream *stream;
    TRY(stream_find(handle, &stream));
    REQUIRE(stream->handle == handle, hipErrorInvalidHandle);
    capture_forget_stream(stream);
    stream_destroy(stream);
    return hipSuccess;
}

EXPORT hipError_t hipDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    API_CALL;
    if (least)
        *least = LEAST_PRIORITY;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return hipSuccess;
}

#define GETTER(name, type, field)                                                                  \
    EXPORT hipError_t name(hipStream_t handle, type *value)                                        \
    {                                                                                              \
        API_CALL;                                                                                  \
        struct hip_stream *stream;                                                                 \
        REQUIRE_VALID(value);                                                                      \
        TRY(stream_find(handle, &stream));                                                         \
        *value = stream->field;                                                                    \
        return hipSuccess;                                                                         \
    }
GETTER(hipStreamGetFlags, unsigned, flags)
GETTER(hipStreamGetPriority, int, priority)
GETTER(hipStreamGetDevice, int, device)

EXPORT int hipGetStreamDeviceId(hipStream_t handle)
{
    int device = -1;
    hipStreamGetDevice(handle, &device);
    return device;
}

EXPORT hipError_t hipStreamSynchronize(hipStream_t handle)
{
    API_CALL;
    struct hip_stream *stream;
    TRY(capture_find_waitable(handle, "waits for a stream", &stream));
    ticket_wait(stream_ticket(stream));
    return hipSuccess;
}

EXPORT hipError_t hipStreamQuery(hipStream_t handle)
{
    API_CALL;
    struct hip_stream *stream;
    TRY(capture_find_waitable(handle, "queries a stream", &stream));
    if (!stream_is_idle(stream))
        return hipErrorNotReady;
    ticket_wait(stream_ticket(stream));
    return hipSuccess;
}

EXPORT hipError_t hipLaunchHostFunc(hipStream_t stream, void (*function)(void *), void *data)
{
    API_CALL;
    struct work *work;
    TRY(work_for_host(&(struct hiprt_host_call){function, data}, &work));
    return capture_or_run(stream, work, NULL);
}

struct stream_callback {
    void (*function)(hipStream_t stream, hipError_t status, void *data);
    hipStream_t stream;
    void *data;
};

static void run_callback(void *context)
{
    const struct stream_callback *callback = context;
    callback->function(callback->stream, hipSuccess, callback->data);
}

EXPORT hipError_t hipStreamAddCallback(hipStream_t handle,
                                       void (*function)(hipStream_t, hipError_t, void *),
                                       void *data, unsigned flags)
{
    API_CALL;
    struct hip_stream *stream;
    REQUIRE_VALID(function && !flags);
    TRY(stream_find(handle, &stream));
    if (stream->capture)
        return capture_invalidate(stream->capture, hipErrorStreamCaptureUnsupported,
                                  is_cuda() ? "cannot be captured, unlike `cudaLaunchHostFunc`"
                                            : "cannot be captured, unlike `hipLaunchHostFunc`");
    char *storage;
    struct work *work = work_create(HIPRT_HOST, sizeof(struct stream_callback), &storage);
    memcpy(storage, &(struct stream_callback){function, handle, data},
           sizeof(struct stream_callback));
    work->host = (struct hiprt_host_call){run_callback, storage};
    return capture_or_run(handle, work, NULL);
}
