// Graphs, capture, streams and devices. Every case is a correct program.
#include <algorithm>
#include <atomic>
#include <numeric>
#include <random>
#include <thread>

#include "cases.h"
#include <hip/hip_cooperative_groups.h>

using Ints = std::vector<int>;

// Appends a digit, so that the result shows the order of the nodes.
__global__ void append(int *number, int digit)
{
    *number = *number * 10 + digit;
}

__global__ void add(int *to, const int *from, int addend)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i] + addend;
}

static size_t node_count(hipGraph_t graph)
{
    size_t count;
    OK(hipGraphGetNodes(graph, nullptr, &count));
    return count;
}

static size_t edge_count(hipGraph_t graph)
{
    size_t count;
    OK(hipGraphGetEdges(graph, nullptr, nullptr, &count));
    return count;
}

static hipGraphNodeType type_of(hipGraphNode_t node)
{
    hipGraphNodeType type;
    OK(hipGraphNodeGetType(node, &type));
    return type;
}

// --- Each type of node

CASE(kernel_memcpy_memset_and_empty_nodes)
{
    int *a = zeroed<int>(64), *b = zeroed<int>(64);
    Ints result(64);
    hipGraph_t graph = new_graph();
    hipGraphNode_t fill = add_fill(graph, {}, a, 0x01020304, 64), gap;
    OK(hipGraphAddEmptyNode(&gap, graph, &fill, 1));
    hipGraphNode_t kernel = add_kernel(graph, {gap}, add, 4, 16, b, a, 1);
    hipGraphNode_t copy = add_copy(graph, {kernel}, result.data(), b, 256);
    replay(instantiated(graph));
    EXPECT(result == Ints(64, 0x01020305));
    EXPECT(type_of(fill) == hipGraphNodeTypeMemset && type_of(gap) == hipGraphNodeTypeEmpty);
    EXPECT(type_of(kernel) == hipGraphNodeTypeKernel && type_of(copy) == hipGraphNodeTypeMemcpy);
    hipKernelNodeParams launch;
    OK(hipGraphKernelNodeGetParams(kernel, &launch));
    EXPECT(launch.func == (void *)add && launch.gridDim.x == 4 &&
           *(int *)launch.kernelParams[2] == 1);
}

CASE(three_dimensional_copies_through_an_array)
{
    Ints source(4 * 3 * 2), corner(2 * 2 * 2);
    for (size_t i = 0; i < source.size(); i++)
        source[i] = i;
    hipArray_t array;
    hipChannelFormatDesc format = hipCreateChannelDesc<int>();
    OK(hipMalloc3DArray(&array, &format, make_hipExtent(4, 3, 2), 0));
    hipMemcpy3DParms in = {}, out = {};
    in.srcPtr = make_hipPitchedPtr(source.data(), 16, 4, 3);
    in.dstArray = out.srcArray = array;
    in.extent = make_hipExtent(4, 3, 2);
    in.kind = hipMemcpyHostToDevice;
    out.srcPos = make_hipPos(2, 1, 0);
    out.dstPtr = make_hipPitchedPtr(corner.data(), 8, 2, 2);
    out.extent = make_hipExtent(2, 2, 2);
    out.kind = hipMemcpyDeviceToHost;
    hipGraph_t graph = new_graph();
    hipGraphNode_t first, second;
    OK(hipGraphAddMemcpyNode(&first, graph, nullptr, 0, &in));
    OK(hipGraphAddMemcpyNode(&second, graph, &first, 1, &out));
    replay(instantiated(graph));
    EXPECT(corner == Ints{6, 7, 10, 11, 18, 19, 22, 23});
    OK(hipFreeArray(array));
    EXPECT(hipMemcpy3D(&in) == hipErrorInvalidValue);
}

__device__ int symbol[4];

CASE(symbol_and_host_nodes)
{
    static int in[2] = {7, 8}, out[4], sum;
    hipGraph_t graph = new_graph();
    hipGraphNode_t to, from, host;
    OK(hipGraphAddMemcpyNodeToSymbol(&to, graph, nullptr, 0, HIP_SYMBOL(symbol), in, 8, 4,
                                     hipMemcpyHostToDevice));
    OK(hipGraphAddMemcpyNodeFromSymbol(&from, graph, &to, 1, out, HIP_SYMBOL(symbol), 16, 0,
                                       hipMemcpyDeviceToHost));
    hipHostNodeParams call = {[](void *total) { *(int *)total += out[1] * out[2]; }, &sum};
    OK(hipGraphAddHostNode(&host, graph, &from, 1, &call));
    replay(instantiated(graph), 2);
    EXPECT(sum == 112 && !out[0] && !out[3]);
}

CASE(child_graphs_nest_and_are_copies)
{
    int *number = zeroed<int>(1);
    hipGraph_t inner = new_graph(), middle = new_graph(), outer = new_graph(), other = new_graph();
    hipGraphNode_t nested, child;
    add_kernel(inner, {}, append, 1, 1, number, 2);
    OK(hipGraphAddChildGraphNode(&nested, middle, nullptr, 0, inner));
    add_kernel(middle, {nested}, append, 1, 1, number, 3);
    hipGraphNode_t first = add_kernel(outer, {}, append, 1, 1, number, 1);
    OK(hipGraphAddChildGraphNode(&child, outer, &first, 1, middle));
    add_kernel(outer, {child}, append, 1, 1, number, 4);
    OK(hipGraphDestroy(middle));
    hipGraphExec_t exec = instantiated(outer);
    replay(exec);
    EXPECT(hipGraphExecChildGraphNodeSetParams(exec, child, inner) == hipErrorInvalidValue);
    OK(hipGraphAddChildGraphNode(&nested, other, nullptr, 0, inner));
    add_kernel(other, {nested}, append, 1, 1, number, 9);
    OK(hipGraphExecChildGraphNodeSetParams(exec, child, other));
    replay(exec);
    EXPECT(fetched(number, 1)[0] == 12341294);
    OK(hipGraphDebugDotPrint(outer, "graph.dot", hipGraphDebugDotFlagsVerbose));
}

// Blocks a stream until the host releases it.
struct Gate {
    std::atomic<bool> is_open{false};
    static void wait(void *gate)
    {
        while (!((Gate *)gate)->is_open)
            std::this_thread::yield();
    }
};

