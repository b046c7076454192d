// A program for CUDA's runtime API, which nvcc compiles too. The expected results are those of
// CUDA's programming guide and API reference. test_cuda.py lists the cases that must not pass.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_fp16.h>

#include "case_runner.h"

#define OK(...) EXPECT((__VA_ARGS__) == cudaSuccess)
#define FAILS(error, ...) EXPECT((__VA_ARGS__) == (error) && cudaGetLastError() == (error))

namespace cg = cooperative_groups;

const unsigned ALL = 0xFFFFFFFF;

static_assert(alignof(float4) == 16 && alignof(float3) == 4 && alignof(uchar2) == 2, "");
static_assert(sizeof(double3) == 24 && alignof(double2) == 16 && alignof(half2) == 4, "");
#if !defined(__CUDACC__) || defined(__HIPCC__) || defined(__HIP__) || defined(__HIP_PLATFORM_AMD__)
#error "the macros are not CUDA's"
#endif

template <typename T = int> T *zeroed(size_t count = 1)
{
    T *items;
    OK(cudaMalloc(&items, count * sizeof(T)));
    OK(cudaMemset(items, 0, count * sizeof(T)));
    OK(cudaDeviceSynchronize());
    return items;
}

template <typename T> std::vector<T> fetched(const T *items, size_t count = 1)
{
    std::vector<T> copy(count);
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpy(copy.data(), items, count * sizeof(T), cudaMemcpyDeviceToHost));
    return copy;
}

// Runs one block, and compares what each thread writes with `expected` of its index.
template <typename Expected> void expect_each(void (*kernel)(int *), int count, Expected expected)
{
    int *out = zeroed(count);
    kernel<<<1, count>>>(out);
    OK(cudaGetLastError());
    std::vector<int> results = fetched(out, count);
    for (int i = 0; i < count; i++)
        EXPECT(results[i] == (int)expected(i));
}

cudaStream_t capturing(unsigned flags = cudaStreamDefault)
{
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, flags));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    return stream;
}

cudaGraph_t new_graph()
{
    cudaGraph_t graph;
    OK(cudaGraphCreate(&graph, 0));
    return graph;
}

cudaGraphExec_t instantiated(cudaGraph_t graph)
{
    cudaGraphExec_t exec;
    OK(cudaGraphInstantiate(&exec, graph));
    return exec;
}

