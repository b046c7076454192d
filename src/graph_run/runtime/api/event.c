// API calls for events.
#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/graph/capture.h"

enum {
    EXTERNAL = 1, // during a capture, makes the record or wait a node
    LOW_FLAGS = hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess,
};

#define FENCE_FLAGS 0xE0000000U

static hipError_t find_event(hipEvent_t handle, struct hip_event **event)
{
    *event = handle_find(handle, HANDLE_EVENT);
    REQUIRE(*event, hipErrorInvalidHandle);
    return hipSuccess;
}

EXPORT hipError_t hipEventCreateWithFlags(hipEvent_t *handle, unsigned flags)
{
    API_CALL;
    REQUIRE_VALID(handle && !(flags & ~(LOW_FLAGS | FENCE_FLAGS)));
    REQUIRE_VALID(!(flags & hipEventInterprocess) || flags & hipEventDisableTiming);
    struct hip_event *event = memory_zeroed(1, sizeof *event);
    event->flags = flags;
    event->device = caller.device;
    *handle = handle_create(HANDLE_EVENT, event);
    return hipSuccess;
}

EXPORT hipError_t hipEventCreate(hipEvent_t *handle)
{
    API_CALL;
    return hipEventCreateWithFlags(handle, 0);
}

EXPORT hipError_t hipEventDestroy(hipEvent_t handle)
{
    API_CALL;
    struct hip_event *event;
    TRY(find_event(handle, &event));
    ticket_cancel_timestamp(event->ticket);
    handle_destroy(handle);
    VEC_FREE(&event->tail);
    free(event);
    return hipSuccess;
}

static hipError_t capture_as_node(struct hip_stream *stream, enum hiprt_kind kind,
                                  hipEvent_t handle)
{
    struct work *work;
    TRY(work_for_event(kind, handle, &work));
    return capture_add(stream, work);
}

EXPORT hipError_t hipEventRecordWithFlags(hipEvent_t handle, hipStream_t stream_handle,
                                          unsigned flags)
{
    API_CALL;
    struct hip_event *event;
    struct hip_stream *stream;
    TRY(find_event(handle, &event));
    TRY(capture_find_usable(stream_handle, &stream));
    REQUIRE_VALID(flags <= EXTERNAL);
    REQUIRE(stream->capture || stream->device == event->device, hipErrorInvalidHandle);
    event->is_on_stream = !stream->is_null;
    if (!stream->capture) {
        struct queue_item *item = item_create(NULL);
        event_attach(event, item);
        stream_add(stream, item);
        return hipSuccess;
    }
    if (flags)
        return capture_as_node(stream, HIPRT_RECORD, handle);
    REQUIRE(!stream->capture->is_invalid, hipErrorStreamCaptureInvalidated);
    event->capture_id = stream->capture->id;
    event->tail.count = 0;
    handles_add_new(&event->tail, stream->tail.items, stream->tail.count);
    return hipSuccess;
}

EXPORT hipError_t hipEventRecord(hipEvent_t handle, hipStream_t stream)
{
    API_CALL;
    return hipEventRecordWithFlags(handle, stream, 0);
}

// As in AMD's runtime, a capturing stream's wait for an uncaptured event is left out of the graph.
// CUDA forbids that wait.
EXPORT hipError_t hipStreamWaitEvent(hipStream_t stream_handle, hipEvent_t handle, unsigned flags)
{
    API_CALL;
    struct hip_event *event;
    struct hip_stream *stream;
    TRY(find_event(handle, &event));
    TRY(capture_find_usable(stream_handle, &stream));
    REQUIRE_VALID(!flags || (flags == EXTERNAL && stream->capture));
    if (flags)
        return capture_as_node(stream, HIPRT_WAIT, handle);
    struct stream_capture *capture = capture_find(event->capture_id);
    if (capture)
        return capture_join(capture, stream, event);
    if (is_cuda() && stream->capture && event->is_recorded)
        return capture_invalidate(stream->capture, hipErrorStreamCaptureIsolation,
                                  "waits for an event that was recorded outside the capture");
    struct queue_item *item = item_create(NULL);
    task_wait_for(&item->task, event->ticket);
    stream_add(stream, item);
    return hipSuccess;
}

static hipError_t find_uncaptured(hipEvent_t handle, struct hip_event **event)
{
    TRY(find_event(handle, event));
    struct stream_capture *capture = capture_find((*event)->capture_id);
    if (capture)
        return capture_invalidate(capture, hipErrorCapturedEvent,
                                  "queries or waits for an event that was recorded in a capture");
    if ((*event)->is_on_stream)
        return capture_forbid_unsafe("queries or waits for an event");
    return hipSuccess;
}

EXPORT hipError_t hipEventSynchronize(hipEvent_t handle)
{
    API_CALL;
    struct hip_event *event;
    TRY(find_uncaptured(handle, &event));
    ticket_wait(event->ticket);
    return hipSuccess;
}

EXPORT hipError_t hipEventQuery(hipEvent_t handle)
{
    API_CALL;
    struct hip_event *event;
    TRY(find_uncaptured(handle, &event));
    if (!ticket_is_done(event->ticket))
        return hipErrorNotReady;
    ticket_wait(event->ticket);
    return hipSuccess;
}

EXPORT hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t first, hipEvent_t second)
{
    API_CALL;
    struct hip_event *start, *stop;
    REQUIRE_VALID(milliseconds);
    TRY(find_event(first, &start));
    TRY(find_event(second, &stop));
    REQUIRE(start->is_recorded && stop->is_recorded && start->device == stop->device &&
                !((start->flags | stop->flags) & hipEventDisableTiming),
            hipErrorInvalidHandle);
    if (!ticket_is_done(start->ticket) || !ticket_is_done(stop->ticket))
        return hipErrorNotReady;
    ticket_wait(start->ticket);
    ticket_wait(stop->ticket);
    *milliseconds = (float)((double)(stop->time_ns - start->time_ns) / 1e6);
    return hipSuccess;
}
