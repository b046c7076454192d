// Each case makes one mistake if its argument is "wrong", and is otherwise correct.
#include <sys/mman.h>
#include <thread>

#include "cases.h"

#define WRONG (!std::strcmp(argument, "wrong"))

__global__ void store(int *to, int value)
{
    to[blockIdx.x * blockDim.x + threadIdx.x] = value; // @store
}

__global__ void load(int *to, const int *from)
{
    int value = from[threadIdx.x]; // @load
    to[threadIdx.x] = value + 1;
}

static hipGraphExec_t end_capture(hipStream_t stream)
{
    hipGraph_t graph;
    OK(hipStreamEndCapture(stream, &graph)); // @end
    return instantiated(graph);
}

static hipStream_t begin_capture()
{
    hipStream_t stream = new_stream();
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal)); // @begin
    return stream;
}

// --- race

CASE(missing_edge)
{
    int *data, *out = zeroed<int>(64);
    OK(hipMalloc(&data, 256)); // @data
    hipEvent_t event = new_event();
    hipStream_t side = new_stream(), stream = begin_capture();
    if (WRONG)
        OK(hipEventRecord(event, stream));
    store<<<1, 64, 0, stream>>>(data, 1); // @writer
    if (!WRONG)
        OK(hipEventRecord(event, stream));
    OK(hipStreamWaitEvent(side, event, 0));
    load<<<1, 64, 0, side>>>(out, data); // @reader
    OK(hipEventRecord(event, side));
    OK(hipStreamWaitEvent(stream, event, 0));
    replay(end_capture(stream), 3);
}

__global__ void store_every_other(char *to, int count)
{
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        to[2 * i] = 1; // @strided
}

CASE(interleaved_bytes)
{
    char *bytes = zeroed<char>(40000);
    hipGraph_t graph = new_graph();
    add_kernel(graph, {}, store_every_other, 1, 64, bytes, 10000);
    add_kernel(graph, {}, store_every_other, 1, 64, bytes + (WRONG ? 19998 : 1), 10000);
    replay(instantiated(graph));
}

CASE(halves_of_one_buffer)
{
    int *data = zeroed<int>(1 << 16);
    hipGraph_t graph = new_graph();
    add_kernel(graph, {}, store, 128, 256, data, 1);
    add_fill(graph, {}, data + (1 << 15) - WRONG, 2, 1 << 15);
    replay(instantiated(graph));
}

__global__ void count(int *counter, bool is_atomic)
{
    if (is_atomic)
        atomicAdd(counter, 1); // @atomic
    else
        *counter += 1; // @plain
}

CASE(atomic_on_one_side)
{
    int *counter = zeroed<int>(1);
    hipGraph_t graph = new_graph();
    add_kernel(graph, {}, count, 1, 8, counter, true);
    add_kernel(graph, {}, count, 1, 8, counter, !WRONG);
    replay(instantiated(graph));
}

__global__ void triple(int *number)
{
    for (int old = *number, seen; (seen = atomicCAS(number, old, 3 * old)) != old;)
        old = seen;
}

CASE(compare_and_swap_loop)
{
    int *number = zeroed<int>(1);
    hipGraph_t graph = new_graph();
    add_kernel(graph, {}, triple, 1, 1, number);
    WRONG ? add_kernel(graph, {}, store, 1, 1, number, 1)
          : add_kernel(graph, {}, triple, 1, 1, number);
    replay(instantiated(graph));
}

__device__ int setting;

__device__ __noinline__ void change_setting(bool changes)
{
    if (changes)
        setting = 1; // @variable
}

__global__ void consult(int *out, bool changes)
{
    change_setting(changes);
    *out = setting;
}

