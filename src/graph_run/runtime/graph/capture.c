#include "graph_run/runtime/graph/capture.h"

#include "graph_run/runtime/core/hooks.h"

static VEC(struct capture *) captures;

struct capture *capture_find(uint64_t id)
{
    VEC_EACH (capture, &captures)
        if ((*capture)->id == id)
            return *capture;
    return NULL;
}

void handles_add_new(node_handles *list, const hipGraphNode_t *handles, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool is_new = true;
        VEC_EACH (handle, list)
            is_new &= *handle != handles[i];
        if (is_new)
            VEC_PUSH(list, handles[i]);
    }
}

static void enter(struct capture *capture, struct stream *stream)
{
    stream->capture = capture;
    stream->tail.count = 0;
    stream->joined_at = site_of_call(true);
    VEC_PUSH(&capture->streams, stream);
}

hipError_t capture_begin(struct stream *stream, int mode, struct graph *graph)
{
    static uint64_t last_id;
    REQUIRE(!stream->is_null, hipErrorStreamCaptureUnsupported);
    EXPECT(mode >= hipStreamCaptureModeGlobal && mode <= hipStreamCaptureModeRelaxed);
    REQUIRE(!stream->capture && !(graph && graph->is_owned), hipErrorIllegalState);
    struct capture *capture = memory_alloc(sizeof *capture);
    *capture = (struct capture){.id = ++last_id,
                                .mode = mode,
                                .thread = &caller,
                                .began_at = site_of_call(true),
                                .graph = graph ? graph : graph_create(),
                                .has_own_graph = !graph,
                                .origin = stream};
    capture->graph->is_owned = true;
    VEC_PUSH(&captures, capture);
    work_want_deep_sites(true);
    enter(capture, stream);
    return hipSuccess;
}

static void dissolve(struct capture *capture, bool keeps_graph)
{
    VEC_EACH (stream, &capture->streams)
        (*stream)->capture = NULL;
    for (size_t i = 0; i < captures.count; i++)
        if (captures.items[i] == capture)
            captures.items[i] = captures.items[--captures.count];
    work_want_deep_sites(captures.count);
    capture->graph->is_owned = false;
    if (!keeps_graph && capture->has_own_graph)
        graph_destroy(capture->graph);
    VEC_FREE(&capture->streams);
    VEC_FREE(&capture->open);
    free(capture);
}

// A captured node that nothing follows, and that the origin does not wait for, or null.
static const struct node *find_unjoined(const struct capture *capture)
{
    VEC_EACH (node, &capture->graph->nodes)
        (*node)->mark = 0;
    VEC_EACH (handle, &capture->origin->tail)
        if (node_find(*handle))
            node_find(*handle)->mark = 1;
    VEC_EACH (handle, &capture->open) {
        const struct node *node = node_find(*handle);
        if (node && !node->dependents.count && !node->mark)
            return node;
    }
    return NULL;
}

hipError_t capture_end(struct stream *stream, hipGraph_t *graph)
{
    struct capture *capture = stream->capture;
    REQUIRE(capture, hipErrorIllegalState);
    REQUIRE(capture->origin == stream, hipErrorStreamCaptureUnmatched);
    REQUIRE(capture->mode == hipStreamCaptureModeRelaxed || capture->thread == &caller,
            hipErrorStreamCaptureWrongThread);
    const struct node *unjoined = capture->is_invalid ? NULL : find_unjoined(capture);
    hipError_t error = capture->is_invalid ? hipErrorStreamCaptureInvalidated
                       : unjoined          ? hipErrorStreamCaptureUnjoined
                                           : hipSuccess;
    if (unjoined)
        report_unjoined_capture(capture, unjoined);
    else if (!error && !capture->graph->nodes.count)
        report_empty_capture(capture);
    *graph = error ? NULL : capture->graph->handle;
    dissolve(capture, !error);
    return error ? fail(error) : hipSuccess;
}

hipError_t capture_add(struct stream *stream, struct work *work, const struct graph *child)
{
    struct capture *capture = stream->capture;
    if (capture->is_invalid) {
        work_release(work);
        return fail(hipErrorStreamCaptureInvalidated);
    }
    work_enter_graph(work);
    struct node *node =
        graph_add(capture->graph, work, child, stream->tail.items, stream->tail.count);
    stream->tail.count = 0;
    VEC_PUSH(&stream->tail, node->handle);
    VEC_PUSH(&capture->open, node->handle);
    return hipSuccess;
}