CASE(event_nodes_order_two_graphs)
{
    int *number = zeroed<int>(1);
    Gate gate;
    hipEvent_t event = new_event();
    hipGraph_t producer = new_graph(), consumer = new_graph();
    hipGraphNode_t record, wait, first = add_kernel(producer, {}, append, 1, 1, number, 1);
    OK(hipGraphAddEventRecordNode(&record, producer, &first, 1, event));
    OK(hipGraphAddEventWaitNode(&wait, consumer, nullptr, 0, event));
    add_kernel(consumer, {wait}, append, 1, 1, number, 2);
    hipStream_t slow = new_stream(), fast = new_stream();
    OK(hipLaunchHostFunc(slow, Gate::wait, &gate));
    OK(hipGraphLaunch(instantiated(producer), slow));
    OK(hipGraphLaunch(instantiated(consumer), fast));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT(hipEventQuery(event) == hipErrorNotReady && hipStreamQuery(fast) == hipErrorNotReady);
    gate.is_open = true;
    OK(hipStreamSynchronize(fast));
    EXPECT(fetched(number, 1)[0] == 12);
}

CASE(allocation_and_free_nodes)
{
    int *scratch, *kept, *out = zeroed<int>(8);
    hipGraph_t graph = new_graph(), leaky = new_graph(), clone;
    hipGraphNode_t made = add_allocation(graph, &scratch, 8), freed;
    hipGraphNode_t used =
        add_kernel(graph, {add_fill(graph, {made}, scratch, 5, 8)}, add, 1, 8, out, scratch, 1);
    OK(hipGraphAddMemFreeNode(&freed, graph, &used, 1, scratch));
    EXPECT(hipGraphAddMemFreeNode(&freed, graph, &used, 1, scratch) == hipErrorInvalidValue);
    EXPECT(hipGraphClone(&clone, graph) == hipErrorNotSupported);
    EXPECT(type_of(made) == hipGraphNodeTypeMemAlloc && type_of(freed) == hipGraphNodeTypeMemFree);
    replay(instantiated(graph), 3);
    EXPECT(fetched(out, 8) == Ints(8, 6));

    hipGraphNode_t root = add_allocation(leaky, &kept, 8);
    add_fill(leaky, {root}, kept, 9, 8);
    hipGraphExec_t exec = instantiated(leaky);
    replay(exec);
    EXPECT(fetched(kept, 8) == Ints(8, 9));
    EXPECT(hipGraphLaunch(exec, nullptr) == hipErrorInvalidValue);
    OK(hipFree(kept));
    replay(exec);
    EXPECT(hipGraphInstantiateWithFlags(&exec, leaky, 0) == hipErrorNotSupported);
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphInstantiateWithFlags(&exec, leaky, hipGraphInstantiateFlagAutoFreeOnLaunch));
    replay(exec, 2);
}

// --- Structure

CASE(edges_queries_and_clones)
{
    int *number = zeroed<int>(1);
    hipGraph_t graph = new_graph(), clone;
    hipGraphNode_t a = add_kernel(graph, {}, append, 1, 1, number, 1);
    hipGraphNode_t b = add_kernel(graph, {}, append, 1, 1, number, 2), found, list[3];
    OK(hipGraphAddDependencies(graph, &b, &a, 1));
    EXPECT(hipGraphAddDependencies(graph, &b, &a, 1) == hipErrorInvalidValue);
    size_t count = 3;
    OK(hipGraphGetRootNodes(graph, list, &count));
    EXPECT(count == 1 && list[0] == b && !list[1] && !list[2]);
    OK(hipGraphClone(&clone, graph));
    OK(hipGraphAddDependencies(graph, &a, &b, 1));
    hipGraphExec_t exec;
    EXPECT(hipGraphInstantiate(&exec, graph, &found, nullptr, 0) == hipErrorInvalidValue);
    EXPECT(found == a || found == b);
    OK(hipGraphRemoveDependencies(graph, &b, &a, 1));
    replay(instantiated(graph));
    replay(instantiated(clone));
    EXPECT(fetched(number, 1)[0] == 1221);
    OK(hipGraphNodeFindInClone(&found, a, clone));
    OK(hipGraphDestroyNode(found));
    EXPECT(node_count(clone) == 1 && !edge_count(clone) && edge_count(graph) == 1);
}

CASE(destroyed_handles_are_errors)
{
    int *number = zeroed<int>(1);
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = add_kernel(graph, {}, append, 1, 1, number, 1), other;
    hipGraphExec_t exec = instantiated(graph);
    hipStream_t stream = new_stream();
    hipEvent_t event = new_event();
    OK(hipGraphDestroy(graph));
    OK(hipStreamDestroy(stream));
    OK(hipEventDestroy(event));
    new_graph(), new_stream(), new_event(); // these reuse the destroyed handles' slots
    EXPECT(hipGraphAddEmptyNode(&other, graph, nullptr, 0) == hipErrorInvalidValue);
    EXPECT(hipGraphDestroyNode(node) == hipErrorInvalidValue);
    EXPECT(hipGraphDestroy(graph) == hipErrorInvalidValue);
    EXPECT(hipGraphLaunch(exec, stream) == hipErrorContextIsDestroyed);
    EXPECT(hipEventRecord(event) == hipErrorInvalidHandle);
    EXPECT(hipGraphLaunch((hipGraphExec_t)&exec, nullptr) == hipErrorInvalidValue);
    OK(hipGraphLaunch(exec, nullptr));
    OK(hipGraphExecDestroy(exec));
    EXPECT(hipGraphLaunch(exec, nullptr) == hipErrorInvalidValue);
    EXPECT(fetched(number, 1)[0] == 1);
    OK(hipFree(number));
    EXPECT(hipFree(number) == hipErrorInvalidValue);
}

CASE(the_last_error_lasts_as_in_this_version_of_hip)
{
    EXPECT(hipSetDevice(-1) == hipErrorInvalidDevice &&
           hipPeekAtLastError() == hipErrorInvalidDevice);
    OK(hipSetDevice(0));
    EXPECT(hipGetLastError() == (HIP_VERSION_MAJOR < 7 ? hipSuccess : hipErrorInvalidDevice));
    OK(hipGetLastError());
    EXPECT(hipFreeAsync(nullptr, nullptr) ==
           (HIP_VERSION_MAJOR < 7 ? hipErrorInvalidValue : hipSuccess));
}