CASE(variable_in_a_child_graph)
{
    int *out = zeroed<int>(2);
    hipGraph_t graph = new_graph(), child = new_graph();
    hipGraphNode_t node;
    add_kernel(child, {}, consult, 1, 1, out, WRONG);
    OK(hipGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
    add_kernel(graph, {}, consult, 1, 1, out + 1, false);
    replay(instantiated(graph));
}

CASE(two_copies_to_the_host)
{
    int *data = zeroed<int>(4), host[8];
    hipGraph_t graph = new_graph();
    add_copy(graph, {}, host, data, 16);
    add_copy(graph, {}, host + (WRONG ? 3 : 4), data, 16);
    replay(instantiated(graph));
}

CASE(free_node_does_not_wait)
{
    int *scratch;
    hipGraph_t graph = new_graph();
    hipGraphNode_t made = add_allocation(graph, &scratch, 8), freed;
    hipGraphNode_t used = add_kernel(graph, {made}, store, 1, 8, scratch, 1);
    OK(hipGraphAddMemFreeNode(&freed, graph, WRONG ? &made : &used, 1, scratch)); // @free_node
    replay(instantiated(graph), 5);
}

// --- stale-pointer

CASE(buffer_replaced)
{
    int *data;
    OK(hipMalloc(&data, 256)); // @first
    hipStream_t stream = begin_capture();
    store<<<1, 64, 0, stream>>>(data, 1); // @captured
    hipGraphExec_t exec = end_capture(stream);
    replay(exec);
    OK(hipFree(data)); // @freed
    OK(hipMalloc(&data, 256));
    if (!WRONG) {
        hipGraph_t graph = new_graph();
        hipGraphNode_t culprit;
        hipGraphExecUpdateResult result;
        add_kernel(graph, {}, store, 1, 64, data, 1);
        OK(hipGraphExecUpdate(exec, graph, &culprit, &result));
    }
    replay(exec, 2);
}

__global__ void store_through(int **table)
{
    **table = 1; // @through
}

CASE(pointer_kept_in_memory)
{
    int *data = zeroed<int>(1), **table = zeroed<int *>(1);
    OK(hipMemcpy(table, &data, sizeof data, hipMemcpyHostToDevice));
    hipGraph_t graph = new_graph();
    add_kernel(graph, {}, store_through, 1, 1, table);
    if (WRONG)
        OK(hipFreeAsync(data, nullptr)); // @freed_in_order
    replay(instantiated(graph));
}

CASE(pinned_source_freed)
{
    int *data = zeroed<int>(4), *source;
    OK(hipHostMalloc(&source, 16)); // @pinned
    hipGraph_t graph = new_graph();
    add_copy(graph, {}, data, source, 16);
    hipGraphExec_t exec = instantiated(graph);
    if (WRONG)
        OK(hipHostFree(source)); // @pinned_freed
    replay(exec);
}

CASE(heap_source_freed)
{
    int *data = zeroed<int>(4);
    std::vector<int> source(4);
    hipStream_t stream = begin_capture();
    OK(hipMemcpyAsync(data, source.data(), 16, hipMemcpyHostToDevice, stream)); // @heap_copy
    hipGraphExec_t exec = end_capture(stream);
    if (WRONG)
        source = std::vector<int>(); // @heap_freed
    std::vector<int> successor(4);
    replay(exec);
}

CASE(heap_source_moved)
{
    void *source = std::calloc(4, 4);
    hipGraph_t graph = new_graph();
    add_copy(graph, {}, zeroed<int>(4), source, 16);
    if (WRONG)
        EXPECT(std::realloc(source, 64 << 20));
    replay(instantiated(graph));
}

CASE(source_unmapped)
{
    void *source = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    hipGraph_t graph = new_graph();
    add_copy(graph, {}, zeroed<int>(4), source, 16);
    if (WRONG)
        munmap(source, 4096); // @unmapped
    replay(instantiated(graph));
}

__noinline__ static hipGraphExec_t capture_upload(int *data, const int *lasting)
{
    int local[4096] = {};
    hipStream_t stream = begin_capture();
    const int *source = lasting ? lasting : local;
    OK(hipMemcpyAsync(data, source, 16, hipMemcpyHostToDevice, stream)); // @stack_copy
    return end_capture(stream);
}

CASE(stack_source_returned)
{
    int lasting[4] = {};
    replay(capture_upload(zeroed<int>(4), WRONG ? nullptr : lasting));
}

// --- out-of-bounds

CASE(one_thread_too_many)
{
    int *data;
    OK(hipMalloc(&data, 400)); // @short
    hipGraph_t graph = new_graph();
    add_kernel(graph, {}, store, 1, 100 + WRONG, data, 1);
    replay(instantiated(graph));
}

CASE(before_the_start_on_a_stream)
{
    int *data = zeroed<int>(8);
    load<<<1, 4>>>(data + 4, data - WRONG); // @early
    OK(hipDeviceSynchronize());
}

CASE(copy_too_long)
{
    int *data = zeroed<int>(8), host[9] = {};
    (void)hipMemcpy(data, host, 32 + WRONG, hipMemcpyHostToDevice); // @long_copy
}

CASE(pageable_pointer_in_a_kernel)
{
    static int host[4];
    if (!WRONG)
        OK(hipHostRegister(host, sizeof host, 0));
    store<<<1, 4>>>(host, 1);
    OK(hipDeviceSynchronize());
}

__device__ int first_row[4], second_row[4];

__global__ void store_in_rows(int i)
{
    second_row[0] = 1;
    first_row[i] = 1; // @row
}

CASE(past_a_variable)
{
    store_in_rows<<<1, 1>>>(3 + WRONG);
    OK(hipDeviceSynchronize());
}

__global__ void stage(int *out)
{
    extern __shared__ int tile[];
    tile[threadIdx.x] = 1; // @tile
    __syncthreads();
    *out = tile[0];
}

CASE(too_little_shared_memory)
{
    stage<<<1, 32, WRONG ? 32 : 32 * sizeof(int)>>>(zeroed<int>(1));
    OK(hipDeviceSynchronize());
}

// --- Captures

static void library_call(hipStream_t stream, int *workspace)
{
    if (!workspace)
        (void)hipMalloc(&workspace, 4); // @hidden
    store<<<1, 1, 0, stream>>>(workspace, 1);
}

CASE(library_allocates)
{
    int *workspace = WRONG ? nullptr : zeroed<int>(1);
    hipStream_t stream = begin_capture();
    hipGraph_t graph;
    library_call(stream, workspace);
    EXPECT(hipStreamEndCapture(stream, &graph) ==
           (WRONG ? hipErrorStreamCaptureInvalidated : hipSuccess));
}

// A watchdog thread that polls events must relax its own mode.
CASE(another_thread_polls_an_event)
{
    int *data = zeroed<int>(1);
    hipEvent_t event = new_event();
    OK(hipEventRecord(event, new_stream()));
    hipStream_t stream = begin_capture();
    store<<<1, 1, 0, stream>>>(data, 1);
    std::thread([event] {
        hipStreamCaptureMode mode =
            WRONG ? hipStreamCaptureModeGlobal : hipStreamCaptureModeRelaxed;
        OK(hipThreadExchangeStreamCaptureMode(&mode));
        (void)hipEventQuery(event); // @poll
    }).join();
    hipGraph_t graph;
    EXPECT(hipStreamEndCapture(stream, &graph) ==
           (WRONG ? hipErrorStreamCaptureInvalidated : hipSuccess));
}

CASE(wait_during_capture)
{
    int *data = zeroed<int>(1);
    hipStream_t stream = begin_capture();
    hipGraph_t graph;
    store<<<1, 1, 0, stream>>>(data, 1);
    if (WRONG)
        EXPECT(hipStreamSynchronize(stream) == hipErrorStreamCaptureUnsupported); // @wait
    EXPECT(hipStreamEndCapture(stream, &graph) ==
           (WRONG ? hipErrorStreamCaptureInvalidated : hipSuccess));
    OK(hipStreamSynchronize(stream));
}

CASE(fork_never_joins)
{
    int *data = zeroed<int>(1);
    hipEvent_t event = new_event();
    hipStream_t side = new_stream(), stream = begin_capture();
    hipGraph_t graph;
    OK(hipEventRecord(event, stream));
    OK(hipStreamWaitEvent(side, event, 0)); // @fork
    store<<<1, 1, 0, side>>>(data, 1);      // @left
    OK(hipEventRecord(event, side));
    if (!WRONG)
        OK(hipStreamWaitEvent(stream, event, 0));
    EXPECT(hipStreamEndCapture(stream, &graph) ==
           (WRONG ? hipErrorStreamCaptureUnjoined : hipSuccess));
}

CASE(work_on_the_null_stream)
{
    int *data = zeroed<int>(1);
    hipStream_t stream = begin_capture();
    store<<<1, 1, 0, WRONG ? nullptr : stream>>>(data, 1); // @uncaptured
    replay(end_capture(stream));
}

// --- reinstantiated

CASE(instantiated_each_step)
{
    int *data = zeroed<int>(1);
    hipGraphExec_t exec = nullptr;
    for (int step = 0; step < 10; step++) {
        hipGraph_t graph = new_graph();
        hipGraphNode_t culprit;
        hipGraphExecUpdateResult result;
        add_kernel(graph, {}, store, 1, 1, data, step);
        if (WRONG && exec)
            OK(hipGraphExecDestroy(exec));
        if (WRONG || !exec)
            OK(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0)); // @again
        else
            OK(hipGraphExecUpdate(exec, graph, &culprit, &result));
        replay(exec);
    }
}

CASE(instantiated_without_end)
{
    int *data = zeroed<int>(1);
    for (int step = 0; step < 100 + WRONG; step++) {
        hipGraph_t graph = new_graph();
        add_kernel(graph, {}, store, 1, 1, data, step);
        replay(instantiated(graph));
    }
}

// Keeping one graph per batch size, as servers do, is correct even if each is launched only once.
CASE(instantiated_for_each_size)
{
    int *data = zeroed<int>(16);
    std::vector<hipGraphExec_t> execs;
    for (int size = 1; size <= 16; size++) {
        hipGraph_t graph = new_graph();
        add_kernel(graph, {}, store, 1, size, data, 1);
        execs.push_back(instantiated(graph));
        replay(execs.back());
        if (WRONG)
            OK(hipGraphExecDestroy(execs.back()));
    }
    for (size_t i = 0; !WRONG && i < execs.size(); i++)
        OK(hipGraphExecDestroy(execs[i]));
}
