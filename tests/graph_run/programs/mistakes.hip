// Each case makes one mistake if its argument is "wrong", and is otherwise correct.
#include <atomic>
#include <sys/mman.h>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

#include "cases.h"
#include <hip/hip_cooperative_groups.h>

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
    add_kernel(graph, {}, count, 1, 1, counter, !WRONG);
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

// --- stream-race

static hipStream_t non_blocking_stream()
{
    hipStream_t stream;
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

// The first kernel has ended long before the second starts, but nothing tells the program so.
CASE(second_stream_does_not_wait)
{
    int *data = zeroed<int>(512), *out = zeroed<int>(8);
    hipStream_t first = new_stream(), second = new_stream();
    hipEvent_t event = new_event();
    store<<<8, 64, 0, first>>>(data, 1); // @producer
    OK(hipEventRecord(event, first));
    usleep(20000);
    if (!WRONG)
        OK(hipStreamWaitEvent(second, event, 0));
    load<<<1, 8, 0, second>>>(out, data + 70); // @consumer
    OK(hipDeviceSynchronize());
}

CASE(event_recorded_too_early)
{
    int *data = zeroed<int>(8);
    hipStream_t first = new_stream(), middle = new_stream(), last = new_stream();
    hipEvent_t event = new_event();
    if (WRONG)
        OK(hipEventRecord(event, first));
    store<<<1, 8, 0, first>>>(data, 1);
    if (!WRONG)
        OK(hipEventRecord(event, first));
    OK(hipStreamWaitEvent(middle, event, 0));
    OK(hipEventRecord(event, middle));
    OK(hipStreamWaitEvent(last, event, 0));
    OK(hipMemsetAsync(data + 7, 0, 4, last)); // @cleared
    OK(hipDeviceSynchronize());
}

CASE(null_stream_skips_a_non_blocking_one)
{
    int *data = zeroed<int>(8), host[8];
    store<<<1, 8, 0, WRONG ? non_blocking_stream() : new_stream()>>>(data, 1);
    OK(hipMemcpy(host, data, 32, hipMemcpyDeviceToHost)); // @blocking_copy
}

CASE(graph_launched_on_another_stream)
{
    int *data = zeroed<int>(8);
    hipGraph_t graph = new_graph();
    add_kernel(graph, {}, load, 1, 8, zeroed<int>(8), data);
    hipStream_t stream = new_stream();
    OK(hipGraphLaunch(instantiated(graph), stream));
    store<<<1, 8, 0, WRONG ? new_stream() : stream>>>(data, 1); // @overwriter
    OK(hipDeviceSynchronize());
}

CASE(streams_share_scattered_bytes)
{
    char *bytes = zeroed<char>(40000);
    store_every_other<<<1, 64, 0, new_stream()>>>(bytes, 10000);
    OK(hipMemset2DAsync(bytes + (WRONG ? 19998 : 1), 2, 0, 1, 10000, new_stream())); // @column
    OK(hipDeviceSynchronize());
}

__global__ void search(int *found, int *count, bool is_atomic)
{
    if (!*found)
        *found = 1;
    if (is_atomic)
        atomicAdd(count, 1);
    else
        *count += 2; // @counted
}

CASE(streams_share_a_flag_and_a_counter)
{
    int *found = zeroed<int>(1), *count = zeroed<int>(2);
    search<<<1, 1, 0, new_stream()>>>(found, count, true);
    search<<<1, 1, 0, new_stream()>>>(found, count, !WRONG);
    OK(hipDeviceSynchronize());
}

CASE(freed_on_another_stream)
{
    int *data = zeroed<int>(8);
    hipStream_t stream = new_stream();
    store<<<1, 8, 0, stream>>>(data, 1);
    // The kernel must end first, or its access is stale. A wait would order the two.
    for (volatile int *last = data + 7; !*last;)
        usleep(100);
    OK(hipFreeAsync(data, WRONG ? new_stream() : stream)); // @freed_early
    OK(hipDeviceSynchronize());
}

CASE(result_read_before_the_wait)
{
    int *result;
    OK(hipMallocManaged(&result, 1024));
    store<<<4, 64>>>(result, 0);
    if (!WRONG)
        OK(hipDeviceSynchronize());
    EXPECT(result[130] != 1); // @peek
}

CASE(upload_source_refilled)
{
    int *data = zeroed<int>(8), *source;
    OK(hipHostMalloc(&source, 32));
    hipStream_t stream = new_stream();
    for (int step = 0; step < 2; step++) {
        std::memset(source + (WRONG ? 0 : 4 * step), step, 16);                         // @refilled
        OK(hipMemcpyAsync(data, source + 4 * step, 16, hipMemcpyHostToDevice, stream)); // @upload
    }
    OK(hipStreamSynchronize(stream));
}

// Each way of learning that work is done, but the last is for another stream.
CASE(waits_for_the_wrong_stream)
{
    int *data;
    OK(hipHostMalloc(&data, 4));
    hipStream_t stream = non_blocking_stream(), busy = non_blocking_stream();
    hipEvent_t event = new_event();
    std::atomic<bool> is_done(false);
    float time;
    for (int way = 0; way < 9; way++) {
        store<<<1, 1, 0, busy>>>(zeroed<int>(1), 1);
        store<<<1, 1, 0, stream>>>(data, 1);
        OK(hipEventRecord(event, stream));
        while (way == 0 && hipStreamQuery(stream) != hipSuccess) {
        }
        while (way == 1 && hipEventQuery(event) != hipSuccess) {
        }
        while (way == 2 && hipEventElapsedTime(&time, event, event) != hipSuccess) {
        }
        if (way == 3)
            OK(hipEventSynchronize(event));
        if (way == 4)
            OK(hipFree(zeroed<int>(1)));
        if (way == 5)
            std::thread([stream] { OK(hipStreamSynchronize(stream)); }).join();
        if (way == 6)
            OK(hipLaunchHostFunc(
                stream, [](void *flag) { *(std::atomic<bool> *)flag = true; }, &is_done));
        while (way == 6 && !is_done) {
        }
        if (way == 7) {
            OK(hipStreamDestroy(stream));
            OK(hipDeviceSynchronize());
            stream = non_blocking_stream();
        }
        if (way == 8)
            OK(hipStreamSynchronize(WRONG ? busy : stream));
        *data = 2; // @reused
    }
}

__global__ void raise_flag(volatile int *flag)
{
    __threadfence_system();
    *flag = 1;
}

CASE(host_polls_a_flag)
{
    int *data;
    OK(hipHostMalloc(&data, 8));
    volatile int *flag = data + 1;
    *flag = 0;
    store<<<1, 1>>>(data, 0);
    raise_flag<<<1, 1>>>(flag);
    while (!WRONG && !*flag) {
    }
    *data = 2; // @unpolled
    OK(hipDeviceSynchronize());
}

// --- kernel-race

__global__ void reverse(int *items, bool waits)
{
    __shared__ int tile[256];
    tile[threadIdx.x] = threadIdx.x + 1; // @fill_tile
    if (waits)
        __syncthreads();
    items[threadIdx.x] = tile[255 - threadIdx.x]; // @read_tile
}

CASE(missing_barrier)
{
    reverse<<<1, 256>>>(zeroed<int>(256), !WRONG);
    OK(hipDeviceSynchronize());
}

__global__ void rotate_twice(int *out, bool waits)
{
    extern __shared__ int ring[];
    int value = threadIdx.x;
    for (int turn = 0; turn < 2; turn++) {
        ring[threadIdx.x] = value; // @refill
        __syncthreads();
        value = ring[(threadIdx.x + 64) % 128]; // @take
        if (waits)
            __syncthreads();
    }
    out[threadIdx.x] = value;
}

CASE(missing_barrier_before_reuse)
{
    rotate_twice<<<1, 128, 512>>>(zeroed<int>(128), !WRONG);
    OK(hipDeviceSynchronize());
}

// The two doubles have the same low half.
__global__ void announce(double *result, int step)
{
    result[1] = 1 + blockIdx.x * step; // @announce
}

CASE(two_blocks_write_one_element)
{
    hipGraph_t graph = new_graph();
    add_kernel(graph, {}, announce, 2, 64, zeroed<double>(2), WRONG);
    replay(instantiated(graph));
}

__global__ void swap_blocks(int *items, bool waits_twice)
{
    auto grid = cooperative_groups::this_grid();
    items[blockIdx.x] = blockIdx.x + 1;
    grid.sync();
    int other = items[1 - blockIdx.x];
    if (waits_twice)
        grid.sync();
    items[blockIdx.x] = other;
}

CASE(missing_grid_barrier)
{
    int *items = zeroed<int>(2);
    bool waits_twice = !WRONG;
    void *arguments[] = {&items, &waits_twice};
    OK(hipLaunchCooperativeKernel((void *)swap_blocks, 2, 1, arguments, 0, nullptr));
    OK(hipDeviceSynchronize());
}

CASE(sum_without_atomics)
{
    count<<<1, 8>>>(zeroed<int>(1), !WRONG);
    OK(hipDeviceSynchronize());
}

__global__ void sum_in_last_block(int *parts, unsigned *done, int *sum, bool counts)
{
    __shared__ bool is_last;
    if (!threadIdx.x) {
        parts[blockIdx.x] = blockIdx.x + 1; // @part
        __threadfence();
        is_last = (counts ? atomicAdd(done, 1) : blockIdx.x) == gridDim.x - 1;
    }
    __syncthreads();
    for (int i = 0; is_last && threadIdx.x == 70 && i < gridDim.x; i++)
        *sum += parts[i]; // @parts
}

CASE(last_block_is_not_the_last_to_finish)
{
    sum_in_last_block<<<9, 128>>>(zeroed<int>(9), zeroed<unsigned>(1), zeroed<int>(1), !WRONG);
    OK(hipDeviceSynchronize());
}

__global__ void tally(int *out, bool waits)
{
    __shared__ int bins[2];
    if (threadIdx.x < 2)
        bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[threadIdx.x % 2], 1); // @bin
    if (waits)
        __syncthreads();
    if (threadIdx.x == 127)
        *out = bins[0]; // @bins
}

