#if UNIT == 0
#include <cub/device/device_reduce.cuh>
#define ALGORITHM cub::DeviceReduce::Sum
#elif UNIT == 1
#include <cub/device/device_scan.cuh>
#define ALGORITHM cub::DeviceScan::InclusiveSum
#else
#include <cub/device/device_reduce.cuh>
#define ALGORITHM cub::DeviceReduce::Max
#endif

template <int Unit> cudaError_t run(void *scratch, size_t &bytes, float *in, float *out, int n)
{
    return ALGORITHM(scratch, bytes, in, out, n);
}

template cudaError_t run<UNIT>(void *, size_t &, float *, float *, int);
