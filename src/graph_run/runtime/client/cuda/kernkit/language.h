// CUDA's keywords, and the C and C++ libraries in device code. A .cu source is compiled in clang's
// HIP mode, whose own headers have the math library. Afterwards the macros say CUDA, not HIP.
#pragma once
#pragma GCC system_header

#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define KERNKIT_HOST_DEVICE static __host__ __device__ __forceinline__

#ifndef __HIP__
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#else
#if __clang_major__ < 15
#error "kernkit needs clang 15 or later"
#endif

#define __CUDACC__ 1
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#define __grid_constant__
#define __maxnreg__(count)
#define KERNKIT_BOUNDS(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __launch_bounds__(...) KERNKIT_BOUNDS(__VA_ARGS__, 0)
#define KERNKIT_DEVICE static __device__ __forceinline__

#include <assert.h>
#include <cmath>
#include <cstdlib>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// The lowering finds these in the runtime: see lower/builtins.c.
extern "C" {
__device__ void *__ockl_dm_alloc(size_t size);
__device__ void __ockl_dm_dealloc(void *pointer);
__device__ long long __ockl_steadyctr_u64();
__host__ __device__ void __refuse(const char *what);
__device__ int printf(const char *format, ...);

__attribute__((weak)) __device__ void __cxa_pure_virtual()
{
    __builtin_trap();
}
}

KERNKIT_DEVICE void *malloc(size_t size)
{
    return __ockl_dm_alloc(size);
}

KERNKIT_DEVICE void free(void *pointer)
{
    __ockl_dm_dealloc(pointer);
}

KERNKIT_DEVICE void *memcpy(void *to, const void *from, size_t size)
{
    return __builtin_memcpy(to, from, size);
}

KERNKIT_DEVICE void *memset(void *to, int value, size_t size)
{
    return __builtin_memset(to, value, size);
}

KERNKIT_DEVICE long long clock64()
{
    return __builtin_readcyclecounter();
}

KERNKIT_DEVICE long long kernkit_time_ns()
{
    return __ockl_steadyctr_u64() * 10;
}

KERNKIT_DEVICE clock_t clock()
{
    return clock64();
}

KERNKIT_DEVICE void __assert_fail(const char *condition, const char *file, unsigned line,
                                  const char *function)
{
    printf("%s:%u: %s: Assertion `%s` failed.\n", file, line, function, condition);
    __builtin_trap();
}

#include <algorithm>

// HIP's min and max take other types than CUDA's, which intrinsics.h defines.
namespace std
{
template <typename T> T __hip_min(T a, T b);
template <typename T> T __hip_max(T a, T b);
} // namespace std
#define min __hip_min
#define max __hip_max
#define OCML_BASIC_ROUNDED_OPERATIONS
#include <__clang_hip_libdevice_declares.h>
#include <__clang_hip_math.h>
#undef min
#undef max
#if __has_include(<__clang_hip_stdlib.h>)
#include <__clang_hip_stdlib.h>
#endif

#include <__clang_cuda_math_forward_declares.h>
#include <__clang_hip_cmath.h>

#include <__clang_cuda_complex_builtins.h>
#include <new>

namespace std
{
using ::free;
using ::malloc;
using ::memcpy;
using ::memset;
using ::printf;
} // namespace std

#ifdef __HIP_DEVICE_COMPILE__
#define __CUDA_ARCH__ __CUDA_ARCH_LIST__
#endif
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#undef __HIP__
#undef __HIPCC__
#undef __HIP_DEVICE_COMPILE__
#undef __AMD__
#undef __AMDGCN__
#undef __AMDGPU__
#undef __AMDGCN_WAVEFRONT_SIZE
#undef __AMDGCN_WAVEFRONT_SIZE__
#undef __GFX9__
#undef __gfx90a__
#endif