CASE(atomics_are_read_too_early)
{
    tally<<<1, 128>>>(zeroed<int>(1), !WRONG);
    OK(hipDeviceSynchronize());
}

// Only the last line can be wrong.
__global__ void use_benign_races(int *found, int *most, int *size, char *marks, int width)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (!*found)
        *found = 1;
    if (i > *most)
        atomicMax(most, i);
    *size = gridDim.x;
    __threadfence();
    marks[i / width] = i + *size; // @mark
}

CASE(neighbours_share_a_byte)
{
    use_benign_races<<<8, 8>>>(zeroed<int>(1), zeroed<int>(1), zeroed<int>(1), zeroed<char>(64),
                               1 + WRONG);
    OK(hipDeviceSynchronize());
}

__global__ void shift(int *items, int first, int distance)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int value = items[i < first ? i : i + distance]; // @shifted
    items[i] = value + 1;                            // @replaced
}

// Only the last launch's last threads race.
CASE(race_at_the_end_of_a_long_run)
{
    const int count = 1 << 21;
    int *items = zeroed<int>(count + 1);
    for (int step = 0; step < 3; step++)
        shift<<<count / 256, 256>>>(items, count - 2, WRONG && step == 2);
    OK(hipDeviceSynchronize());
}

// Each block reads the other half, so that two workers meet in pages that both have claimed.
__global__ void fold(int *items, int count, int offset)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    items[i] = items[(i + count / 2) % count + offset] + 1; // @folded
}