// --- Updates

CASE(an_update_changes_only_later_launches)
{
    int *number = zeroed<int>(1), digit = 2;
    Gate gate;
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = add_kernel(graph, {}, append, 1, 1, number, 1);
    hipGraphExec_t exec = instantiated(graph);
    void *arguments[] = {&number, &digit};
    hipKernelNodeParams launch = launch_of((void *)append, 1, 1, arguments);
    OK(hipGraphKernelNodeSetParams(node, &launch));
    OK(hipLaunchHostFunc(nullptr, Gate::wait, &gate));
    OK(hipGraphLaunch(exec, nullptr));
    digit = 3;
    OK(hipGraphExecKernelNodeSetParams(exec, node, &launch));
    OK(hipGraphLaunch(exec, nullptr));
    OK(hipGraphNodeSetEnabled(exec, node, 0));
    OK(hipGraphLaunch(exec, nullptr));
    OK(hipGraphNodeSetEnabled(exec, node, 1));
    hipGraphExecUpdateResult result;
    OK(hipGraphExecUpdate(exec, graph, &node, &result));
    OK(hipGraphLaunch(exec, nullptr));
    gate.is_open = true;
    EXPECT(fetched(number, 1)[0] == 132);
}

CASE(an_update_needs_the_same_shape)
{
    int *items = zeroed<int>(2);
    hipGraph_t graph = new_graph(), apart = new_graph(), retyped = new_graph();
    add_fill(graph, {add_fill(graph, {}, items, 1, 1)}, items + 1, 2, 1);
    add_fill(apart, {}, items, 3, 1), add_fill(apart, {}, items + 1, 4, 1);
    hipGraphNode_t odd =
                       add_copy(retyped, {add_fill(retyped, {}, items, 5, 1)}, items + 1, items, 4),
                   culprit;
    hipGraphExec_t exec = instantiated(graph);
    hipGraphExecUpdateResult result;
    EXPECT(hipGraphExecUpdate(exec, apart, &culprit, &result) == hipErrorGraphExecUpdateFailure);
    EXPECT(result == hipGraphExecUpdateErrorTopologyChanged);
    EXPECT(hipGraphExecUpdate(exec, retyped, &culprit, &result) == hipErrorGraphExecUpdateFailure);
    EXPECT(result == hipGraphExecUpdateErrorNodeTypeChanged && culprit == odd);
    replay(exec);
    EXPECT(fetched(items, 2) == Ints{1, 2});
}

CASE(an_update_names_a_node_and_keeps_the_shape_of_a_fill)
{
    int *items = zeroed<int>(8);
    hipGraph_t chain = new_graph(), pair = new_graph();
    hipGraphNode_t fill = add_fill(chain, {}, items, 1, 1), culprit = nullptr;
    add_fill(chain, {fill}, items, 2, 1);
    add_fill(pair, {}, items, 1, 1);
    hipGraphNode_t root = add_fill(pair, {}, items + 1, 2, 1);
    hipGraphExec_t exec = instantiated(chain);
    hipGraphExecUpdateResult result;
    EXPECT(hipGraphExecUpdate(exec, pair, &culprit, &result) == hipErrorGraphExecUpdateFailure);
    EXPECT(result == hipGraphExecUpdateErrorTopologyChanged && culprit == root);
    hipMemsetParams rows = fill_of(items, 1, 2);
    OK(hipGraphExecMemsetNodeSetParams(exec, fill, &rows));
    rows.height = 2;
    rows.pitch = 16;
    EXPECT(hipGraphExecMemsetNodeSetParams(exec, fill, &rows) == hipErrorInvalidValue);
}

CASE(a_row_of_a_copy_must_fit_its_pitch)
{
    int *items = zeroed<int>(64);
    hipMemcpy3DParms copy = {};
    copy.srcPtr = make_hipPitchedPtr(items, 16, 16, 2);
    copy.dstPtr = make_hipPitchedPtr(items + 32, 16, 16, 2);
    copy.extent = make_hipExtent(12, 2, 1);
    copy.kind = hipMemcpyDeviceToDevice;
    copy.dstPos.x = 4;
    OK(hipMemcpy3D(&copy));
    copy.dstPos.x = 5;
    EXPECT(hipMemcpy3D(&copy) == hipErrorInvalidValue);
    copy.dstPtr.pitch = 15;
    EXPECT(hipMemcpy3D(&copy) == hipErrorInvalidPitchValue);
}

CASE(a_user_object_lives_as_long_as_its_graphs)
{
    static std::atomic<int> destroyed;
    hipUserObject_t object;
    hipGraph_t graph = new_graph();
    OK(hipUserObjectCreate(
        &object, &destroyed, [](void *) { destroyed++; }, 1, hipUserObjectNoDestructorSync));
    OK(hipGraphRetainUserObject(graph, object, 1, hipGraphUserObjectMove));
    hipGraphExec_t exec = instantiated(graph);
    OK(hipGraphDestroy(graph));
    replay(exec);
    EXPECT(destroyed == 0);
    OK(hipGraphExecDestroy(exec));
    EXPECT(destroyed == 1);
    OK(hipUserObjectRelease(object));
    EXPECT(destroyed == 1);
}

CASE(a_user_object_outlives_a_pending_launch)
{
    static std::atomic<int> destroyed, may_end;
    hipUserObject_t object;
    hipGraph_t graph = new_graph();
    hipGraphNode_t node;
    hipHostNodeParams call = {[](void *) {
                                  while (!may_end)
                                      std::this_thread::yield();
                              },
                              nullptr};
    OK(hipGraphAddHostNode(&node, graph, nullptr, 0, &call));
    OK(hipUserObjectCreate(
        &object, &destroyed, [](void *) { destroyed++; }, 1, hipUserObjectNoDestructorSync));
    OK(hipGraphRetainUserObject(graph, object, INT32_MAX, 0));
    hipGraphExec_t exec = instantiated(graph);
    OK(hipGraphLaunch(exec, nullptr));
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
    OK(hipUserObjectRelease(object));
    EXPECT(destroyed == 0);
    may_end = 1;
    OK(hipDeviceSynchronize());
    EXPECT(destroyed == 1);
}

