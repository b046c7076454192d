#include "graph_run/runtime/graph/capture.h"

#include "graph_run/runtime/core/hooks.h"

static VEC(struct stream_capture *) captures;

struct stream_capture *capture_find(uint64_t id)
{
    VEC_EACH (capture, &captures)
        if ((*capture)->id == id)
            return *capture;
    return NULL;
}

static bool has_handle(const node_handles *list, hipGraphNode_t handle)
{
    VEC_EACH (known, list)
        if (*known == handle)
            return true;
    return false;
}

void handles_add_new(node_handles *list, const hipGraphNode_t *handles, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!has_handle(list, handles[i]))
            VEC_PUSH(list, handles[i]);
}

static void add_stream(struct stream_capture *capture, struct hip_stream *stream)
{
    stream->capture = capture;
    stream->tail.count = 0;
    stream->joined_at = site_of_call(true);
    VEC_PUSH(&capture->streams, stream);
}

hipError_t capture_begin(struct hip_stream *stream, int mode, struct hip_graph *graph)
{
    static uint64_t last_id;
    REQUIRE(!stream->is_null, hipErrorStreamCaptureUnsupported);
    REQUIRE_VALID(mode >= hipStreamCaptureModeGlobal && mode <= hipStreamCaptureModeRelaxed);
    REQUIRE(!stream->capture && !(graph && graph->is_capturing), hipErrorIllegalState);
    last_id++;
    struct stream_capture *capture = memory_alloc(sizeof *capture);
    *capture = (struct stream_capture){.id = last_id,
                                       .mode = mode,
                                       .thread = &caller,
                                       .began_at = site_of_call(true),
                                       .graph = graph ? graph : graph_create(),
                                       .has_own_graph = !graph,
                                       .origin = stream};
    capture->graph->is_capturing = true;
    VEC_PUSH(&captures, capture);
    work_set_deep_sites(true);
    add_stream(capture, stream);
    return hipSuccess;
}

static void destroy_capture(struct stream_capture *capture, bool keeps_graph)
{
    VEC_EACH (stream, &capture->streams)
        (*stream)->capture = NULL;
    for (size_t i = 0; i < captures.count; i++)
        if (captures.items[i] == capture)
            captures.items[i] = captures.items[--captures.count];
    work_set_deep_sites(captures.count);
    capture->graph->is_capturing = false;
    if (!keeps_graph && capture->has_own_graph)
        graph_destroy(capture->graph);
    escape_log_release(capture->escapes);
    staging_free(capture);
    VEC_FREE(&capture->streams);
    VEC_FREE(&capture->open);
    free(capture);
}

// A captured node that nothing follows, and that the origin does not wait for, or null.
static const struct hip_node *find_unjoined(const struct stream_capture *capture)
{
    VEC_EACH (node, &capture->graph->nodes)
        (*node)->mark = 0;
    VEC_EACH (handle, &capture->origin->tail) {
        struct hip_node *node = node_find(*handle);
        if (node)
            node->mark = 1;
    }
    VEC_EACH (handle, &capture->open) {
        const struct hip_node *node = node_find(*handle);
        if (node && !node->dependents.count && !node->mark)
            return node;
    }
    return NULL;
}

hipError_t capture_end(struct hip_stream *stream, hipGraph_t *graph)
{
    struct stream_capture *capture = stream->capture;
    REQUIRE(capture, hipErrorIllegalState);
    REQUIRE(capture->origin == stream, hipErrorStreamCaptureUnmatched);
    REQUIRE(capture->mode == hipStreamCaptureModeRelaxed || capture->thread == &caller,
            hipErrorStreamCaptureWrongThread);
    *graph = NULL;
    if (capture->is_invalid) {
        destroy_capture(capture, false);
        return fail(hipErrorStreamCaptureInvalidated);
    }
    const struct hip_node *unjoined = find_unjoined(capture);
    if (unjoined) {
        report_unjoined_capture(capture, unjoined);
        destroy_capture(capture, false);
        return fail(hipErrorStreamCaptureUnjoined);
    }
    if (!capture->graph->nodes.count && !capture->has_launched_graph)
        report_empty_capture(capture);
    *graph = capture->graph->handle;
    destroy_capture(capture, true);
    return hipSuccess;
}

hipError_t capture_add(struct hip_stream *stream, struct work *work)
{
    struct stream_capture *capture = stream->capture;
    if (capture->is_invalid) {
        work_release(work);
        return fail(hipErrorStreamCaptureInvalidated);
    }
    work_prepare_for_graph(work);
    if (settings.checks) {
        escape_note_captured(capture, work);
        staging_check(capture, work);
    }
    struct hip_node *node =
        graph_add(capture->graph, work, NULL, stream->tail.items, stream->tail.count);
    stream->tail.count = 0;
    VEC_PUSH(&stream->tail, node->handle);
    VEC_PUSH(&capture->open, node->handle);
    return hipSuccess;
}

hipError_t capture_join(struct stream_capture *capture, struct hip_stream *stream,
                        const struct hip_event *event)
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
        add_stream(capture, stream);
    handles_add_new(&stream->tail, event->tail.items, event->tail.count);
    return hipSuccess;
}