CASE(blocks_read_each_other)
{
    const int count = 1 << 14;
    fold<<<count / 64, 64>>>(zeroed<int>(2 * count), count, WRONG ? 0 : count);
    OK(hipDeviceSynchronize());
}

// --- barrier-divergence

__global__ void wait_if_below(int *out, int limit)
{
    if (threadIdx.x < limit)
        __syncthreads();  // @guarded
    out[threadIdx.x] = 1; // @beyond
}

CASE(barrier_in_a_branch)
{
    wait_if_below<<<1, 128>>>(zeroed<int>(128), WRONG ? 64 : 128);
    OK(hipDeviceSynchronize());
}

__device__ void wait_for_block()
{
    __syncthreads();
}

__global__ void wait_on_either_side(int limit)
{
    if (threadIdx.x < limit)
        wait_for_block(); // @this_side
    else
        wait_for_block(); // @that_side
}

CASE(two_barriers)
{
    wait_on_either_side<<<1, 8>>>(WRONG ? 3 : 8);
    OK(hipDeviceSynchronize());
}

// Threads may return at any time, but not leave the loop and go on.
__global__ void wait_in_a_loop(int *out, int count)
{
    for (int i = threadIdx.x; i < count; i += 8) {
        __syncthreads(); // @looped
        if (i == 2) {
            out[i] = 2;
            return;
        }
    }
    out[threadIdx.x] = 1; // @after_loop
}