// The launch has most likely ended by then, but no call has told the host so.
CASE(a_user_objects_destructor_is_ordered_after_the_launch)
{
    int *number;
    OK(hipHostMalloc(&number, sizeof *number));
    *number = 0;
    hipGraph_t graph = new_graph();
    add_kernel(graph, {}, append, 1, 1, number, 1);
    hipUserObject_t object;
    OK(hipUserObjectCreate(
        &object, number, [](void *data) { *(int *)data += 2; }, 1, hipUserObjectNoDestructorSync));
    OK(hipGraphRetainUserObject(graph, object, 1, hipGraphUserObjectMove));
    hipGraphExec_t exec = instantiated(graph);
    OK(hipGraphDestroy(graph));
    OK(hipGraphLaunch(exec, nullptr));
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    OK(hipGraphExecDestroy(exec));
    OK(hipDeviceSynchronize());
    EXPECT(*number == 3);
}

CASE(the_generic_calls_add_and_change_nodes)
{
    int *number = zeroed<int>(1), digit = 1;
    void *arguments[] = {&number, &digit};
    hipGraph_t graph = new_graph(), two = new_graph(), three = new_graph();
    add_kernel(two, {}, append, 1, 1, number, 2);
    add_kernel(three, {}, append, 1, 1, number, 3);
    hipGraphNodeParams kernel = {hipGraphNodeTypeKernel}, child = {hipGraphNodeTypeGraph};
    kernel.kernel = launch_of((void *)append, 1, 1, arguments);
    child.graph.graph = two;
    hipGraphNode_t first, second;
    OK(hipGraphAddNode(&first, graph, nullptr, 0, &kernel));
    OK(hipGraphAddNode(&second, graph, &first, 1, &child));
    digit = 4;
    child.graph.graph = three;
    OK(hipGraphNodeSetParams(first, &kernel));
    OK(hipGraphNodeSetParams(second, &child));
    EXPECT(hipGraphNodeSetParams(first, &child) == hipErrorInvalidValue);
    hipGraphExec_t exec;
    hipGraphInstantiateParams how = {};
    how.flags = 3;
    EXPECT(hipGraphInstantiateWithParams(&exec, graph, &how) == hipErrorInvalidValue);
    EXPECT(how.result_out == hipGraphInstantiateError);
    how.flags = 2; // upload
    OK(hipGraphInstantiateWithParams(&exec, graph, &how));
    EXPECT(how.result_out == hipGraphInstantiateSuccess);
    replay(exec);
    digit = 5;
    child.graph.graph = two;
    OK(hipGraphExecNodeSetParams(exec, first, &kernel));
    OK(hipGraphExecNodeSetParams(exec, second, &child));
    EXPECT(hipGraphExecNodeSetParams(nullptr, first, &kernel) == hipErrorInvalidValue);
    replay(exec);
    EXPECT(fetched(number, 1)[0] == 4352);
}

CASE(a_kernel_node_keeps_its_attributes)
{
    int *number = zeroed<int>(1);
    hipGraph_t graph = new_graph();
    hipGraphNode_t first = add_kernel(graph, {}, append, 1, 1, number, 1);
    hipGraphNode_t second = add_kernel(graph, {first}, append, 1, 1, number, 2);
    const auto policy = hipKernelNodeAttributeAccessPolicyWindow;
    hipKernelNodeAttrValue value = {}, found = {};
    value.accessPolicyWindow.base_ptr = number;
    value.accessPolicyWindow.hitRatio = 2;
    EXPECT(hipGraphKernelNodeSetAttribute(first, policy, &value) == hipErrorInvalidValue);
    value.accessPolicyWindow.hitRatio = 0.5;
    OK(hipGraphKernelNodeSetAttribute(first, policy, &value));
    OK(hipGraphKernelNodeCopyAttributes(first, second));
    hipKernelNodeParams launch;
    OK(hipGraphKernelNodeGetParams(second, &launch));
    OK(hipGraphKernelNodeSetParams(second, &launch));
    OK(hipGraphKernelNodeGetAttribute(second, policy, &found));
    EXPECT(found.accessPolicyWindow.base_ptr == number && found.accessPolicyWindow.hitRatio == 0.5);
    replay(instantiated(graph));
    EXPECT(fetched(number, 1)[0] == 12);
}

#pragma clang diagnostic ignored "-Wdeprecated-declarations"
CASE(the_drivers_copies_count_bytes_in_an_array)
{
    hipCtx_t context, popped;
    OK(hipCtxCreate(&context, 0, 0));
    hipArray_t array;
    hipChannelFormatDesc format = hipCreateChannelDesc<int>();
    OK(hipMallocArray(&array, &format, 4, 1));
    Ints numbers = {1, 2, 3, 4}, result(4);
    OK(hipMemcpy2DToArray(array, 0, 0, numbers.data(), 16, 16, 1, hipMemcpyHostToDevice));
    HIP_MEMCPY3D copy = {}, found;
    copy.srcMemoryType = hipMemoryTypeArray;
    copy.srcArray = array;
    copy.dstMemoryType = hipMemoryTypeHost;
    copy.dstHost = result.data();
    copy.dstPitch = 16;
    copy.WidthInBytes = 8;
    copy.Height = copy.Depth = 1;
    hipGraph_t graph = new_graph();
    hipGraphNode_t node;
    OK(hipDrvGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy, context));
    copy.srcXInBytes = 8;
    copy.dstXInBytes = 4;
    OK(hipDrvGraphMemcpyNodeSetParams(node, &copy));
    OK(hipDrvGraphMemcpyNodeGetParams(node, &found));
    EXPECT(found.srcXInBytes == 8 && found.dstXInBytes == 4 && found.WidthInBytes == 8);
    EXPECT(found.srcMemoryType == hipMemoryTypeArray && found.dstMemoryType == hipMemoryTypeHost);
    replay(instantiated(graph));
    EXPECT(result == Ints{0, 3, 4, 0});
    OK(hipCtxPopCurrent(&popped));
    EXPECT(popped == context && hipCtxPopCurrent(&popped) == hipErrorInvalidContext);
}

