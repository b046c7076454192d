// Streams and events.
#pragma once

#include "graph_run/runtime/core/queue.h"

typedef VEC(hipGraphNode_t) node_handles;

struct stream {
    hipStream_t handle;
    int device, priority;
    unsigned flags;
    bool is_null;
    struct ticket last;
    site_id made_at;

    struct capture *capture; // or null
    node_handles tail;       // what the next captured node depends on
    site_id joined_at;       // where it came into the capture
};

struct event {
    unsigned flags;
    int device;
    bool is_recorded;
    bool is_on_stream; // the program last recorded it on one that is not the null stream
    struct ticket ticket;
    int64_t time_ns; // once the ticket is done

    uint64_t capture_id; // of the capture that it was last recorded in, or 0
    node_handles tail;
};

struct stream *stream_create(int device, unsigned flags, int priority);

// It must be in no capture.
void stream_destroy(struct stream *stream);

// Also takes the null stream and hipStreamPerThread.
hipError_t stream_find(hipStream_t handle, struct stream **stream);

// Makes the item the stream's last, and releases it.
struct ticket stream_add(struct stream *stream, struct item *item);

// All that the stream, or the device, has been given so far. -1 stands for every device.
struct ticket stream_ticket(struct stream *stream);
struct ticket device_ticket(int device);

// Releases an item that belongs to no stream. The device is not idle until it is done.
void device_adopt(int device, struct item *item);

// Whether stream_ticket would be done. A program may ask this any number of times.
bool stream_is_idle(const struct stream *stream);

void device_destroy_streams(int device);

// Makes the event stand for the completion of an item that is still held.
void event_attach(struct event *event, struct item *item);