cudaGraph_t ended(cudaStream_t stream)
{
    cudaGraph_t graph;
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

__global__ void add(int *to, int amount)
{
    to[threadIdx.x] += amount; // @add
}

#define KERNEL(name, ...)                                                                          \
    __global__ void name(int *out)                                                                 \
    {                                                                                              \
        const int i = threadIdx.x;                                                                 \
        out[i] = (__VA_ARGS__);                                                                    \
    }

// --- Warps

KERNEL(shuffle_at, __shfl_sync(ALL, i, 11, 8))
KERNEL(shuffle_up, __shfl_up_sync(ALL, i, 3, 16))
KERNEL(shuffle_down, __shfl_down_sync(ALL, i + 0.5, 5) * 2)
KERNEL(shuffle_xor, __shfl_xor_sync(ALL, i, 8, 8))
KERNEL(vote, __ballot_sync(ALL, i % 3 == 0) + __any_sync(ALL, i == 40) + __all_sync(ALL, i < 63))
KERNEL(match, __match_any_sync(ALL, (long long)(i / 4) << 32))
KERNEL(sum, __reduce_add_sync(ALL, i) + __reduce_min_sync(ALL, -i))
KERNEL(active, i % 2 ? __activemask() : 0)
KERNEL(count, __syncthreads_count(i % 5 == 0) + 100 * __syncthreads_and(i < 63))

CASE(warps_have_32_threads)
{
    expect_each(shuffle_at, 64, [](int i) { return i / 8 * 8 + 3; });
    expect_each(shuffle_up, 64, [](int i) { return i % 16 < 3 ? i : i - 3; });
    expect_each(shuffle_down, 64, [](int i) { return 2 * (i % 32 < 27 ? i + 5 : i) + 1; });
    expect_each(shuffle_xor, 64, [](int i) { return i & ~8; }); // only earlier groups are read
    expect_each(vote, 64, [](int i) { return i < 32 ? 0x49249249u + 1 : 0x92492492u + 1; });
    expect_each(match, 64, [](int i) { return 0xFu << i % 32 / 4 * 4; });
    expect_each(sum, 64, [](int i) { return i < 32 ? 496 - 31 : 1520 - 63; });
    expect_each(active, 40, [](int i) { return i % 2 * (i < 32 ? 0xAAAAAAAA : 0xAA); });
    expect_each(count, 64, [](int) { return 13; });
}

__global__ void swap_across_branches(int *out)
{
    __shared__ int box[32];
    const int i = threadIdx.x;
    if (i < 16) {
        box[i] = __shfl_xor_sync(ALL, i, 16);
        __syncwarp();
        out[i] = box[31 - i];
    } else {
        box[i] = __shfl_xor_sync(ALL, -i, 16) + 100;
        __syncwarp();
        out[i] = box[31 - i];
    }
}

CASE(a_mask_joins_lanes_in_different_branches)
{
    expect_each(swap_across_branches, 32, [](int i) { return i < 16 ? 115 - i : i - 47; });
}

__global__ void pass_on_through_pairs(int *out)
{
    __shared__ int box[64];
    const int i = threadIdx.x, lane = i % 32;
    box[i] = i;
    __syncwarp(3u << (lane & ~1));
    __syncwarp(5u << (lane & ~2));
    out[i] = box[i ^ 3];
}

CASE(the_order_of_masks_is_transitive)
{
    expect_each(pass_on_through_pairs, 64, [](int i) { return i ^ 3; });
}

__global__ void sum_each_warp(int *out)
{
    auto tile = cg::tiled_partition<32>(cg::this_thread_block());
    out[threadIdx.x] = cg::reduce(tile, (int)threadIdx.x, cg::plus<int>());
}

CASE(a_short_tile_reduces_the_lanes_that_it_has)
{
    expect_each(sum_each_warp, 35, [](int i) { return i < 32 ? 496 : 32 + 33 + 34; });
}

__global__ void count_under_lock(int *lock, volatile int *total)
{
    while (atomicCAS(lock, 0, 1))
        ;
    *total += 1;
    __threadfence();
    atomicExch(lock, 0);
}

CASE(a_lane_that_holds_a_lock_makes_progress)
{
    int *total = zeroed();
    count_under_lock<<<2, 64>>>(zeroed(), total);
    EXPECT(fetched(total)[0] == 128);
}

// --- Cooperative groups

template <unsigned Size> __device__ int tile_sum(int value)
{
    auto tile = cg::tiled_partition<Size>(cg::this_thread_block());
    return cg::reduce(tile, value, cg::plus<int>()) + 100000 * tile.meta_group_rank();
}

__device__ int scan_odd_threads(int i)
{
    if (i % 2 == 0)
        return -1;
    cg::coalesced_group group = cg::coalesced_threads();
    return cg::exclusive_scan(group, 1) + 100 * group.shfl(i, 2);
}

template <typename Group> __device__ int read_across(Group group, int i)
{
    __shared__ int box[128];
    box[i] = i;
    group.sync();
    return box[i - group.thread_rank() + group.size() - 1];
}

KERNEL(small_tiles, tile_sum<8>(i))
KERNEL(large_tiles, tile_sum<64>(i))
KERNEL(coalesced, scan_odd_threads(i))
KERNEL(partition,
       cg::binary_partition(cg::tiled_partition<32>(cg::this_thread_block()), i < 5).size())
KERNEL(any_block, read_across<cg::thread_group>(cg::this_thread_block(), i))
KERNEL(any_tile, read_across<cg::thread_group>(cg::tiled_partition(cg::this_thread_block(), 4), i))
KERNEL(any_large_tile, read_across(cg::tiled_partition<64>(cg::this_thread_block()), i))

CASE(cooperative_groups_divide_a_block)
{
    expect_each(small_tiles, 64, [](int i) { return i / 8 * 100064 + 28; });
    expect_each(large_tiles, 128, [](int i) { return i < 64 ? 2016 : 106112; });
    expect_each(coalesced, 32, [](int i) { return i % 2 ? i / 2 + 500 : -1; });
    expect_each(partition, 32, [](int i) { return i < 5 ? 5 : 27; });
    expect_each(any_block, 128, [](int) { return 127; });
    expect_each(any_tile, 128, [](int i) { return i | 3; });
    expect_each(any_large_tile, 128, [](int i) { return i | 63; });
}

__global__ void read_next_block(int *values)
{
    cg::grid_group grid = cg::this_grid();
    values[grid.thread_rank()] = grid.is_valid() + blockIdx.x;
    grid.sync();
    values[grid.size() + grid.thread_rank()] = values[(grid.thread_rank() + 1) % grid.size()];
}

CASE(a_cooperative_launch_is_captured_with_its_attribute)
{
    int *values = zeroed(4);
    cudaLaunchAttribute attribute = {cudaLaunchAttributeCooperative};
    attribute.val.cooperative = 1;
    cudaLaunchConfig_t launch = {dim3(2), dim3(1), 0, capturing(), &attribute, 1};
    OK(cudaLaunchKernelEx(&launch, read_next_block, values));
    cudaGraph_t graph = ended(launch.stream);
    cudaGraphExec_t exec = instantiated(graph);
    OK(cudaGraphLaunch(exec, 0));
    EXPECT(fetched(values, 4) == std::vector<int>({1, 2, 2, 1}));

    cudaGraphNode_t node;
    cudaKernelNodeAttrValue value;
    size_t count = 1;
    OK(cudaGraphGetNodes(graph, &node, &count));
    OK(cudaGraphKernelNodeGetAttribute(node, cudaKernelNodeAttributeCooperative, &value));
    EXPECT(value.cooperative == 1);
    value.cooperative = 0;
    OK(cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttributeCooperative, &value));
    cudaGraphExecUpdateResultInfo info;
    FAILS(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(exec, graph, &info));
}

