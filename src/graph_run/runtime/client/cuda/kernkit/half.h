// The 16-bit floating-point types of cuda_fp16.h and cuda_bf16.h, and pairs of them. Each operation
// is computed in double and rounded once, to the nearest.
#pragma once
#pragma GCC system_header

#include <cuda_runtime.h>

#define KERNKIT_HALF_FUNCTION(head, ...)                                                           \
    KERNKIT_HOST_DEVICE head                                                                       \
    {                                                                                              \
        return __VA_ARGS__;                                                                        \
    }

// A sign, an exponent, and `Digits` bits of fraction.
template <int Digits> struct kernkit_half_format {
    static constexpr int bias = (1 << (14 - Digits)) - 1;
    static constexpr unsigned infinity = 0x7FFF >> Digits << Digits;

    static __host__ __device__ double power_of_two(long exponent)
    {
        return __builtin_bit_cast(double, (exponent + 1023) << 52);
    }

    static __host__ __device__ float decode(unsigned bits)
    {
        const unsigned sign = (bits & 0x8000u) << 16, rest = bits & 0x7FFF;
        const unsigned moved = rest << (23 - Digits);
        if (rest >= infinity)
            return __builtin_bit_cast(float, sign | 0x7F800000 | moved);
        return __builtin_bit_cast(float, sign | moved) * (float)power_of_two(127 - bias);
    }

    static __host__ __device__ unsigned short encode(double value)
    {
        if (value != value)
            return 0x7FFF;
        const unsigned sign = __builtin_bit_cast(unsigned long, value) >> 63 << 15;
        const double size = __builtin_fabs(value);
        long exponent = (__builtin_bit_cast(long, size) >> 52) - 1023;
        if (exponent > bias)
            return sign | infinity;
        if (exponent < 1 - bias)
            exponent = 1 - bias;
        // The leading digit, and a carry from rounding, add to the exponent.
        const unsigned digits = (unsigned)__builtin_rint(size * power_of_two(Digits - exponent));
        return sign | (((exponent + bias - 1) << Digits) + digits);
    }
};

// Programs declare these structs themselves, so they cannot be instances of a template.
#define KERNKIT_HALF_STRUCTS(T, digits)                                                            \
    struct T {                                                                                     \
        unsigned short bits;                                                                       \
        T() = default;                                                                             \
        template <typename N,                                                                      \
                  typename = typename std::enable_if<std::is_arithmetic<N>::value>::type>          \
        __host__ __device__ T(N number) : bits(kernkit_half_format<digits>::encode(number))        \
        {                                                                                          \
        }                                                                                          \
        __host__ __device__ operator float() const                                                 \
        {                                                                                          \
            return kernkit_half_format<digits>::decode(bits);                                      \
        }                                                                                          \
    };                                                                                             \
    struct __align__(4) T##2                                                                       \
    {                                                                                              \
        T x, y;                                                                                    \
        T##2() = default;                                                                          \
        __host__ __device__ T##2(T x, T y) : x(x), y(y)                                            \
        {                                                                                          \
        }                                                                                          \
    };