CASE(barrier_in_an_uneven_loop)
{
    wait_in_a_loop<<<1, 8>>>(zeroed<int>(8), WRONG ? 20 : 24);
    OK(hipDeviceSynchronize());
}

// --- uninitialized-read

CASE(upload_too_short)
{
    int *data, host[8] = {};
    OK(hipMalloc(&data, 64)); // @unset
    OK(hipMemcpy(data, host, WRONG ? 28 : 32, hipMemcpyHostToDevice));
    load<<<1, 8>>>(zeroed<int>(8), data);
    OK(hipDeviceSynchronize());
}

CASE(counter_never_cleared)
{
    int *counter;
    OK(hipMalloc(&counter, 8));
    store<<<1, 1>>>(counter + WRONG, 0);
    count<<<1, 8>>>(counter, true);
    OK(hipDeviceSynchronize());
}

__global__ void look_back(int *out, const volatile int *flag_and_value)
{
    int is_set = flag_and_value[0]; // @look_back
    int value = flag_and_value[1];
    *out = is_set ? value : 0;
}

CASE(flag_never_cleared)
{
    int *flag_and_value;
    OK(hipMalloc(&flag_and_value, 8));
    store<<<1, 1>>>(flag_and_value + WRONG, 0);
    look_back<<<1, 1>>>(zeroed<int>(1), flag_and_value);
    OK(hipDeviceSynchronize());
}

__global__ void pad_tile(int *out, int last_count)
{
    __shared__ int padded[8];
    if (!blockIdx.x || threadIdx.x < last_count)
        padded[threadIdx.x] = 1;
    __syncthreads();
    out[blockIdx.x * 8 + threadIdx.x] = padded[7 - threadIdx.x]; // @padded
}

CASE(shared_tile_partly_filled)
{
    pad_tile<<<2, 8>>>(zeroed<int>(16), 8 - WRONG);
    OK(hipDeviceSynchronize());
}

CASE(last_element_never_written)
{
    const int count = 1 << 22;
    int *data;
    OK(hipMalloc(&data, (count + 1) * sizeof(int)));
    store<<<count / 256, 256>>>(data, 0);
    load<<<1, 8>>>(zeroed<int>(8), data + count - 8 + WRONG);
    OK(hipDeviceSynchronize());
}

CASE(unwritten_beside_another_node)
{
    int *data;
    OK(hipMalloc(&data, 32));
    hipGraph_t graph = new_graph();
    add_kernel(graph, {}, load, 1, 8, zeroed<int>(8), WRONG ? data : zeroed<int>(8));
    add_kernel(graph, {}, store, 1, 8, zeroed<int>(8), 1);
    replay(instantiated(graph));
}

// --- unchecked

__global__ void count_in_pages(int *counters)
{
    atomicAdd(&counters[blockIdx.x * 1024], 1);
}

