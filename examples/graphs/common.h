// The kernels that all the examples share: fill a, compute b and c from it, and add them up.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        hipError_t error = (call);                                                                 \
        if (error != hipSuccess) {                                                                 \
            std::fprintf(stderr, "%s: %s\n", #call, hipGetErrorString(error));                     \
            std::exit(1);                                                                          \
        }                                                                                          \
    } while (0)

const int N = 256;

__global__ void fill(float *out, float value)
{
    out[threadIdx.x] = value;
}

__global__ void scale(float *out, const float *in, float factor)
{
    out[threadIdx.x] = factor * in[threadIdx.x];
}

__global__ void add(float *out, const float *b, const float *c)
{
    out[threadIdx.x] = b[threadIdx.x] + c[threadIdx.x];
}

inline float *allocate()
{
    float *buffer;
    CHECK(hipMalloc(&buffer, N * sizeof(float)));
    return buffer;
}

inline void print_first(const float *buffer)
{
    float first;
    CHECK(hipMemcpy(&first, buffer, sizeof first, hipMemcpyDeviceToHost));
    std::printf("%g\n", first);
}