// --- Capture

CASE(a_capture_adds_to_a_child_graph)
{
    int *number = zeroed<int>(1);
    hipGraph_t graph = new_graph(), child = new_graph();
    hipGraphNode_t node;
    hipStream_t stream = new_stream();
    OK(hipGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
    OK(hipGraphChildGraphNodeGetGraph(node, &child));
    OK(hipStreamBeginCaptureToGraph(stream, child, nullptr, nullptr, 0,
                                    hipStreamCaptureModeGlobal));
    append<<<1, 1, 0, stream>>>(number, 6);
    OK(hipStreamEndCapture(stream, &child));
    EXPECT(hipGraphDestroy(child) == hipErrorInvalidValue);
    replay(instantiated(graph));
    EXPECT(fetched(number, 1)[0] == 6);
}

CASE(a_capture_forks_and_joins)
{
    int *a = zeroed<int>(8), *b = zeroed<int>(8), *c;
    hipStream_t origin = new_stream(), side = new_stream();
    hipEvent_t fork = new_event(), join = new_event();
    hipStreamCaptureStatus status;
    hipGraph_t graph;
    OK(hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
    OK(hipMallocAsync((void **)&c, 32, origin));
    add<<<1, 8, 0, origin>>>(c, a, 1);
    OK(hipEventRecord(fork, origin));
    OK(hipStreamWaitEvent(side, fork, 0));
    add<<<1, 8, 0, origin>>>(a, c, 1);
    add<<<1, 8, 0, side>>>(b, c, 10);
    OK(hipStreamIsCapturing(side, &status));
    EXPECT(status == hipStreamCaptureStatusActive);
    EXPECT(hipStreamEndCapture(side, &graph) == hipErrorStreamCaptureUnmatched);
    OK(hipEventRecord(join, side));
    OK(hipStreamWaitEvent(origin, join, 0));
    OK(hipFreeAsync(c, origin));
    OK(hipStreamEndCapture(origin, &graph));
    EXPECT(node_count(graph) == 5 && edge_count(graph) == 5 && fetched(a, 8) == Ints(8, 0));
    replay(instantiated(graph), 2);
    EXPECT(fetched(a, 8) == Ints(8, 4) && fetched(b, 8) == Ints(8, 13));
}

// The expected results are those of hipamd/src/hip_graph.cpp in ROCm 6.2.
CASE(unchecked_calls_fail_where_rocms_do)
{
    int *a = zeroed<int>(2);
    hipStream_t origin = new_stream();
    hipGraph_t graph = new_graph(), outer;
    add_kernel(graph, {}, append, 1, 1, a, 7);
    hipGraphExec_t exec = instantiated(graph);
    OK(hipStreamBeginCapture(origin, hipStreamCaptureModeRelaxed));
    OK(hipGraphLaunch(exec, origin));
    append<<<1, 1, 0, origin>>>(a, 8);
    OK(hipStreamEndCapture(origin, &outer));
    EXPECT(node_count(outer) == 1 && fetched(a, 1)[0] == 7);

    EXPECT(hipGraphInstantiateWithFlags(&exec, graph, 1 | 8) == hipErrorInvalidValue);
    hipGraphNode_t copy = add_copy(graph, {}, a + 1, a, 4);
    OK(hipGraphInstantiateWithFlags(&exec, graph, 8));
    OK(hipGraphExecMemcpyNodeSetParams1D(exec, copy, a, a + 1, 4, hipMemcpyDefault));
    EXPECT(hipGraphExecMemcpyNodeSetParams1D(exec, copy, a, a + 1, 4, hipMemcpyDeviceToDevice) ==
           hipErrorInvalidValue);
}

// Whether an allocation invalidates the capture. That is a mistake, so the case runs unchecked.
static bool spoils(hipStreamCaptureMode mode, bool is_other_thread, hipStreamCaptureMode own_mode)
{
    hipStream_t stream = new_stream();
    hipError_t error;
    auto allocate = [&] {
        void *pointer;
        OK(hipThreadExchangeStreamCaptureMode(&own_mode));
        error = hipMalloc(&pointer, 4);
        OK(hipThreadExchangeStreamCaptureMode(&own_mode));
    };
    hipGraph_t graph;
    OK(hipStreamBeginCapture(stream, mode));
    is_other_thread ? std::thread(allocate).join() : allocate();
    EXPECT(!error || error == hipErrorStreamCaptureUnsupported);
    EXPECT(hipStreamEndCapture(stream, &graph) ==
           (error ? hipErrorStreamCaptureInvalidated : hipSuccess));
    return error;
}

CASE(unchecked_capture_modes)
{
    const auto global = hipStreamCaptureModeGlobal, local = hipStreamCaptureModeThreadLocal,
               relaxed = hipStreamCaptureModeRelaxed;
    EXPECT(spoils(global, false, global) && spoils(global, true, global));
    EXPECT(spoils(local, false, global) && !spoils(local, true, global));
    EXPECT(!spoils(relaxed, false, global) && !spoils(relaxed, true, global));
    EXPECT(!spoils(global, true, local) && !spoils(global, false, relaxed));
    hipStream_t stream = new_stream();
    hipGraph_t graph;
    EXPECT(hipStreamBeginCapture(nullptr, global) == hipErrorStreamCaptureUnsupported);
    OK(hipStreamBeginCapture(stream, global));
    std::thread([&] {
        EXPECT(hipStreamEndCapture(stream, &graph) == hipErrorStreamCaptureWrongThread);
    }).join();
    OK(hipStreamEndCapture(stream, &graph));
}

template <typename Call> static hipError_t during_capture(hipStreamCaptureMode mode, Call call)
{
    hipStream_t stream = new_stream();
    hipGraph_t graph;
    OK(hipStreamBeginCapture(stream, mode));
    hipError_t error = call();
    EXPECT(hipStreamEndCapture(stream, &graph) == (error == hipErrorStreamCaptureUnsupported
                                                       ? hipErrorStreamCaptureInvalidated
                                                       : hipSuccess));
    return error;
}

template <typename Call> static bool needs_a_relaxed_capture(Call call)
{
    return during_capture(hipStreamCaptureModeGlobal, call) == hipErrorStreamCaptureUnsupported &&
           during_capture(hipStreamCaptureModeRelaxed, call) == hipSuccess;
}

// As in the source of ROCm 7's runtime.
CASE(unchecked_calls_beside_a_capture)
{
    int *managed, *item = zeroed<int>(1), value;
    hipStream_t other = new_stream();
    hipEvent_t event = new_event();
    OK(hipMallocManaged(&managed, 4));
    OK(hipEventRecord(event, other));
    EXPECT(needs_a_relaxed_capture([] { return hipFree(nullptr); }));
    EXPECT(needs_a_relaxed_capture([&] { return hipEventSynchronize(event); }));
    EXPECT(needs_a_relaxed_capture(
        [&] { return hipMemAdvise(managed, 4, hipMemAdviseSetReadMostly, 0); }));
    EXPECT(needs_a_relaxed_capture(
        [&] { return hipMemcpyWithStream(&value, item, 4, hipMemcpyDeviceToHost, other); }));
    hipStreamCaptureStatus status;
    EXPECT(during_capture(hipStreamCaptureModeGlobal, [&] {
               return hipStreamIsCapturing(nullptr, &status);
           }) == hipErrorStreamCaptureImplicit);
    OK(hipStreamBeginCapture(other, hipStreamCaptureModeGlobal));
    OK(hipDeviceReset());
    OK(hipDeviceSynchronize());
}

// --- Streams and devices

CASE(the_null_stream_waits_for_blocking_streams_only)
{
    int *number = zeroed<int>(1);
    Gate gate, other_gate;
    hipStream_t blocking = new_stream(), apart;
    OK(hipStreamCreateWithFlags(&apart, hipStreamNonBlocking));
    OK(hipLaunchHostFunc(apart, Gate::wait, &other_gate));
    OK(hipLaunchHostFunc(blocking, Gate::wait, &gate));
    append<<<1, 1, 0, blocking>>>(number, 1);
    append<<<1, 1>>>(number, 2);
    append<<<1, 1, 0, new_stream()>>>(number, 3);
    append<<<1, 1, 0, apart>>>(number, 4);
    EXPECT(hipStreamQuery(nullptr) == hipErrorNotReady);
    gate.is_open = true;
    OK(hipStreamSynchronize(nullptr));
    OK(hipStreamQuery(nullptr));
    other_gate.is_open = true;
    EXPECT(fetched(number, 1)[0] == 1234);
}

// -fgpu-default-stream=per-thread turns calls into these.
extern "C" hipError_t hipLaunchKernel_spt(const void *, dim3, dim3, void **, size_t, hipStream_t);

CASE(a_threads_own_default_stream_can_be_captured)
{
    int *number = zeroed<int>(1), digit = 4;
    void *arguments[] = {&number, &digit};
    hipGraph_t graph;
    OK(hipStreamBeginCapture(hipStreamPerThread, hipStreamCaptureModeGlobal));
    OK(hipLaunchKernel_spt((void *)append, 1, 1, arguments, 0, nullptr));
    OK(hipStreamEndCapture(hipStreamPerThread, &graph));
    replay(instantiated(graph), 2);
    EXPECT(fetched(number, 1)[0] == 44);
}

CASE(pitched_memory_and_the_default_pool)
{
    char *rows, corner[2][2];
    size_t pitch;
    OK(hipMallocPitch((void **)&rows, &pitch, 3, 3));
    OK(hipMemset2D(rows, pitch, 1, 3, 3));
    OK(hipMemset2D(rows + pitch + 1, pitch, 2, 1, 2));
    OK(hipMemcpy2D(corner, 2, rows + 1, pitch, 2, 2, hipMemcpyDeviceToHost));
    EXPECT(pitch > 3 && !std::memcmp(corner, "\1\1\2\1", 4));
    hipMemPool_t pool;
    uint64_t threshold = 1 << 20, kept = 0;
    OK(hipDeviceGetDefaultMemPool(&pool, 0));
    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &threshold));
    OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrReleaseThreshold, &kept));
    OK(hipMallocFromPoolAsync((void **)&rows, 4, pool, nullptr));
    OK(hipMemsetD16Async(rows, 0x0102, 2));
    EXPECT(kept == threshold && fetched(rows, 4) == std::vector<char>{2, 1, 2, 1});
    OK(hipFreeAsync(rows, nullptr));
}

