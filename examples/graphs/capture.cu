// Captures a CUDA kernel in which a warp adds up its lanes, and replays it ten times. It prints
// 4960.
#include <cuda_runtime_api.h>
#include <stdio.h>

__managed__ int total;

__global__ void add_lanes()
{
    int sum = threadIdx.x;
    for (int delta = warpSize / 2; delta; delta /= 2)
        sum += __shfl_down_sync(0xFFFFFFFF, sum, delta);
    if (threadIdx.x == 0)
        total += sum;
}

int main()
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    add_lanes<<<1, 32, 0, stream>>>();
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph);
    for (int step = 0; step < 10; step++)
        cudaGraphLaunch(exec, stream);
    cudaStreamSynchronize(stream);
    printf("%d\n", total);
    return cudaGetLastError() != cudaSuccess;
}
