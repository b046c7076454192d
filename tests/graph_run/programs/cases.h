// What the cases of the HIP programs share.
#pragma once

#include <hip/hip_runtime.h>

#include "case_runner.h"

#define OK(...) EXPECT((__VA_ARGS__) == hipSuccess)

template <typename T> T *zeroed(size_t count)
{
    T *items;
    OK(hipMalloc(&items, count * sizeof(T)));
    OK(hipMemset(items, 0, count * sizeof(T)));
    return items;
}

template <typename T> std::vector<T> fetched(const T *items, size_t count)
{
    std::vector<T> copy(count);
    OK(hipDeviceSynchronize());
    OK(hipMemcpy(copy.data(), items, count * sizeof(T), hipMemcpyDeviceToHost));
    return copy;
}

using Nodes = std::vector<hipGraphNode_t>;

inline hipGraph_t new_graph()
{
    hipGraph_t graph;
    OK(hipGraphCreate(&graph, 0));
    return graph;
}

inline hipStream_t new_stream()
{
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    return stream;
}

inline hipEvent_t new_event()
{
    hipEvent_t event;
    OK(hipEventCreate(&event));
    return event;
}

inline hipGraphExec_t instantiated(hipGraph_t graph)
{
    hipGraphExec_t exec;
    OK(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
    return exec;
}

inline void replay(hipGraphExec_t exec, int times = 1)
{
    while (times--)
        OK(hipGraphLaunch(exec, nullptr));
    OK(hipDeviceSynchronize());
}

inline hipKernelNodeParams launch_of(void *kernel, dim3 grid, dim3 block, void **arguments)
{
    hipKernelNodeParams launch = {};
    launch.func = kernel;
    launch.gridDim = grid;
    launch.blockDim = block;
    launch.kernelParams = arguments;
    return launch;
}

template <typename... Parameters, typename... Arguments>
hipGraphNode_t add_kernel(hipGraph_t graph, Nodes after, void (*kernel)(Parameters...), dim3 grid,
                          dim3 block, Arguments... values)
{
    return [&](Parameters... converted) {
        void *arguments[] = {&converted...};
        hipKernelNodeParams launch = launch_of((void *)kernel, grid, block, arguments);
        hipGraphNode_t node;
        OK(hipGraphAddKernelNode(&node, graph, after.data(), after.size(), &launch));
        return node;
    }(values...);
}

inline hipGraphNode_t add_copy(hipGraph_t graph, Nodes after, void *to, const void *from,
                               size_t size)
{
    hipGraphNode_t node;
    OK(hipGraphAddMemcpyNode1D(&node, graph, after.data(), after.size(), to, from, size,
                               hipMemcpyDefault));
    return node;
}

inline hipMemsetParams fill_of(int *to, int value, size_t count)
{
    hipMemsetParams fill = {};
    fill.dst = to;
    fill.value = value;
    fill.elementSize = sizeof *to;
    fill.width = count;
    fill.height = 1;
    return fill;
}

inline hipGraphNode_t add_fill(hipGraph_t graph, Nodes after, int *to, int value, size_t count)
{
    hipMemsetParams fill = fill_of(to, value, count);
    hipGraphNode_t node;
    OK(hipGraphAddMemsetNode(&node, graph, after.data(), after.size(), &fill));
    return node;
}

inline hipGraphNode_t add_allocation(hipGraph_t graph, int **items, size_t count)
{
    hipMemAllocNodeParams params = {};
    params.poolProps.allocType = hipMemAllocationTypePinned;
    params.poolProps.location.type = hipMemLocationTypeDevice;
    params.bytesize = count * sizeof **items;
    hipGraphNode_t node;
    OK(hipGraphAddMemAllocNode(&node, graph, nullptr, 0, &params));
    *items = (int *)params.dptr;
    return node;
}