// --- Device functions

__constant__ int table[2];
__device__ unsigned counter;
__managed__ int shared_with_host = 7;

#define REQUIRE(...) ((__VA_ARGS__) ? 0 : printf("line %d failed\n", __LINE__) + 1)

__global__ void compute(int *failures, int one, float *total, half *half_total)
{
    int n = 0;
    n += REQUIRE(__CUDA_ARCH_LIST__ == 800 && warpSize == 32 && dim3(blockDim).x == 8);
    n += REQUIRE(__clz(one - 1) == 32 && __ffs(8 * one) == 4 && __brev(one) == 0x80000000);
    n += REQUIRE(__mul24(-one, 0x1000003) == -3 && __umulhi(ALL, 4 * one) == 3);
    n += REQUIRE(__byte_perm(0x33221100, 0x77665544, 0x7140 * one) == 0x77114400);
    n += REQUIRE(__funnelshift_l(0x80000000, 1, 33 * one) == 3 && __dp4a(0x02FF, 0x0304, one) == 3);
    n += REQUIRE(__float2int_rn(2.5f * one) == 2 && __float2int_rd(-0.5f * one) == -1);
    n += REQUIRE(__float2int_rz(1e20f * one) == INT_MAX && __float2uint_rn(-3.0f * one) == 0);
    n += REQUIRE(__fadd_ru(1, 1e-20f * one) > 1 && __float_as_int(one) == 0x3F800000);
    n += REQUIRE(min(-one, 5u) == 5 && max(1ull << 40, 2ull * one) == 1ull << 40);
    n += REQUIRE(rsqrtf(4 * one) == 0.5f && std::pow(2.0, 3 * one) == 8 && __expf(one - 1) == 1);
    n += REQUIRE(__half2float(half(2048) + half(3 * one)) == 2052 && hsqrt(half(9)) == half(3));
    n += REQUIRE(__ldg(&table[1]) == 6 && shared_with_host == 8);
    atomicAdd(failures, n);
    atomicAdd(total, 0.5f);
    atomicAdd(half_total, half(0.25f));
    atomicInc(&counter, 4);
}

