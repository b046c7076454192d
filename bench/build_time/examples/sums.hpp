#pragma once

#include <hip/hip_runtime.h>
#ifndef APPLIED
#include <rocprim/rocprim.hpp>
#endif

template <int Factor> __global__ void scale(float *values)
{
    values[threadIdx.x] *= Factor;
}
