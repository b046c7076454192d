// The calls of CUDA's runtime API whose arguments or rules differ from HIP's. Each converts to the
// runtime's own forms and makes HIP's call. client/cuda/kernkit/calls.h declares them for programs.
#pragma once

#include "graph_run/runtime/core/hip.h"

#include "graph_run/runtime/client/cuda/kernkit/types.h"

#define CUDA_CALL(name) EXPORT hipError_t hiprt_cuda##name

struct hiprt_copy cuda_copy_in(const struct cudaMemcpy3DParms *copy);
struct cudaMemcpy3DParms cuda_copy_out(const struct hiprt_copy *copy);

// Stops the program unless all `count` edges are plain ones. `edges` may be null.
void cuda_require_plain_edges(const cudaGraphEdgeData *edges, size_t count);