// The newest headers turn the plain names into these, which older ones do not declare.
hipError_t advise_at(const void *, size_t, hipMemoryAdvise, hipMemLocation) asm("hipMemAdvise_v2");
hipError_t prefetch_to(const void *, size_t, hipMemLocation, unsigned,
                       hipStream_t) asm("hipMemPrefetchAsync_v2");

CASE(hints_for_managed_memory_take_a_location)
{
    int *managed;
    OK(hipMallocManaged(&managed, 4));
    const hipMemLocation device = {hipMemLocationTypeDevice, 0};
    const hipMemLocation absent = {hipMemLocationTypeDevice, 9};
    OK(advise_at(managed, 4, hipMemAdviseSetPreferredLocation, device));
    OK(prefetch_to(managed, 4, device, 0, nullptr));
    EXPECT(advise_at(managed, 4, hipMemAdviseSetPreferredLocation, absent) != hipSuccess);
    EXPECT(prefetch_to(managed, 4, device, 1, nullptr) == hipErrorInvalidValue);
}

static uint64_t pool_bytes(hipMemPool_t pool, hipMemPoolAttr attribute)
{
    uint64_t bytes;
    OK(hipMemPoolGetAttribute(pool, attribute, &bytes));
    return bytes;
}

CASE(a_pool_counts_its_memory_and_outlives_its_handle)
{
    hipMemPoolProps properties = {};
    properties.allocType = hipMemAllocationTypePinned;
    properties.location.type = hipMemLocationTypeDevice;
    hipMemPool_t pool, current, standard;
    uint64_t threshold = 1 << 20, zero = 0;
    int *a, *b;
    OK(hipMemPoolCreate(&pool, &properties));
    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &threshold));
    OK(hipDeviceSetMemPool(0, pool));
    OK(hipMallocAsync((void **)&a, 4096, nullptr));
    OK(hipMallocFromPoolAsync((void **)&b, 8192, pool, nullptr));
    OK(hipFreeAsync(b, nullptr));
    EXPECT(pool_bytes(pool, hipMemPoolAttrUsedMemCurrent) == 4096);
    EXPECT(pool_bytes(pool, hipMemPoolAttrUsedMemHigh) == 12288);
    EXPECT(pool_bytes(pool, hipMemPoolAttrReservedMemCurrent) == 12288);
    OK(hipMemPoolTrimTo(pool, 0));
    EXPECT(pool_bytes(pool, hipMemPoolAttrReservedMemCurrent) == 4096);
    EXPECT(hipMemPoolSetAttribute(pool, hipMemPoolAttrUsedMemHigh, &threshold) ==
           hipErrorInvalidValue);
    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrUsedMemHigh, &zero));
    EXPECT(pool_bytes(pool, hipMemPoolAttrUsedMemHigh) == 0);
    OK(hipMemPoolDestroy(pool));
    OK(hipDeviceGetMemPool(&current, 0));
    OK(hipDeviceGetDefaultMemPool(&standard, 0));
    EXPECT(current == standard && hipMemPoolDestroy(standard) == hipErrorInvalidValue);
    OK(hipMemsetD32Async(a, 7, 1));
    EXPECT(fetched(a, 1)[0] == 7);
    OK(hipFreeAsync(a, nullptr));
}