#define KERNKIT_UNARY(T, name, pair_name, value)                                                   \
    KERNKIT_HOST_DEVICE T name(T half)                                                             \
    {                                                                                              \
        const double a = half;                                                                     \
        return value;                                                                              \
    }                                                                                              \
    KERNKIT_HALF_FUNCTION(T##2 pair_name(T##2 a), {name(a.x), name(a.y)})
#define KERNKIT_BINARY(T, name, value)                                                             \
    KERNKIT_HOST_DEVICE T name(T first, T second)                                                  \
    {                                                                                              \
        const double a = first, b = second;                                                        \
        return value;                                                                              \
    }                                                                                              \
    KERNKIT_HALF_FUNCTION(T##2 name##2(T##2 a, T##2 b), {name(a.x, b.x), name(a.y, b.y)})
#define KERNKIT_OPERATOR(T, sign, name)                                                            \
    KERNKIT_HALF_FUNCTION(T operator sign(const T &a, const T &b), name(a, b))                     \
    KERNKIT_HALF_FUNCTION(T &operator sign##=(T & a, const T & b), a = name(a, b))
#define KERNKIT_ARITHMETIC(T, sign, name)                                                          \
    KERNKIT_BINARY(T, name, a sign b)                                                              \
    KERNKIT_OPERATOR(T, sign, name)                                                                \
    KERNKIT_OPERATOR(T##2, sign, name##2)
#define KERNKIT_COMPARISON(T, name, value)                                                         \
    KERNKIT_HALF_FUNCTION(bool __h##name(T a, T b), value)                                         \
    KERNKIT_HALF_FUNCTION(T##2 __h##name##2(T##2 a, T##2 b),                                       \
                          {__h##name(a.x, b.x), __h##name(a.y, b.y)})
#define KERNKIT_MATH(T, name, value) KERNKIT_UNARY(T, h##name, h2##name, value)
#define KERNKIT_PLAIN_MATH(T, name) KERNKIT_MATH(T, name, ::name(a))

// `name` is the type's in the names of conversions.
#define KERNKIT_HALF_TYPE(T, name)                                                                 \
    KERNKIT_HALF_FUNCTION(T __float2##name(float x), x)                                            \
    KERNKIT_HALF_FUNCTION(T __float2##name##_rn(float x), x)                                       \
    KERNKIT_HALF_FUNCTION(T __double2##name(double x), x)                                          \
    KERNKIT_HALF_FUNCTION(T __int2##name##_rn(int x), x)                                           \
    KERNKIT_HALF_FUNCTION(T __ushort_as_##name(unsigned short x), __builtin_bit_cast(T, x))        \
    KERNKIT_HALF_FUNCTION(T __short_as_##name(short x), __builtin_bit_cast(T, x))                  \
    KERNKIT_HALF_FUNCTION(float __##name##2float(T x), x)                                          \
    KERNKIT_HALF_FUNCTION(unsigned short __##name##_as_ushort(T x), x.bits)                        \
    KERNKIT_HALF_FUNCTION(short __##name##_as_short(T x), x.bits)                                  \
    KERNKIT_HALF_FUNCTION(T##2 make_##name##2(T x, T y), {x, y})                                   \
    KERNKIT_HALF_FUNCTION(T##2 __halves2##name##2(T x, T y), {x, y})                               \
    KERNKIT_HALF_FUNCTION(T##2 __##name##2##name##2(T x), {x, x})                                  \
    KERNKIT_HALF_FUNCTION(T##2 __float2##name##2_rn(float x), {x, x})                              \
    KERNKIT_HALF_FUNCTION(T##2 __floats2##name##2_rn(float x, float y), {x, y})                    \
    KERNKIT_HALF_FUNCTION(T##2 __float22##name##2_rn(float2 a), {a.x, a.y})                        \
    KERNKIT_HALF_FUNCTION(float2 __##name##22float2(T##2 a), {a.x, a.y})                           \
    KERNKIT_HALF_FUNCTION(T __low2##name(T##2 a), a.x)                                             \
    KERNKIT_HALF_FUNCTION(T __high2##name(T##2 a), a.y)                                            \
    KERNKIT_HALF_FUNCTION(float __low2float(T##2 a), a.x)                                          \
    KERNKIT_HALF_FUNCTION(float __high2float(T##2 a), a.y)                                         \
    KERNKIT_ARITHMETIC(T, +, __hadd)                                                               \
    KERNKIT_ARITHMETIC(T, -, __hsub)                                                               \
    KERNKIT_ARITHMETIC(T, *, __hmul)                                                               \
    KERNKIT_ARITHMETIC(T, /, __hdiv)                                                               \
    KERNKIT_HALF_FUNCTION(T##2 __h2div(T##2 a, T##2 b), a / b)                                     \
    KERNKIT_HALF_FUNCTION(T __hfma(T a, T b, T c), (double)a *(double)b + (double)c)               \
    KERNKIT_HALF_FUNCTION(T##2 __hfma2(T##2 a, T##2 b, T##2 c),                                    \
                          {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)})                          \
    KERNKIT_BINARY(T, __hmin, __builtin_fmin(a, b))                                                \
    KERNKIT_BINARY(T, __hmax, __builtin_fmax(a, b))                                                \
    KERNKIT_UNARY(T, __hneg, __hneg2, -a)                                                          \
    KERNKIT_UNARY(T, __habs, __habs2, __builtin_fabs(a))                                           \
    KERNKIT_HALF_FUNCTION(T operator-(const T &a), __hneg(a))                                      \
    KERNKIT_HALF_FUNCTION(T##2 operator-(const T##2 & a), __hneg2(a))                              \
    KERNKIT_COMPARISON(T, eq, a == b)                                                              \
    KERNKIT_COMPARISON(T, ne, a<b || a> b)                                                         \
    KERNKIT_COMPARISON(T, lt, a < b)                                                               \
    KERNKIT_COMPARISON(T, le, a <= b)                                                              \
    KERNKIT_COMPARISON(T, gt, a > b)                                                               \
    KERNKIT_COMPARISON(T, ge, a >= b)                                                              \
    KERNKIT_HALF_FUNCTION(bool __hisnan(T a), a != a)                                              \
    KERNKIT_HALF_FUNCTION(int __hisinf(T a), __builtin_isinf_sign((float)a))

// What only device code has.
#ifdef __CUDACC__
template <typename Word, typename T> KERNKIT_DEVICE T kernkit_atomic_add(T *at, T value)
{
    Word old = __atomic_load_n((Word *)at, __ATOMIC_RELAXED), assumed;
    do {
        assumed = old;
        old = atomicCAS((Word *)at, old,
                        __builtin_bit_cast(Word, __builtin_bit_cast(T, old) + value));
    } while (old != assumed);
    return __builtin_bit_cast(T, old);
}

#define KERNKIT_HALF_DEVICE_FUNCTIONS(T)                                                           \
    KERNKIT_SHUFFLES(T)                                                                            \
    KERNKIT_SHUFFLES(T##2)                                                                         \
    KERNKIT_DEFINE(T atomicAdd(T *at, T value), kernkit_atomic_add<unsigned short>(at, value))     \
    KERNKIT_DEFINE(T##2 atomicAdd(T##2 * at, T##2 value), kernkit_atomic_add<unsigned>(at, value)) \
    KERNKIT_PLAIN_MATH(T, sqrt)                                                                    \
    KERNKIT_PLAIN_MATH(T, rsqrt)                                                                   \
    KERNKIT_PLAIN_MATH(T, exp)                                                                     \
    KERNKIT_PLAIN_MATH(T, exp2)                                                                    \
    KERNKIT_PLAIN_MATH(T, log)                                                                     \
    KERNKIT_PLAIN_MATH(T, log2)                                                                    \
    KERNKIT_PLAIN_MATH(T, sin)                                                                     \
    KERNKIT_PLAIN_MATH(T, cos)                                                                     \
    KERNKIT_PLAIN_MATH(T, tanh)                                                                    \
    KERNKIT_PLAIN_MATH(T, floor)                                                                   \
    KERNKIT_PLAIN_MATH(T, ceil)                                                                    \
    KERNKIT_PLAIN_MATH(T, trunc)                                                                   \
    KERNKIT_PLAIN_MATH(T, rint)                                                                    \
    KERNKIT_MATH(T, rcp, 1 / a)
#else
#define KERNKIT_HALF_DEVICE_FUNCTIONS(T)
#endif