CASE(device_functions_and_variables)
{
    const int values[] = {5, 6};
    OK(cudaMemcpyToSymbol(table, values, sizeof values));
    shared_with_host++;
    int *failures = zeroed();
    float *total = zeroed<float>();
    half *half_total = zeroed<half>();
    compute<<<1, 8>>>(failures, 1, total, half_total);
    EXPECT(fetched(failures)[0] == 0 && fetched(total)[0] == 4);
    EXPECT(__half2float(fetched(half_total)[0]) == 2);
    unsigned wrapped;
    OK(cudaMemcpyFromSymbol(&wrapped, counter, sizeof wrapped));
    EXPECT(wrapped == 3 && min(size_t(1) << 33, size_t(1) << 34) == size_t(1) << 33);
}

__global__ void read_registers(int *out)
{
    unsigned lane, below;
    asm("mov.u32 %0, %laneid;" : "=r"(lane));
    asm volatile("mov.u32 %0, "
                 "%%lanemask_lt;"
                 : "=r"(below));
    asm volatile("" ::: "memory");
    out[threadIdx.x] = lane + __popc(below);
}

CASE(simple_ptx_runs)
{
    expect_each(read_registers, 64, [](int i) { return i % 32 * 2; });
}

// --- CUDA's own rules

extern __shared__ int dynamic[];
KERNEL(use_dynamic, dynamic[14000] = 3)

__global__ void __launch_bounds__(64, 2) bounded()
{
}

CASE(launches_have_cudas_limits)
{
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    EXPECT(device.major == 8 && device.minor == 0 && device.sharedMemPerBlock == 49152);
    FAILS(cudaErrorInvalidConfiguration, (bounded<<<dim3(1, 65536), 1>>>(), cudaPeekAtLastError()));
    FAILS(cudaErrorInvalidConfiguration, (add<<<1, dim3(1, 1, 65)>>>(0, 0), cudaPeekAtLastError()));
    FAILS(cudaErrorInvalidValue, (bounded<<<1, 65>>>(), cudaPeekAtLastError()));
    int *out = zeroed();
    use_dynamic<<<1, 1, 60000>>>(out);
    OK(cudaDeviceSynchronize()); // a call that succeeds leaves the last error
    EXPECT(cudaGetLastError() == cudaErrorInvalidValue && cudaGetLastError() == cudaSuccess);
    OK(cudaFuncSetAttribute(use_dynamic, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    use_dynamic<<<1, 1, 60000>>>(out);
    EXPECT(fetched(out)[0] == 3);
}

CASE(errors_have_cudas_codes)
{
    void *pinned;
    cudaStream_t stream;
    cudaPointerAttributes attributes;
    OK(cudaMallocHost(&pinned, 4));
    OK(cudaPointerGetAttributes(&attributes, pinned));
    EXPECT(attributes.type == cudaMemoryTypeHost);
    FAILS(cudaErrorInvalidValue, cudaFree(pinned));
    FAILS(cudaErrorInvalidValue, cudaFreeHost(zeroed()));
    OK(cudaFreeHost(pinned));
    FAILS(cudaErrorMemoryAllocation, cudaMalloc(&pinned, size_t(1) << 60));
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamDestroy(stream));
    FAILS(cudaErrorInvalidResourceHandle, cudaStreamQuery(stream));
    EXPECT(!strcmp(cudaGetErrorName(cudaErrorMemoryAllocation), "cudaErrorMemoryAllocation"));
}

CASE(a_pool_counts_its_memory)
{
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned};
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMemPool_t pool;
    int *items;
    unsigned long long used;
    OK(cudaMemPoolCreate(&pool, &properties));
    OK(cudaMallocAsync(&items, 1024, pool, 0));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    EXPECT(used == 1024);
}

CASE(the_legacy_stream_may_run_beside_a_non_blocking_capture)
{
    int *total = zeroed(), *other = zeroed(), value = 0;
    cudaStream_t stream = capturing(cudaStreamNonBlocking);
    add<<<1, 1, 0, stream>>>(total, 2);
    add<<<1, 1>>>(other, 5);
    OK(cudaMemcpy(&value, other, sizeof value, cudaMemcpyDeviceToHost));
    OK(cudaGraphLaunch(instantiated(ended(stream)), stream));
    EXPECT(value == 5 && fetched(total)[0] == 2);
}

