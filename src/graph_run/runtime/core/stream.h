// Streams and events.
#pragma once

#include "graph_run/runtime/core/queue.h"

typedef VEC(hipGraphNode_t) node_handles;

struct hip_stream {
    hipStream_t handle;
    int device, priority;
    unsigned flags;
    bool is_null;
    struct queue_ticket last;
    site_id created_at;

    struct stream_capture *capture; // or null
    node_handles tail;              // what the next captured node depends on
    site_id joined_at;              // where it joined the capture
};

struct hip_event {
    unsigned flags;
    int device;
    bool is_recorded;
    bool is_on_stream; // last recorded on a stream other than the null stream
    struct queue_ticket ticket;
    int64_t time_ns; // valid once the ticket is done

    uint64_t capture_id; // of the capture that it was last recorded in, or 0
    node_handles tail;
};

struct hip_stream *stream_create(int device, unsigned flags, int priority);

// The stream must not be capturing.
void stream_destroy(struct hip_stream *stream);

// Resolves a handle, including the null stream and hipStreamPerThread.
hipError_t stream_find(hipStream_t handle, struct hip_stream **stream);

// Appends the item to the stream, and releases it.
struct queue_ticket stream_add(struct hip_stream *stream, struct queue_item *item);

// A ticket for all work submitted so far to the stream or device. Device -1 means all devices.
struct queue_ticket stream_ticket(struct hip_stream *stream);
struct queue_ticket device_ticket(int device);

// Releases an item that belongs to no stream. The device is not idle until it is done.
void device_adopt(int device, struct queue_item *item);

// Whether stream_ticket would be done. It creates no item, so a program may poll it.
bool stream_is_idle(const struct hip_stream *stream);

void device_destroy_streams(int device);

// Makes the event complete with the item, which must not have been released yet.
void event_attach(struct hip_event *event, struct queue_item *item);
