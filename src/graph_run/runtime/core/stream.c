#include "graph_run/runtime/core/stream.h"

#include "graph_run/runtime/core/handle.h"

enum {
    LEGACY_STREAM = 1,
    PER_THREAD_STREAM = 2,
};

static VEC(struct stream *) streams;
static struct stream *null_streams[HIPRT_MAX_DEVICES];
static _Thread_local hipStream_t own_streams[HIPRT_MAX_DEVICES];

// Work that is in no stream, such as what destroyed ones left to do.
static struct ticket orphans[HIPRT_MAX_DEVICES];

struct stream *stream_create(int device, unsigned flags, int priority)
{
    struct stream *stream = memory_alloc(sizeof *stream);
    *stream = (struct stream){.handle = handle_create(HANDLE_STREAM, stream),
                              .device = device,
                              .priority = priority,
                              .flags = flags,
                              .made_at = site_of_call(true)};
    VEC_PUSH(&streams, stream);
    return stream;
}

static struct ticket release(struct item *item)
{
    struct ticket ticket = item_ticket(item);
    item_release(item);
    return ticket;
}

void device_adopt(int device, struct item *item)
{
    struct item *all = item_create(NULL);
    task_wait_for(&all->task, release(item));
    task_wait_for(&all->task, orphans[device]);
    orphans[device] = release(all);
}

void stream_destroy(struct stream *stream)
{
    if (!ticket_is_done(stream->last)) {
        struct item *item = item_create(NULL);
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

hipError_t stream_find(hipStream_t handle, struct stream **stream)
{
    int device = caller.device;
    bool is_own = handle ? (uintptr_t)handle == PER_THREAD_STREAM : caller.uses_own_stream;
    if (!is_own && (uintptr_t)handle <= LEGACY_STREAM) {
        if (!null_streams[device]) {
            null_streams[device] = stream_create(device, 0, 0);
            null_streams[device]->is_null = true;
        }
        *stream = null_streams[device];
        return hipSuccess;
    }
    if (is_own) {
        if (!handle_find(own_streams[device], HANDLE_STREAM))
            own_streams[device] = stream_create(device, 0, 0)->handle;
        handle = own_streams[device];
    }
    *stream = handle_find(handle, HANDLE_STREAM);
    REQUIRE(*stream, hipErrorContextIsDestroyed);
    return hipSuccess;
}

static bool blocks(const struct stream *stream, int device)
{
    return stream->device == device && !(stream->flags & hipStreamNonBlocking);
}

bool stream_is_idle(const struct stream *stream)
{
    if (!stream->is_null)
        return ticket_is_done(stream->last);
    VEC_EACH (other, &streams)
        if (blocks(*other, stream->device) && !ticket_is_done((*other)->last))
            return false;
    return ticket_is_done(orphans[stream->device]);
}

// The null stream and the device's blocking streams wait for each other.
struct ticket stream_add(struct stream *stream, struct item *item)
{
    task_wait_for(&item->task, stream->last);
    if (stream->is_null) {
        task_wait_for(&item->task, orphans[stream->device]);
        VEC_EACH (other, &streams)
            if (blocks(*other, stream->device))
                task_wait_for(&item->task, (*other)->last);
    } else if (!(stream->flags & hipStreamNonBlocking) && null_streams[stream->device]) {
        task_wait_for(&item->task, null_streams[stream->device]->last);
    }
    return stream->last = release(item);
}

struct ticket stream_ticket(struct stream *stream)
{
    return stream->is_null ? stream_add(stream, item_create(NULL)) : stream->last;
}

struct ticket device_ticket(int device)
{
    struct item *item = item_create(NULL);
    for (int i = 0; i < settings.device_count; i++)
        if (device < 0 || device == i)
            task_wait_for(&item->task, orphans[i]);
    VEC_EACH (stream, &streams)
        if (device < 0 || (*stream)->device == device)
            task_wait_for(&item->task, (*stream)->last);
    return release(item);
}

void device_destroy_streams(int device)
{
    for (size_t i = streams.count; i--;)
        if (streams.items[i]->device == device && !streams.items[i]->is_null)
            stream_destroy(streams.items[i]);
}

void event_attach(struct event *event, struct item *item)
{
    ticket_drop_stamp(event->ticket);
    event->is_recorded = true;
    event->capture_id = 0;
    event->ticket = item_ticket(item);
    item->stamp_ns = &event->time_ns;
}