CASE(nodes_are_built_listed_and_updated)
{
    int *total = zeroed(), amount = 1;
    void *arguments[] = {&total, &amount};
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t fill, kernel, from, to;
    cudaMemsetParams filling = {total, 0, 40, sizeof(int), 1, 1}, filled;
    OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &filling));
    OK(cudaGraphMemsetNodeGetParams(fill, &filled));
    EXPECT(filled.dst == total && filled.value == 40 && filled.elementSize == 4);
    cudaGraphNodeParams params = {cudaGraphNodeTypeKernel};
    params.kernel = {(void *)add, dim3(1), dim3(1), 0, arguments, nullptr};
    OK(cudaGraphAddNode(&kernel, graph, &fill, nullptr, 1, &params));
    cudaGraphEdgeData edge = {1};
    cudaGraphNodeType type;
    size_t count = 1;
    OK(cudaGraphGetEdges(graph, &from, &to, &edge, &count));
    OK(cudaGraphNodeGetType(from, &type));
    EXPECT(to == kernel && !edge.from_port && type == cudaGraphNodeTypeMemset);

    cudaGraphExec_t exec;
    OK(cudaGraphInstantiate(&exec, graph,
                            cudaGraphInstantiateFlagAutoFreeOnLaunch |
                                cudaGraphInstantiateFlagUseNodePriority));
    amount = 2;
    OK(cudaGraphExecNodeSetParams(exec, kernel, &params));
    OK(cudaGraphLaunch(exec, 0));
    EXPECT(fetched(total)[0] == 42);
}

CASE(an_update_keeps_the_shape_of_a_2d_fill)
{
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t fill;
    cudaMemsetParams params = {zeroed(16), 16, 1, 1, 8, 2};
    OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &params));
    cudaGraphExec_t exec = instantiated(graph);
    params.value = 2;
    OK(cudaGraphExecMemsetNodeSetParams(exec, fill, &params));
    params.width = 4;
    FAILS(cudaErrorInvalidValue, cudaGraphExecMemsetNodeSetParams(exec, fill, &params));
    OK(cudaGraphMemsetNodeSetParams(fill, &params));
    cudaGraphExecUpdateResultInfo info;
    FAILS(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(exec, graph, &info));
    EXPECT(info.result == cudaGraphExecUpdateErrorParametersChanged && info.errorNode == fill);
}

CASE(nothing_is_removed_from_a_graph_that_allocates)
{
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t allocation, empty;
    cudaMemAllocNodeParams params = {{cudaMemAllocationTypePinned}};
    params.poolProps.location.type = cudaMemLocationTypeDevice;
    params.bytesize = 4;
    OK(cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &params));
    OK(cudaGraphAddEmptyNode(&empty, graph, &allocation, 1));
    EXPECT(params.dptr && cudaGraphDestroyNode(empty) != cudaSuccess);
    EXPECT(cudaGraphRemoveDependencies(graph, &allocation, &empty, nullptr, 1) != cudaSuccess);
}

// --- Mistakes

void expect_invalidated(cudaStream_t stream)
{
    cudaGraph_t graph;
    FAILS(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
}

CASE(launch_on_the_legacy_stream)
{
    int *total = zeroed();
    cudaStream_t stream = capturing();
    add<<<1, 1>>>(total, 1); // @legacy
    EXPECT(cudaGetLastError() == cudaErrorStreamCaptureImplicit);
    expect_invalidated(stream);
}

CASE(graph_launched_in_a_capture)
{
    cudaGraphExec_t exec = instantiated(new_graph());
    cudaStream_t stream = capturing();
    FAILS(cudaErrorStreamCaptureUnsupported, cudaGraphLaunch(exec, stream)); // @nested
    expect_invalidated(stream);
}

CASE(wait_for_an_uncaptured_event)
{
    cudaEvent_t event;
    OK(cudaEventCreate(&event, cudaEventDisableTiming));
    OK(cudaEventRecord(event));
    cudaStream_t stream = capturing();
    FAILS(cudaErrorStreamCaptureIsolation, cudaStreamWaitEvent(stream, event)); // @isolated
    expect_invalidated(stream);
}

CASE(allocation_in_a_capture)
{
    int *pinned;
    cudaStream_t stream = capturing();
    FAILS(cudaErrorStreamCaptureUnsupported, cudaHostAlloc(&pinned, 4, 0)); // @allocates
    expect_invalidated(stream);
}

CASE(missing_edge)
{
    int *total = zeroed(), amount = 1;
    void *arguments[] = {&total, &amount};
    cudaKernelNodeParams params = {(void *)add, dim3(1), dim3(1), 0, arguments, nullptr};
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t node;
    OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params)); // @first
    OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params)); // @second
    OK(cudaGraphLaunch(instantiated(graph), 0));
    fetched(total);
}

