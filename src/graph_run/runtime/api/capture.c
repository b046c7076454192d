// API calls for stream capture.
#include "graph_run/runtime/graph/capture.h"

EXPORT hipError_t hipStreamBeginCapture(hipStream_t handle, int mode)
{
    API_CALL;
    struct hip_stream *stream;
    TRY(stream_find(handle, &stream));
    return capture_begin(stream, mode, NULL);
}

EXPORT hipError_t hipStreamBeginCaptureToGraph(hipStream_t handle, hipGraph_t graph_handle,
                                               const hipGraphNode_t *dependencies,
                                               const void *edge_data, size_t count, int mode)
{
    API_CALL;
    struct hip_stream *stream;
    struct hip_graph *graph = graph_find(graph_handle);
    TRY(stream_find(handle, &stream));
    REQUIRE_VALID(graph && graph_has_nodes(graph, dependencies, count));
    REQUIRE(!edge_data, hipErrorNotSupported);
    TRY(capture_begin(stream, mode, graph));
    handles_add_new(&stream->tail, dependencies, count);
    return hipSuccess;
}

EXPORT hipError_t hipStreamEndCapture(hipStream_t handle, hipGraph_t *graph)
{
    API_CALL;
    struct hip_stream *stream;
    REQUIRE_VALID(graph);
    TRY(stream_find(handle, &stream));
    return capture_end(stream, graph);
}

EXPORT hipError_t hipStreamGetCaptureInfo_v2(hipStream_t handle, int *status,
                                             unsigned long long *id, hipGraph_t *graph,
                                             const hipGraphNode_t **dependencies, size_t *count)
{
    API_CALL;
    struct hip_stream *stream;
    REQUIRE_VALID(status);
    TRY(stream_find(handle, &stream));
    REQUIRE(!stream->is_null || !capture_blocks_null_stream(), hipErrorStreamCaptureImplicit);
    const struct stream_capture *capture = stream->capture;
    if (!capture) {
        *status = hipStreamCaptureStatusNone;
        return hipSuccess;
    }
    if (capture->is_invalid) {
        *status = hipStreamCaptureStatusInvalidated;
        return hipSuccess;
    }
    *status = hipStreamCaptureStatusActive;
    if (id)
        *id = capture->id;
    if (graph)
        *graph = capture->graph->handle;
    if (dependencies)
        *dependencies = stream->tail.items;
    if (count)
        *count = stream->tail.count;
    return hipSuccess;
}

EXPORT hipError_t hipStreamGetCaptureInfo(hipStream_t handle, int *status, unsigned long long *id)
{
    API_CALL;
    return hipStreamGetCaptureInfo_v2(handle, status, id, NULL, NULL, NULL);
}

EXPORT hipError_t hipStreamIsCapturing(hipStream_t handle, int *status)
{
    API_CALL;
    return hipStreamGetCaptureInfo(handle, status, NULL);
}

EXPORT hipError_t hipStreamUpdateCaptureDependencies(hipStream_t handle,
                                                     const hipGraphNode_t *dependencies,
                                                     size_t count, unsigned flags)
{
    API_CALL;
    struct hip_stream *stream;
    TRY(stream_find(handle, &stream));
    struct stream_capture *capture = stream->capture;
    REQUIRE(capture, hipErrorIllegalState);
    REQUIRE_VALID(flags <= hipStreamSetCaptureDependencies &&
                  graph_has_nodes(capture->graph, dependencies, count));
    // `dependencies` may be the tail itself.
    node_handles tail = {0};
    if (flags == hipStreamAddCaptureDependencies)
        handles_add_new(&tail, stream->tail.items, stream->tail.count);
    handles_add_new(&tail, dependencies, count);
    if (flags == hipStreamSetCaptureDependencies)
        VEC_EACH (open, &capture->open)
            VEC_EACH (dropped, &stream->tail)
                if (*open == *dropped)
                    *open = NULL;
    VEC_EACH (node, &tail)
        VEC_PUSH(&capture->open, *node);
    VEC_FREE(&stream->tail);
    stream->tail = tail;
    return hipSuccess;
}

EXPORT hipError_t hipThreadExchangeStreamCaptureMode(int *mode)
{
    API_CALL;
    REQUIRE_VALID(mode && *mode >= hipStreamCaptureModeGlobal &&
                  *mode <= hipStreamCaptureModeRelaxed);
    int old = caller.capture_mode;
    caller.capture_mode = *mode;
    *mode = old;
    return hipSuccess;
}