struct uncaptured_work uncaptured_work_of(const struct hip_stream *stream, const struct work *work)
{
    return (struct uncaptured_work){.kind = work->kind,
                                    .kernel = work_kernel_name(work),
                                    .site = work->site,
                                    .stream_site = stream->created_at,
                                    .is_on_null_stream = stream->is_null};
}

static void note_uncaptured(const struct hip_stream *stream, struct work *work)
{
    VEC_EACH (capture, &captures) {
        if (settings.checks && (*capture)->thread == &caller)
            escape_note_uncaptured(*capture, stream, work);
        struct uncaptured_work *uncaptured = &(*capture)->uncaptured;
        if (!uncaptured->count)
            *uncaptured = uncaptured_work_of(stream, work);
        uncaptured->count++;
    }
}

hipError_t capture_or_run(hipStream_t handle, struct work *work, struct queue_ticket *ticket)
{
    struct hip_stream *stream = NULL;
    hipError_t error = capture_find_usable(handle, &stream);
    if (error) {
        work_release(work);
        return error;
    }
    work->device = stream->device;
    if (stream->capture)
        return capture_add(stream, work);
    note_uncaptured(stream, work);
    struct queue_ticket submitted = stream_add(stream, item_create(work));
    if (ticket)
        *ticket = submitted;
    return hipSuccess;
}

void capture_forget_stream(struct hip_stream *stream)
{
    struct stream_capture *capture = stream->capture;
    if (capture && capture->origin == stream) {
        destroy_capture(capture, false);
        return;
    }
    for (size_t i = 0; capture && i < capture->streams.count; i++)
        if (capture->streams.items[i] == stream)
            capture->streams.items[i] = capture->streams.items[--capture->streams.count];
}

void capture_forget_device(int device)
{
    for (size_t i = captures.count; i--;) {
        struct stream_capture *capture = captures.items[i];
        if (capture->origin->device == device) {
            destroy_capture(capture, false);
            continue;
        }
        for (size_t j = capture->streams.count; j--;)
            if (capture->streams.items[j]->device == device)
                capture_forget_stream(capture->streams.items[j]);
    }
}

hipError_t capture_invalidate(struct stream_capture *capture, hipError_t error, const char *action)
{
    if (!capture->is_invalid)
        report_illegal_capture(capture, action);
    capture->is_invalid = true;
    return fail(error);
}

static bool forbids_unsafe_calls(const struct stream_capture *capture)
{
    if (caller.capture_mode == hipStreamCaptureModeRelaxed)
        return false;
    if (capture->thread == &caller)
        return capture->mode != hipStreamCaptureModeRelaxed;
    return capture->mode == hipStreamCaptureModeGlobal &&
           caller.capture_mode == hipStreamCaptureModeGlobal;
}

hipError_t capture_forbid_unsafe(const char *action)
{
    hipError_t error = hipSuccess;
    VEC_EACH (capture, &captures)
        if (forbids_unsafe_calls(*capture))
            error = capture_invalidate(*capture, hipErrorStreamCaptureUnsupported, action);
    return error;
}

static bool has_blocking_stream(const struct stream_capture *capture, int device)
{
    VEC_EACH (stream, &capture->streams)
        if ((*stream)->device == device && !((*stream)->flags & hipStreamNonBlocking))
            return true;
    return false;
}

hipError_t capture_find_usable(hipStream_t handle, struct hip_stream **stream)
{
    TRY(stream_find(handle, stream));
    if (!is_cuda() || !(*stream)->is_null)
        return hipSuccess;
    hipError_t error = hipSuccess;
    VEC_EACH (capture, &captures)
        if (has_blocking_stream(*capture, (*stream)->device))
            error = capture_invalidate(*capture, hipErrorStreamCaptureImplicit,
                                       "uses the legacy default stream");
    return error;
}

hipError_t capture_forbid_synchronous(void)
{
    if (!is_cuda())
        return capture_forbid_always(hipErrorStreamCaptureImplicit, "waits for the null stream");
    struct hip_stream *stream;
    TRY(capture_find_usable(NULL, &stream));
    if (!stream->capture)
        return hipSuccess;
    return capture_invalidate(stream->capture, hipErrorStreamCaptureUnsupported,
                              "waits for the stream that is capturing");
}

hipError_t capture_find_waitable(hipStream_t handle, const char *action, struct hip_stream **stream)
{
    TRY(capture_find_usable(handle, stream));
    if ((*stream)->capture)
        return capture_invalidate((*stream)->capture, hipErrorStreamCaptureUnsupported, action);
    VEC_EACH (capture, &captures)
        escape_note_wait(*capture, *stream);
    if ((*stream)->is_null)
        return hipSuccess;
    return capture_forbid_unsafe(action);
}

bool capture_blocks_null_stream(void)
{
    VEC_EACH (capture, &captures)
        VEC_EACH (stream, &(*capture)->streams)
            if (!(*capture)->is_invalid && !((*stream)->flags & hipStreamNonBlocking))
                return true;
    return false;
}

hipError_t capture_forbid_always(hipError_t error, const char *action)
{
    VEC_EACH (capture, &captures)
        capture_invalidate(*capture, error, action);
    return captures.count ? error : hipSuccess;
}
