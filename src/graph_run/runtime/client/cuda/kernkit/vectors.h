// The vector types, such as float4, with CUDA's alignments, and dim3.
#pragma once
#pragma GCC system_header

#define KERNKIT_VECTOR(name, alignment, ...)                                                       \
    typedef struct __align__((alignment) < 16 ? (alignment) : 16) name {                           \
        __VA_ARGS__;                                                                               \
    } name;
#define KERNKIT_MAKE(name, parameters, ...)                                                        \
    KERNKIT_HOST_DEVICE name make_##name parameters                                                \
    {                                                                                              \
        name vector = {__VA_ARGS__};                                                               \
        return vector;                                                                             \
    }
#define KERNKIT_VECTORS(name, T)                                                                   \
    KERNKIT_VECTOR(name##1, sizeof(T), T x)                                                        \
    KERNKIT_VECTOR(name##2, 2 * sizeof(T), T x, y)                                                 \
    KERNKIT_VECTOR(name##3, sizeof(T), T x, y, z)                                                  \
    KERNKIT_VECTOR(name##4, 4 * sizeof(T), T x, y, z, w)                                           \
    KERNKIT_MAKE(name##1, (T x), x)                                                                \
    KERNKIT_MAKE(name##2, (T x, T y), x, y)                                                        \
    KERNKIT_MAKE(name##3, (T x, T y, T z), x, y, z)                                                \
    KERNKIT_MAKE(name##4, (T x, T y, T z, T w), x, y, z, w)

KERNKIT_VECTORS(char, signed char)
KERNKIT_VECTORS(uchar, unsigned char)
KERNKIT_VECTORS(short, short)
KERNKIT_VECTORS(ushort, unsigned short)
KERNKIT_VECTORS(int, int)
KERNKIT_VECTORS(uint, unsigned)
KERNKIT_VECTORS(long, long)
KERNKIT_VECTORS(ulong, unsigned long)
KERNKIT_VECTORS(longlong, long long)
KERNKIT_VECTORS(ulonglong, unsigned long long)
KERNKIT_VECTORS(float, float)
KERNKIT_VECTORS(double, double)

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
        : x(x), y(y), z(z)
    {
    }
    __host__ __device__ constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z)
    {
    }
    __host__ __device__ constexpr operator uint3() const
    {
        return uint3{x, y, z};
    }
#endif
} dim3;