// The records of a page take 16 KiB, and may have a quarter of the limit.
CASE(too_much_to_trace)
{
    const int pages = 17000;
    int *counters;
    OK(hipHostMalloc(&counters, pages * 4096));
    rlimit limit = {1 << 30, RLIM_INFINITY};
    EXPECT(setrlimit(RLIMIT_AS, &limit) == 0);
    count_in_pages<<<WRONG ? pages : 8, 1>>>(counters); // @sparse
    OK(hipDeviceSynchronize());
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

CASE(block_closed)
{
    int *data = zeroed<int>(1), lasting = 1;
    hipStream_t stream = begin_capture();
    {
        int local = 1;
        OK(hipMemcpyAsync(data, WRONG ? &local : &lasting, 4, hipMemcpyDefault, stream)); // @scoped
    }
    replay(end_capture(stream));
}

CASE(user_data_freed)
{
    int *calls = new int(0);
    hipStream_t stream = begin_capture();
    OK(hipLaunchHostFunc(stream, [](void *data) { ++*(int *)data; }, calls)); // @host_node
    hipGraphExec_t exec = end_capture(stream);
    replay(exec);
    if (WRONG)
        delete calls; // @deleted
    replay(exec);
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

// Work on other memory of the same buffer may go elsewhere.
CASE(producer_escapes)
{
    int *data = zeroed<int>(24);
    hipStream_t side = new_stream(), stream = begin_capture();
    store<<<1, 8, 0, side>>>(data + 16, 1);
    store<<<1, 8, 0, WRONG ? side : stream>>>(data, 1); // @escaped
    load<<<1, 8, 0, stream>>>(data + 8, data);          // @dependent
    hipGraphExec_t exec = end_capture(stream);
    OK(hipDeviceSynchronize());
    replay(exec, 2);
}

CASE(download_escapes)
{
    int *data = zeroed<int>(8), *result;
    OK(hipHostMalloc(&result, 32));
    hipStream_t side = new_stream(), stream = begin_capture();
    store<<<1, 8, 0, stream>>>(data, 1);
    OK(hipMemcpyAsync(result, data, 32, hipMemcpyDefault, WRONG ? side : stream)); // @download
    hipGraphExec_t exec = end_capture(stream);
    OK(hipDeviceSynchronize());
    replay(exec);
}

// A library that sets itself up on first use, and waits for that, means it to happen once.
CASE(setup_during_capture)
{
    int *data = zeroed<int>(16);
    hipStream_t side = new_stream(), stream = new_stream();
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
    OK(hipMemsetAsync(data, 1, 32, side)); // @setup
    if (!WRONG)
        OK(hipStreamSynchronize(side));
    load<<<1, 8, 0, stream>>>(data + 8, data);
    hipGraphExec_t exec = end_capture(stream);
    OK(hipDeviceSynchronize());
    replay(exec);
}

CASE(graph_launched_during_capture)
{
    hipGraph_t inner = new_graph();
    int *data = zeroed<int>(1);
    add_kernel(inner, {}, store, 1, 1, data, 1);
    hipGraphExec_t exec = instantiated(inner);
    hipStream_t stream = begin_capture();
    if (WRONG)
        OK(hipGraphLaunch(exec, stream)); // @inner
    else
        store<<<1, 1, 0, stream>>>(data, 1);
    replay(end_capture(stream));
}

CASE(staging_buffer_refilled)
{
    int *data = zeroed<int>(6), *staging;
    OK(hipHostMalloc(&staging, 16)); // @staging
    hipStream_t stream = begin_capture();
    staging[1] = 1;
    OK(hipMemcpyAsync(data, staging, 8, hipMemcpyHostToDevice, stream)); // @first_upload
    OK(hipMemcpyAsync(data + 2, staging, 8, hipMemcpyHostToDevice, stream));
    staging += WRONG ? 0 : 2;
    staging[1] = 2;
    OK(hipMemcpyAsync(data + 4, staging, 8, hipMemcpyHostToDevice, stream)); // @second_upload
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
