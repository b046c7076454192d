// The HIP side of bench/replay.py. It prints a name and nanoseconds for each node or element.
#include <hip/hip_runtime.h>

#include "replay.h"

static void check(hipError_t error, int line = __builtin_LINE())
{
    if (error != hipSuccess)
        std::exit(std::fprintf(stderr, "line %d: %s\n", line, hipGetErrorName(error)) != 0);
}

__global__ void nothing()
{
}

__global__ void saxpy(int count, float a, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] += a * x[i];
}

static void time_replay(const Shape &shape, hipStream_t stream)
{
    hipGraph_t graph;
    hipGraphExec_t exec;
    std::vector<hipGraphNode_t> nodes(NODES);
    hipKernelNodeParams launch = {};
    launch.func = (void *)nothing;
    launch.gridDim = launch.blockDim = 1;
    check(hipGraphCreate(&graph, 0));
    for (int i = 0; i < NODES; i++) {
        std::vector<hipGraphNode_t> after;
        for (int earlier : shape.after(i))
            after.push_back(nodes[earlier]);
        check(hipGraphAddKernelNode(&nodes[i], graph, after.data(), after.size(), &launch));
    }
    check(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
    report("replay", shape.name, NODES, [&] {
        check(hipGraphLaunch(exec, stream));
        check(hipStreamSynchronize(stream));
    });
}

// The same order with the fewest calls: an event only where an edge crosses streams, and only for
// the last such node of each stream.
static void time_streams(const Shape &shape, const std::vector<hipStream_t> &streams)
{
    std::vector<hipEvent_t> events(NODES);
    std::vector<std::vector<int>> waits(NODES);
    for (int i = 0; i < NODES; i++) {
        std::vector<int> last(streams.size(), -1);
        for (int earlier : shape.after(i))
            last[shape.stream(earlier)] = std::max(last[shape.stream(earlier)], earlier);
        for (int earlier : last) {
            if (earlier < 0 || shape.stream(earlier) == shape.stream(i))
                continue;
            waits[i].push_back(earlier);
            if (!events[earlier])
                check(hipEventCreateWithFlags(&events[earlier], hipEventDisableTiming));
        }
    }
    report("streams", shape.name, NODES, [&] {
        for (int i = 0; i < NODES; i++) {
            hipStream_t stream = streams[shape.stream(i)];
            for (int earlier : waits[i])
                check(hipStreamWaitEvent(stream, events[earlier], 0));
            nothing<<<1, 1, 0, stream>>>();
            if (events[i])
                check(hipEventRecord(events[i], stream));
        }
        check(hipDeviceSynchronize());
    });
}

// Beside a rival node, the checks also search the launch for races between nodes.
static void time_saxpy(int count, bool has_rival, hipStream_t stream)
{
    float *x, *y, a = 2;
    check(hipMalloc(&x, count * sizeof *x));
    check(hipMalloc(&y, count * sizeof *y));
    check(hipMemset(x, 0, count * sizeof *x));
    check(hipMemset(y, 0, count * sizeof *y));
    void *arguments[] = {&count, &a, &x, &y};
    hipKernelNodeParams launch = {};
    launch.func = (void *)saxpy;
    launch.gridDim = (count + 255) / 256;
    launch.blockDim = 256;
    launch.kernelParams = arguments;
    hipGraph_t graph;
    hipGraphNode_t node;
    hipGraphExec_t exec;
    check(hipGraphCreate(&graph, 0));
    check(hipGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
    if (has_rival)
        check(hipGraphAddEmptyNode(&node, graph, nullptr, 0));
    check(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
    report(has_rival ? "rival" : "alone", std::to_string(count), count, [&] {
        check(hipGraphLaunch(exec, stream));
        check(hipStreamSynchronize(stream));
    });
}

// The checks follow these kernels' accesses one by one, since their threads share elements.
__global__ void multiply(const float *a, const float *b, float *c, int side)
{
    int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < side; k++)
        sum += a[row * side + k] * b[k * side + column];
    c[row * side + column] = sum;
}

__global__ void reduce(const float *items, float *sums)
{
    __shared__ float tile[256];
    tile[threadIdx.x] = items[blockIdx.x * 256 + threadIdx.x];
    for (int half = 128; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            tile[threadIdx.x] += tile[threadIdx.x + half];
    }
    if (!threadIdx.x)
        sums[blockIdx.x] = tile[0];
}

__global__ void scale(float *items, int count)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        items[i] *= 2;
}

template <typename Launch> static void time_kernel(const char *name, int count, Launch launch)
{
    report("kernel", name, count, [&] {
        launch();
        check(hipDeviceSynchronize());
    });
}

static void time_kernels()
{
    const int side = 256, count = 1 << 20;
    float *a, *b, *c;
    for (float **items : {&a, &b, &c}) {
        check(hipMalloc(items, count * sizeof(float)));
        check(hipMemset(*items, 0, count * sizeof(float)));
    }
    time_kernel("multiply", side * side,
                [&] { multiply<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(a, b, c, side); });
    time_kernel("reduce", count, [&] { reduce<<<count / 256, 256>>>(a, c); });
    time_kernel("grid-stride", count, [&] { scale<<<256, 256>>>(a, count); });
}

int main()
{
    std::vector<hipStream_t> streams(STREAMS);
    for (hipStream_t &stream : streams)
        check(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    for (const Shape &shape : shapes) {
        time_replay(shape, streams[0]);
        time_streams(shape, streams);
    }
    for (int count : saxpy_counts) {
        time_saxpy(count, false, streams[0]);
        time_saxpy(count, true, streams[0]);
    }
    time_kernels();
}