hipError_t capture_join(struct capture *capture, struct stream *stream, const struct event *event)
{
    REQUIRE(!capture->is_invalid, hipErrorStreamCaptureInvalidated);
    if (stream->is_null)
        return capture_invalidate(capture, hipErrorStreamCaptureImplicit,
                                  "makes the null stream wait for a captured event");
    if (stream->capture && stream->capture != capture) {
        capture_invalidate(stream->capture, hipErrorStreamCaptureMerge, "would merge two captures");
        return capture_invalidate(capture, hipErrorStreamCaptureMerge, "would merge two captures");
    }
    if (!stream->capture)
        enter(capture, stream);
    handles_add_new(&stream->tail, event->tail.items, event->tail.count);
    return hipSuccess;
}

static void note_stray(const struct stream *stream, const struct work *work)
{
    VEC_EACH (item, &captures) {
        struct strays *strays = &(*item)->strays;
        if (strays->count++)
            continue;
        *strays = (struct strays){1,
                                  work->kind,
                                  work->kind == HIPRT_KERNEL ? work->kernel.code->name : NULL,
                                  work->site,
                                  stream->made_at,
                                  stream->is_null};
    }
}

hipError_t capture_or_run(hipStream_t handle, struct work *work, struct ticket *ticket)
{
    struct stream *stream = NULL;
    hipError_t error = stream_find(handle, &stream);
    if (error) {
        work_release(work);
        return error;
    }
    if (stream->capture)
        return capture_add(stream, work, NULL);
    note_stray(stream, work);
    struct ticket own = stream_add(stream, item_create(work));
    if (ticket)
        *ticket = own;
    return hipSuccess;
}

void capture_forget_stream(struct stream *stream)
{
    struct capture *capture = stream->capture;
    if (capture && capture->origin == stream) {
        dissolve(capture, false);
        return;
    }
    for (size_t i = 0; capture && i < capture->streams.count; i++)
        if (capture->streams.items[i] == stream)
            capture->streams.items[i] = capture->streams.items[--capture->streams.count];
}

void capture_forget_device(int device)
{
    for (size_t i = captures.count; i--;) {
        struct capture *capture = captures.items[i];
        if (capture->origin->device == device) {
            dissolve(capture, false);
            continue;
        }
        for (size_t j = capture->streams.count; j--;)
            if (capture->streams.items[j]->device == device)
                capture_forget_stream(capture->streams.items[j]);
    }
}

hipError_t capture_invalidate(struct capture *capture, hipError_t error, const char *deed)
{
    if (!capture->is_invalid)
        report_illegal_capture(capture, deed);
    capture->is_invalid = true;
    return fail(error);
}

hipError_t capture_forbid_unsafe(const char *deed)
{
    hipError_t error = hipSuccess;
    VEC_EACH (item, &captures) {
        struct capture *capture = *item;
        bool binds = capture->thread == &caller
                         ? capture->mode != hipStreamCaptureModeRelaxed
                         : capture->mode == hipStreamCaptureModeGlobal &&
                               caller.capture_mode == hipStreamCaptureModeGlobal;
        if (binds && caller.capture_mode != hipStreamCaptureModeRelaxed)
            error = capture_invalidate(capture, hipErrorStreamCaptureUnsupported, deed);
    }
    return error;
}

hipError_t capture_find_waitable(hipStream_t handle, const char *deed, struct stream **stream)
{
    TRY(stream_find(handle, stream));
    if ((*stream)->capture)
        return capture_invalidate((*stream)->capture, hipErrorStreamCaptureUnsupported, deed);
    return (*stream)->is_null ? hipSuccess : capture_forbid_unsafe(deed);
}

bool capture_blocks_null_stream(void)
{
    VEC_EACH (capture, &captures)
        VEC_EACH (stream, &(*capture)->streams)
            if (!(*capture)->is_invalid && !((*stream)->flags & hipStreamNonBlocking))
                return true;
    return false;
}

hipError_t capture_forbid_always(hipError_t error, const char *deed)
{
    VEC_EACH (capture, &captures)
        capture_invalidate(*capture, error, deed);
    return captures.count ? error : hipSuccess;
}
