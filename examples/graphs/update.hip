// Captures each step again, with scratch memory that the graph owns, and updates one instantiated
// graph to match. It prints 10, 20 and 30.
#include "common.h"

static hipGraph_t capture_step(hipStream_t stream, float *result, float value)
{
    hipGraph_t graph;
    float *scratch;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    CHECK(hipMallocAsync((void **)&scratch, N * sizeof(float), stream));
    fill<<<1, N, 0, stream>>>(scratch, value);
    scale<<<1, N, 0, stream>>>(result, scratch, 10);
    CHECK(hipFreeAsync(scratch, stream));
    CHECK(hipStreamEndCapture(stream, &graph));
    return graph;
}

int main()
{
    float *result = allocate();
    hipStream_t stream;
    CHECK(hipStreamCreate(&stream));

    hipGraphExec_t exec = nullptr;
    for (int step = 1; step <= 3; step++) {
        hipGraph_t graph = capture_step(stream, result, step);
        hipGraphNode_t error_node;
        hipGraphExecUpdateResult update_result;
        if (exec && hipGraphExecUpdate(exec, graph, &error_node, &update_result) != hipSuccess) {
            CHECK(hipGraphExecDestroy(exec));
            exec = nullptr;
        }
        if (!exec)
            CHECK(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
        CHECK(hipGraphDestroy(graph));
        CHECK(hipGraphLaunch(exec, stream));
        print_first(result);
    }
}
