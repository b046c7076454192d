// Captures a diamond from two streams, and replays it. It prints 5.
// With -DJOIN_TOO_LATE the sum does not wait for the side stream, which is a race.
#include "common.h"

int main()
{
    float *a = allocate(), *b = allocate(), *c = allocate(), *sum = allocate();
    hipStream_t stream, side;
    hipEvent_t forked, joined;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipStreamCreate(&side));
    CHECK(hipEventCreate(&forked));
    CHECK(hipEventCreate(&joined));

    hipGraph_t graph;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    fill<<<1, N, 0, stream>>>(a, 1);
    CHECK(hipEventRecord(forked, stream));
    CHECK(hipStreamWaitEvent(side, forked, 0));
    scale<<<1, N, 0, stream>>>(b, a, 2);
    scale<<<1, N, 0, side>>>(c, a, 3);
    CHECK(hipEventRecord(joined, side));
#ifndef JOIN_TOO_LATE
    CHECK(hipStreamWaitEvent(stream, joined, 0));
#endif
    add<<<1, N, 0, stream>>>(sum, b, c);
#ifdef JOIN_TOO_LATE
    CHECK(hipStreamWaitEvent(stream, joined, 0));
#endif
    CHECK(hipStreamEndCapture(stream, &graph));

    hipGraphExec_t exec;
    CHECK(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
    for (int step = 0; step < 100; step++)
        CHECK(hipGraphLaunch(exec, stream));
    CHECK(hipStreamSynchronize(stream));
    print_first(sum);
}