CASE(local_source_has_ended)
{
    int *total = zeroed();
    cudaStream_t stream = capturing();
    {
        int local = 1;
        OK(cudaMemcpyAsync(total, &local, sizeof local, cudaMemcpyHostToDevice, stream)); // @local
    }
    OK(cudaGraphLaunch(instantiated(ended(stream)), stream));
    fetched(total);
}

CASE(memset_returns_before_it_is_done)
{
    int *total = zeroed();
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaMemset(total, 0, sizeof *total)); // @cleared
    add<<<1, 1, 0, stream>>>(total, 1);
    OK(cudaDeviceSynchronize());
}

CASE(one_thread_too_many)
{
    add<<<1, 5>>>(zeroed(4), 1);
    OK(cudaDeviceSynchronize());
}

CASE(never_written)
{
    int *total;
    OK(cudaMalloc(&total, sizeof *total)); // @unset
    add<<<1, 1>>>(total, 1);
    OK(cudaDeviceSynchronize());
}

__global__ void reverse(int *out)
{
    __shared__ int box[64];
    box[threadIdx.x] = threadIdx.x; // @put
    __syncwarp();
    out[threadIdx.x] = box[63 - threadIdx.x]; // @take
}

CASE(syncwarp_for_two_warps)
{
    reverse<<<1, 64>>>(zeroed(64));
    OK(cudaDeviceSynchronize());
}

__global__ void swap_halves(int *out)
{
    __shared__ int box[32];
    box[threadIdx.x] = threadIdx.x; // @own
    cg::tiled_partition<16>(cg::this_thread_block()).sync();
    out[threadIdx.x] = box[threadIdx.x ^ 16]; // @other
}

CASE(tile_sync_for_a_whole_warp)
{
    swap_halves<<<1, 32>>>(zeroed(32));
    OK(cudaDeviceSynchronize());
}

__global__ void half_waits(int *out)
{
    if (threadIdx.x < 32)
        cg::this_thread_block().sync(); // @waits
    out[threadIdx.x] = 1;
}

CASE(barrier_in_a_branch)
{
    half_waits<<<1, 64>>>(zeroed(64));
    OK(cudaDeviceSynchronize());
}

__global__ void shuffle_in_a_branch(int *out)
{
    if (threadIdx.x < 16)
        out[threadIdx.x] = __shfl_down_sync(ALL, 1, 1); // @hangs
    __syncthreads();
}

CASE(mask_names_absent_lanes)
{
    shuffle_in_a_branch<<<1, 32>>>(zeroed(32));
    OK(cudaDeviceSynchronize());
}

__global__ void load_with_ptx(float *value)
{
    asm volatile("ld.global.nc.f32 %0, [%1];" : "=f"(*value) : "l"(value)); // @ptx
}

CASE(unknown_ptx)
{
    load_with_ptx<<<1, 1>>>(zeroed<float>());
    OK(cudaDeviceSynchronize());
}

CASE(programmatic_edge)
{
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t a, b;
    cudaGraphEdgeData edge = {1, 0, 1};
    OK(cudaGraphAddEmptyNode(&a, graph, nullptr, 0));
    OK(cudaGraphAddEmptyNode(&b, graph, nullptr, 0));
    cudaGraphAddDependencies(graph, &a, &b, &edge, 1); // @edge
}
