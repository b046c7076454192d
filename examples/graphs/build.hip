// Builds a graph node by node, and changes a parameter between launches. It prints 2, 4 and 6.
#include "common.h"

int main()
{
    float *a = allocate(), *b = allocate();
    float value = 1, factor = 2;

    hipGraph_t graph;
    hipGraphNode_t filling, scaling;
    CHECK(hipGraphCreate(&graph, 0));

    void *fill_arguments[] = {&a, &value};
    hipKernelNodeParams first = {};
    first.func = (void *)fill;
    first.gridDim = 1;
    first.blockDim = N;
    first.kernelParams = fill_arguments;
    CHECK(hipGraphAddKernelNode(&filling, graph, nullptr, 0, &first));

    void *scale_arguments[] = {&b, &a, &factor};
    hipKernelNodeParams second = first;
    second.func = (void *)scale;
    second.kernelParams = scale_arguments;
    CHECK(hipGraphAddKernelNode(&scaling, graph, &filling, 1, &second));

    hipGraphExec_t exec;
    CHECK(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
    for (value = 1; value <= 3; value++) {
        CHECK(hipGraphExecKernelNodeSetParams(exec, filling, &first));
        CHECK(hipGraphLaunch(exec, nullptr));
        print_first(b);
    }
}
