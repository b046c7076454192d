#include "graph_run/runtime/core/stream.h"

#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/core/hooks.h"

enum {
    LEGACY_STREAM = 1,
    PER_THREAD_STREAM = 2,
};

static VEC(struct hip_stream *) streams;
static struct hip_stream *null_streams[HIPRT_MAX_DEVICES];
static _Thread_local hipStream_t per_thread_streams[HIPRT_MAX_DEVICES];

// Pending work that belongs to no stream, such as that of destroyed streams.
static struct queue_ticket orphans[HIPRT_MAX_DEVICES];

struct hip_stream *stream_create(int device, unsigned flags, int priority)
{
    struct hip_stream *stream = memory_alloc(sizeof *stream);
    *stream = (struct hip_stream){.handle = handle_create(HANDLE_STREAM, stream),
                                  .device = device,
                                  .priority = priority,
                                  .flags = flags,
                                  .created_at = site_of_call(true)};
    VEC_PUSH(&streams, stream);
    return stream;
}

static struct queue_ticket release_for_ticket(struct queue_item *item)
{
    struct queue_ticket ticket = item_ticket(item);
    item_release(item);
    return ticket;
}

void device_adopt(int device, struct queue_item *item)
{
    struct queue_item *all = item_create(NULL);
    task_wait_for(&all->task, release_for_ticket(item));
    task_wait_for(&all->task, orphans[device]);
    orphans[device] = release_for_ticket(all);
}

void stream_destroy(struct hip_stream *stream)
{
    // Even if its work is done, the checks must learn when the program waits for it.
    if (stream->last.item) {
        struct queue_item *item = item_create(NULL);
        task_wait_for(&item->task, stream->last);
        device_adopt(stream->device, item);
    }
    for (size_t i = 0; i < streams.count; i++)
        if (streams.items[i] == stream)
            streams.items[i] = streams.items[--streams.count];
    handle_destroy(stream->handle);
    VEC_FREE(&stream->tail);
    free(stream);
}

hipError_t stream_find(hipStream_t handle, struct hip_stream **stream)
{
    int device = caller.device;
    bool has_own_default = caller.uses_per_thread_stream || settings.has_per_thread_default;
    bool is_per_thread = (uintptr_t)handle == PER_THREAD_STREAM || (!handle && has_own_default);
    if (!is_per_thread && (uintptr_t)handle <= LEGACY_STREAM) {
        if (!null_streams[device]) {
            null_streams[device] = stream_create(device, 0, 0);
            null_streams[device]->is_null = true;
        }
        *stream = null_streams[device];
        return hipSuccess;
    }
    if (is_per_thread) {
        if (!handle_find(per_thread_streams[device], HANDLE_STREAM))
            per_thread_streams[device] = stream_create(device, 0, 0)->handle;
        handle = per_thread_streams[device];
    }
    *stream = handle_find(handle, HANDLE_STREAM);
    REQUIRE(*stream, is_cuda() ? hipErrorInvalidHandle : hipErrorContextIsDestroyed);
    return hipSuccess;
}

static bool is_blocking_on(const struct hip_stream *stream, int device)
{
    return stream->device == device && !(stream->flags & hipStreamNonBlocking);
}

bool stream_is_idle(const struct hip_stream *stream)
{
    if (!stream->is_null)
        return ticket_is_done(stream->last);
    VEC_EACH (other, &streams)
        if (is_blocking_on(*other, stream->device) && !ticket_is_done((*other)->last))
            return false;
    return ticket_is_done(orphans[stream->device]);
}

// The null stream and the device's blocking streams wait for each other.
struct queue_ticket stream_add(struct hip_stream *stream, struct queue_item *item)
{
    task_wait_for(&item->task, stream->last);
    if (stream->is_null) {
        task_wait_for(&item->task, orphans[stream->device]);
        VEC_EACH (other, &streams)
            if (is_blocking_on(*other, stream->device))
                task_wait_for(&item->task, (*other)->last);
    } else if (!(stream->flags & hipStreamNonBlocking) && null_streams[stream->device]) {
        task_wait_for(&item->task, null_streams[stream->device]->last);
    }
    if (settings.checks && (item->work || item->plan))
        stream_race_note_submit(item, stream);
    stream->last = release_for_ticket(item);
    return stream->last;
}

struct queue_ticket stream_ticket(struct hip_stream *stream)
{
    if (stream->is_null)
        return stream_add(stream, item_create(NULL));
    return stream->last;
}

struct queue_ticket device_ticket(int device)
{
    struct queue_item *item = item_create(NULL);
    for (int i = 0; i < settings.device_count; i++)
        if (device < 0 || device == i)
            task_wait_for(&item->task, orphans[i]);
    VEC_EACH (stream, &streams)
        if (device < 0 || (*stream)->device == device)
            task_wait_for(&item->task, (*stream)->last);
    return release_for_ticket(item);
}

void device_destroy_streams(int device)
{
    for (size_t i = streams.count; i--;)
        if (streams.items[i]->device == device && !streams.items[i]->is_null)
            stream_destroy(streams.items[i]);
}

void event_attach(struct hip_event *event, struct queue_item *item)
{
    ticket_cancel_timestamp(event->ticket);
    event->is_recorded = true;
    event->capture_id = 0;
    event->ticket = item_ticket(item);
    item->timestamp_ns = &event->time_ns;
}