CASE(the_memory_of_graphs_counts_from_a_launch_to_its_free)
{
    auto bytes = [](hipGraphMemAttributeType attribute) {
        uint64_t count;
        OK(hipDeviceGetGraphMemAttribute(0, attribute, &count));
        return count;
    };
    int *items;
    hipGraph_t graph = new_graph();
    add_allocation(graph, &items, 1024);
    hipGraphExec_t exec = instantiated(graph);
    EXPECT(bytes(hipGraphMemAttrUsedMemHigh) == 0);
    replay(exec);
    EXPECT(bytes(hipGraphMemAttrUsedMemCurrent) == 4096);
    OK(hipFree(items));
    OK(hipDeviceGraphMemTrim(0));
    EXPECT(bytes(hipGraphMemAttrReservedMemCurrent) == 0);
    EXPECT(bytes(hipGraphMemAttrReservedMemHigh) == 4096);
}

// The test limits the address space to less than these add up to.
CASE(freed_memory_can_be_allocated_again)
{
    for (int i = 0; i < 200; i++) {
        void *device;
        OK(hipMalloc(&device, 16 << 20));
        OK(hipFree(device));
    }
    void *volatile host = std::malloc(256 << 20);
    EXPECT(host);
    std::free(host);
}

CASE(devices_and_peers)
{
    int count, can;
    OK(hipGetDeviceCount(&count));
    printf("%d\n", count);
    EXPECT(hipSetDevice(count) == hipErrorInvalidDevice);
    int *first = zeroed<int>(4);
    hipEvent_t event = new_event();
    OK(hipSetDevice(count - 1));
    int *last = zeroed<int>(4);
    OK(hipDeviceCanAccessPeer(&can, count - 1, 0));
    EXPECT(can == (count > 1));
    EXPECT(hipEventRecord(event) == (can ? hipErrorInvalidHandle : hipSuccess));
    if (can)
        OK(hipDeviceEnablePeerAccess(0, 0));
    add<<<1, 4>>>(last, first, 3);
    OK(hipMemcpyPeer(first, 0, last, count - 1, 16));
    hipPointerAttribute_t attributes;
    OK(hipPointerGetAttributes(&attributes, last + 1));
    EXPECT(attributes.device == count - 1 && fetched(first, 4) == Ints(4, 3));
    // One graph per device does not count as reinstantiation.
    for (int device = 0; device < count; device++) {
        OK(hipSetDevice(device));
        hipGraph_t graph = new_graph();
        add_fill(graph, {}, zeroed<int>(1), 1, 1);
        replay(instantiated(graph));
    }
}

// Each waits until the other has started, so they finish only if they run concurrently.
__global__ void shake_hands(int *arrived)
{
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < 2) {
    }
}

CASE(independent_nodes_and_blocks_run_at_once)
{
    int *arrived = zeroed<int>(2);
    hipGraph_t graph = new_graph();
    hipGraphNode_t a = add_kernel(graph, {}, shake_hands, 1, 1, arrived);
    hipGraphNode_t b = add_kernel(graph, {}, shake_hands, 1, 1, arrived);
    add_kernel(graph, {a, b}, shake_hands, 2, 1, arrived + 1);
    replay(instantiated(graph));
    EXPECT(fetched(arrived, 2) == Ints{2, 2});
}

// count_allocations.c defines this when it is preloaded.
extern "C" __attribute__((weak)) long allocations_so_far();

// Each round moves every item into the block before, which is right only if all blocks keep step.
__global__ void rotate_blocks(int *items, int rounds)
{
    auto grid = cooperative_groups::this_grid();
    __shared__ int taken[96];
    for (int round = 0; grid.is_valid() && round < rounds; round++) {
        taken[threadIdx.x] = items[(grid.thread_rank() + blockDim.x) % grid.size()];
        grid.sync();
        items[grid.thread_rank()] = taken[threadIdx.x];
        grid.sync();
    }
}

CASE(cooperative_launches_have_more_blocks_than_workers)
{
    int rounds = 3, count = 7 * 96, *a = zeroed<int>(count), *b = zeroed<int>(count);
    Ints numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (int *items : {a, b})
        OK(hipMemcpy(items, numbers.data(), count * sizeof(int), hipMemcpyHostToDevice));
    void *arguments[] = {&a, &rounds}, *kernel = (void *)rotate_blocks;
    hipStream_t stream = new_stream();
    hipGraph_t graph;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(hipLaunchCooperativeKernel(kernel, 7, 96, arguments, 0, stream));
    OK(hipStreamEndCapture(stream, &graph));
    hipKernelNodeAttrValue value;
    value.cooperative = 1;
    hipGraphNode_t beside = add_kernel(graph, {}, rotate_blocks, 7, 96, b, rounds);
    OK(hipGraphKernelNodeSetAttribute(beside, hipKernelNodeAttributeCooperative, &value));
    replay(instantiated(graph), 2);
    std::rotate(numbers.begin(), numbers.begin() + 6 * 96, numbers.end());
    EXPECT(fetched(a, count) == numbers && fetched(b, count) == numbers);
    EXPECT(hipLaunchCooperativeKernel(kernel, 1 << 20, 96, arguments, 0, stream) ==
           hipErrorCooperativeLaunchTooLarge);
}

