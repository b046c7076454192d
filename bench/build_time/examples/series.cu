// Many kernels in one unit, each of which is quick to parse and slow to optimise.
#include <utility>

template <int Seed> __global__ void series(float *values)
{
    float sum = values[threadIdx.x];
#pragma unroll
    for (int term = 1; term < 12; term++)
        sum += sinf(sum * (term + Seed)) / (values[term] + term);
    values[threadIdx.x] = sum;
}

template <int... Seeds> void launch(float *values, std::integer_sequence<int, Seeds...>)
{
    (series<Seeds><<<1, 64>>>(values), ...);
}

void launch_all(float *values)
{
    launch(values, std::make_integer_sequence<int, KERNELS>{});
}
