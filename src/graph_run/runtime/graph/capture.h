// Stream capture. While a stream has one, its work becomes nodes of a graph instead of running.
#pragma once

#include "graph_run/runtime/graph/graph.h"

// Work that ran on another stream meanwhile.
struct strays {
    size_t count;
    enum hiprt_kind kind; // of the first
    const char *kernel;
    site_id site, stream_site;
    bool is_on_null_stream;
};

struct capture {
    uint64_t id;
    int mode;
    const struct caller *thread;
    site_id began_at;
    struct graph *graph;
    struct stream *origin;
    VEC(struct stream *) streams; // the origin too
    node_handles open;            // its nodes, but for those that the program took out of a tail
    bool is_invalid, has_own_graph;
    struct strays strays;
};

// Null if it has ended.
struct capture *capture_find(uint64_t id);

// `graph` is the program's own to add to, or null for a new one.
hipError_t capture_begin(struct stream *stream, int mode, struct graph *graph);
hipError_t capture_end(struct stream *stream, hipGraph_t *graph);

// Adds a node after the stream's tail. Takes over the reference to `work`. `child` may be null.
hipError_t capture_add(struct stream *stream, struct work *work, const struct graph *child);

// The stream waits for an event that was recorded in `capture`, and so comes into it.
hipError_t capture_join(struct capture *capture, struct stream *stream, const struct event *event);

// Runs the work on the stream, or captures it. Takes over the reference to it. `ticket` may be
// null.
hipError_t capture_or_run(hipStream_t handle, struct work *work, struct ticket *ticket);

// Before a stream is destroyed, or all of a device's. A capture ends with its origin.
void capture_forget_stream(struct stream *stream);
void capture_forget_device(int device);

// Blames the present call, which `deed`, and returns `error`.
hipError_t capture_invalidate(struct capture *capture, hipError_t error, const char *deed);

// For a call that is unsafe during a capture, if the capture's mode and the thread's say so.
hipError_t capture_forbid_unsafe(const char *deed);

// stream_find, for a call that waits for the stream or polls it.
hipError_t capture_find_waitable(hipStream_t handle, const char *deed, struct stream **stream);

// Whether a stream that the null stream would wait for is capturing.
bool capture_blocks_null_stream(void);

// For a call that AMD's runtime allows during no capture at all.
hipError_t capture_forbid_always(hipError_t error, const char *deed);

void handles_add_new(node_handles *list, const hipGraphNode_t *handles, size_t count);