CASE(unchecked_replay_allocates_nothing)
{
    int *items = zeroed<int>(512), *scratch;
    hipGraph_t graph = new_graph();
    hipGraphNode_t root = add_allocation(graph, &scratch, 8), record, freed;
    Nodes all = {add_fill(graph, {root}, scratch, 1, 8)};
    for (int i = 0; i < 8; i++)
        all.push_back(add_kernel(graph, {root}, add, 4, 16, items + 64 * i, items + 64 * i, 1));
    OK(hipGraphAddEventRecordNode(&record, graph, all.data(), all.size(), new_event()));
    OK(hipGraphAddMemFreeNode(&freed, graph, &record, 1, scratch));
    hipGraphExec_t exec = instantiated(graph);
    hipStream_t stream = new_stream();
    long before = allocations_so_far ? allocations_so_far() : 0;
    for (int i = 0; i < 500; i++)
        OK(hipGraphLaunch(exec, stream));
    OK(hipStreamSynchronize(stream));
    if (allocations_so_far)
        printf("%ld of %s\n", allocations_so_far() - before, before ? "some" : "none");
    EXPECT(fetched(items, 512) == Ints(512, 500));
}

// --- Random graphs

enum {
    CELLS = 12,
    CELL = 96,
};

__host__ __device__ unsigned stir(unsigned old, unsigned from, unsigned seed)
{
    return (old * 31 + from) ^ seed;
}

__global__ void stir_directly(unsigned *to, const unsigned *from, unsigned seed)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < CELL; i += gridDim.x * blockDim.x)
        to[i] = stir(to[i], from[CELL - 1 - i], seed);
}

__global__ void stir_through_tile(unsigned *to, const unsigned *from, unsigned seed)
{
    __shared__ unsigned tile[32];
    int i = blockIdx.x * 32 + threadIdx.x;
    tile[threadIdx.x] = from[CELL - 32 - blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    to[i] = stir(to[i], tile[31 - threadIdx.x], seed);
}

struct Operation {
    unsigned kind, to, from, seed;
    bool reads() const
    {
        return kind != 0;
    }
    bool conflicts(const Operation &other) const
    {
        return to == other.to || (reads() && from == other.to) ||
               (other.reads() && to == other.from);
    }
    void run_on_host(unsigned *cells) const
    {
        unsigned *out = cells + to * CELL, *in = cells + from * CELL;
        for (int i = 0; i < CELL; i++)
            out[i] = kind == 0 ? seed : kind == 1 ? in[i] : stir(out[i], in[CELL - 1 - i], seed);
    }
    hipGraphNode_t add_to(hipGraph_t graph, Nodes after, unsigned *cells) const
    {
        unsigned *out = cells + to * CELL, *in = cells + from * CELL;
        if (kind < 2)
            return kind ? add_copy(graph, after, out, in, 4 * CELL)
                        : add_fill(graph, after, (int *)out, seed, CELL);
        return kind == 2 ? add_kernel(graph, after, stir_through_tile, CELL / 32, 32, out, in, seed)
                         : add_kernel(graph, after, stir_directly, kind - 2, 8, out, in, seed);
    }
};

// Operations that conflict get an edge, except for one in `omitted_one_in`. Prints each pair that
// conflicts and has no path, and returns whether there was none.
static bool build_random(hipGraph_t graph, std::vector<Operation> &all, unsigned *cells,
                         std::mt19937 &random, unsigned omitted_one_in)
{
    Nodes nodes;
    std::vector<uint64_t> ancestors;
    bool is_right = true;
    for (size_t count = 2 + random() % 40, i = 0; i < count; i++) {
        Operation next = {unsigned(random() % 6), unsigned(random() % CELLS), 0,
                          unsigned(random())};
        next.from = (next.to + 1 + random() % (CELLS - 1)) % CELLS;
        Nodes after;
        ancestors.push_back(0);
        for (size_t j = 0; j < i; j++) {
            if (next.conflicts(all[j]) ? omitted_one_in && random() % omitted_one_in == 0
                                       : random() % 30)
                continue;
            after.push_back(nodes[j]);
            ancestors[i] |= ancestors[j] | 1ull << j;
        }
        for (size_t j = 0; j < i; j++)
            if (next.conflicts(all[j]) && !(ancestors[i] >> j & 1))
                is_right = !printf("%zu %zu\n", j, i);
        nodes.push_back(next.add_to(graph, after, cells));
        all.push_back(next);
    }
    return is_right;
}

CASE(random_graphs_match_a_serial_run)
{
    auto run_some = [](unsigned seed) {
        std::mt19937 random(seed);
        hipStream_t stream = new_stream();
        for (int turn = 0; turn < 20; turn++) {
            unsigned *cells = zeroed<unsigned>(CELLS * CELL);
            std::vector<unsigned> expected(CELLS * CELL);
            std::vector<Operation> all;
            hipGraph_t graph = new_graph();
            EXPECT(build_random(graph, all, cells, random, 0));
            hipGraphExec_t exec = instantiated(graph);
            for (int launch = 0; launch < 3; launch++) {
                OK(hipGraphLaunch(exec, stream));
                for (const Operation &operation : all)
                    operation.run_on_host(expected.data());
            }
            OK(hipGraphExecDestroy(exec));
            OK(hipGraphDestroy(graph));
            EXPECT(fetched(cells, CELLS * CELL) == expected);
            OK(hipFree(cells));
        }
    };
    std::thread other(run_some, 2);
    run_some(1);
    other.join();
}

CASE(seeded_missing_edges)
{
    std::mt19937 random(std::atoi(argument));
    std::vector<Operation> all;
    hipGraph_t graph = new_graph();
    build_random(graph, all, zeroed<unsigned>(CELLS * CELL), random, 4);
    replay(instantiated(graph));
}
