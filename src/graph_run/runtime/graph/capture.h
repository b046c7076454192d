// Stream capture. While a stream is capturing, its work becomes nodes of a graph instead of
// running.
#pragma once

#include "graph_run/runtime/graph/graph.h"

// Work that ran on other streams during a capture. The details are those of the first.
struct uncaptured_work {
    size_t count;
    enum hiprt_kind kind;
    const char *kernel;
    site_id site, stream_site;
    bool is_on_null_stream;
};

struct uncaptured_work uncaptured_work_of(const struct hip_stream *stream, const struct work *work);

struct stream_capture {
    uint64_t id;
    int mode;
    const struct api_caller *thread;
    site_id began_at;
    struct hip_graph *graph;
    struct hip_stream *origin;
    VEC(struct hip_stream *) streams; // including the origin
    node_handles open; // nodes that must be joined: all but those dropped from a tail
    bool is_invalid, has_own_graph;
    struct uncaptured_work uncaptured;

    // Only the checks use these.
    bool has_launched_graph;
    struct escape_log *escapes;
    struct staged_copies *staged;
};

// Returns null if the capture has ended.
struct stream_capture *capture_find(uint64_t id);

// `graph` is an existing graph to capture into, or null for a new one.
hipError_t capture_begin(struct hip_stream *stream, int mode, struct hip_graph *graph);
hipError_t capture_end(struct hip_stream *stream, hipGraph_t *graph);

// Adds a node after the stream's tail. Takes over the reference to `work`.
hipError_t capture_add(struct hip_stream *stream, struct work *work);

// Joins the stream to the capture, because it waits for an event that was recorded there.
hipError_t capture_join(struct stream_capture *capture, struct hip_stream *stream,
                        const struct hip_event *event);

// Runs the work on the stream, or captures it. Takes over the reference to it. `ticket` may be
// null.
hipError_t capture_or_run(hipStream_t handle, struct work *work, struct queue_ticket *ticket);

// Called before a stream, or all of a device's streams, is destroyed. Destroying its origin ends a
// capture.
void capture_forget_stream(struct hip_stream *stream);
void capture_forget_device(int device);

// Invalidates the capture, reports the current API call, and returns `error`. `action` completes a
// sentence about that call, such as "allocates memory".
hipError_t capture_invalidate(struct stream_capture *capture, hipError_t error, const char *action);

// For a call that is unsafe during capture. Invalidates each capture whose mode, together with the
// thread's, forbids it.
hipError_t capture_forbid_unsafe(const char *action);

// stream_find, for a call that waits for the stream or polls it.
hipError_t capture_find_waitable(hipStream_t handle, const char *action,
                                 struct hip_stream **stream);

// stream_find, for a call that gives the stream work. In CUDA, work on the null stream invalidates
// each capture that it would wait for.
hipError_t capture_find_usable(hipStream_t handle, struct hip_stream **stream);

// For a call that puts work on the default stream, and cannot be captured.
hipError_t capture_forbid_synchronous(void);

// Whether a stream that the null stream would wait for is capturing.
bool capture_blocks_null_stream(void);

// For a call that AMD's runtime forbids during any capture, whatever its mode.
hipError_t capture_forbid_always(hipError_t error, const char *action);

// Appends the handles that are not in the list yet.
void handles_add_new(node_handles *list, const hipGraphNode_t *handles, size_t count);
