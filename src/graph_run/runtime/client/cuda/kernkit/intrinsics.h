// The device functions that clang's math headers lack: integers, conversions, and cache hints.
#pragma once
#pragma GCC system_header

#define KERNKIT_DEFINE(head, ...)                                                                  \
    KERNKIT_DEVICE head                                                                            \
    {                                                                                              \
        return __VA_ARGS__;                                                                        \
    }

// --- min and max, which host code has too

#define KERNKIT_PICK(T, name, A, B, picked)                                                        \
    KERNKIT_HOST_DEVICE T name(A first, B second)                                                  \
    {                                                                                              \
        const T a = first, b = second;                                                             \
        return picked;                                                                             \
    }
#define KERNKIT_EACH_PAIR(T, Other, name, picked)                                                  \
    KERNKIT_PICK(T, name, T, T, picked)                                                            \
    KERNKIT_PICK(T, name, T, Other, picked)                                                        \
    KERNKIT_PICK(T, name, Other, T, picked)
#define KERNKIT_MIN_MAX(T)                                                                         \
    KERNKIT_PICK(T, min, T, T, a < b ? a : b)                                                      \
    KERNKIT_PICK(T, max, T, T, a > b ? a : b)                                                      \
    KERNKIT_EACH_PAIR(unsigned T, T, min, a < b ? a : b)                                           \
    KERNKIT_EACH_PAIR(unsigned T, T, max, a > b ? a : b)

// clang-format off
KERNKIT_MIN_MAX(int)
KERNKIT_MIN_MAX(long)
KERNKIT_MIN_MAX(long long)
KERNKIT_PICK(float, min, float, float, __builtin_fminf(a, b))
KERNKIT_PICK(float, max, float, float, __builtin_fmaxf(a, b))
KERNKIT_EACH_PAIR(double, float, min, __builtin_fmin(a, b))
KERNKIT_EACH_PAIR(double, float, max, __builtin_fmax(a, b))
KERNKIT_PICK(unsigned, umin, unsigned, unsigned, min(a, b))
KERNKIT_PICK(unsigned, umax, unsigned, unsigned, max(a, b))
KERNKIT_PICK(long long, llmin, long long, long long, min(a, b))
KERNKIT_PICK(long long, llmax, long long, long long, max(a, b))
KERNKIT_PICK(unsigned long long, ullmin, unsigned long long, unsigned long long, min(a, b))
KERNKIT_PICK(unsigned long long, ullmax, unsigned long long, unsigned long long, max(a, b))

// --- Integers

KERNKIT_DEFINE(int __popc(unsigned x), __builtin_popcount(x))
KERNKIT_DEFINE(int __popcll(unsigned long long x), __builtin_popcountll(x))
KERNKIT_DEFINE(int __clz(int x), x ? __builtin_clz(x) : 32)
KERNKIT_DEFINE(int __clzll(long long x), x ? __builtin_clzll(x) : 64)
KERNKIT_DEFINE(int __ffs(int x), __builtin_ffs(x))
KERNKIT_DEFINE(int __ffsll(long long x), __builtin_ffsll(x))
KERNKIT_DEFINE(unsigned __brev(unsigned x), __builtin_bitreverse32(x))
KERNKIT_DEFINE(unsigned long long __brevll(unsigned long long x), __builtin_bitreverse64(x))
KERNKIT_DEFINE(int __mul24(int a, int b),
               (long long)((int)((unsigned)a << 8) >> 8) * ((int)((unsigned)b << 8) >> 8))
KERNKIT_DEFINE(unsigned __umul24(unsigned a, unsigned b), (a & 0xFFFFFF) * (b & 0xFFFFFF))
KERNKIT_DEFINE(int __mulhi(int a, int b), (long long)a * b >> 32)
KERNKIT_DEFINE(unsigned __umulhi(unsigned a, unsigned b), (unsigned long long)a * b >> 32)
KERNKIT_DEFINE(long long __mul64hi(long long a, long long b), (__int128)a * b >> 64)
KERNKIT_DEFINE(unsigned long long __umul64hi(unsigned long long a, unsigned long long b),
               (unsigned __int128)a * b >> 64)
KERNKIT_DEFINE(int __hadd(int a, int b), ((long long)a + b) >> 1)
KERNKIT_DEFINE(int __rhadd(int a, int b), ((long long)a + b + 1) >> 1)
KERNKIT_DEFINE(unsigned __uhadd(unsigned a, unsigned b), ((long long)a + b) >> 1)
KERNKIT_DEFINE(unsigned __urhadd(unsigned a, unsigned b), ((long long)a + b + 1) >> 1)
KERNKIT_DEFINE(unsigned __sad(int a, int b, unsigned c), c + max(a, b) - min(a, b))
KERNKIT_DEFINE(unsigned __usad(unsigned a, unsigned b, unsigned c), c + max(a, b) - min(a, b))

KERNKIT_DEFINE(unsigned long long kernkit_join(unsigned low, unsigned high),
               (unsigned long long)high << 32 | low)
KERNKIT_DEFINE(unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift),
               kernkit_join(low, high) << min(shift, 32) >> 32)
KERNKIT_DEFINE(unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift),
               kernkit_join(low, high) >> min(shift, 32))
KERNKIT_DEFINE(unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift),
               __funnelshift_lc(low, high, shift % 32))
KERNKIT_DEFINE(unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift),
               __funnelshift_rc(low, high, shift % 32))
// clang-format on

KERNKIT_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors)
{
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (kernkit_join(low, high) >> (selectors >> 4 * i & 7) * 8 & 0xFF) << 8 * i;
    return result;
}

#define KERNKIT_DOT(T, Byte)                                                                       \
    KERNKIT_DEVICE T __dp4a(T a, T b, T sum)                                                       \
    {                                                                                              \
        for (int shift = 0; shift < 32; shift += 8)                                                \
            sum = (unsigned)sum + (Byte)(a >> shift) * (Byte)(b >> shift);                         \
        return sum;                                                                                \
    }
KERNKIT_DOT(int, signed char)
KERNKIT_DOT(unsigned, unsigned char)

// --- Conversions. The lowering makes those to integers saturate, as on a GPU.

#define KERNKIT_REINTERPRET(name, From, To)                                                        \
    KERNKIT_DEFINE(To name(From x), __builtin_bit_cast(To, x))
#define KERNKIT_ROUNDINGS(name, From, To)                                                          \
    KERNKIT_DEFINE(To name##_rn(From x), (To)__builtin_rint(x))                                    \
    KERNKIT_DEFINE(To name##_rz(From x), (To)x)                                                    \
    KERNKIT_DEFINE(To name##_ru(From x), (To)__builtin_ceil(x))                                    \
    KERNKIT_DEFINE(To name##_rd(From x), (To)__builtin_floor(x))
#define KERNKIT_CONVERSIONS(name, T)                                                               \
    KERNKIT_ROUNDINGS(__float2##name, float, T)                                                    \
    KERNKIT_ROUNDINGS(__double2##name, double, T)                                                  \
    KERNKIT_DEFINE(float __##name##2float_rn(T x), x)                                              \
    KERNKIT_DEFINE(double __##name##2double_rn(T x), x)

// clang-format off
KERNKIT_CONVERSIONS(int, int)
KERNKIT_CONVERSIONS(uint, unsigned)
KERNKIT_CONVERSIONS(ll, long long)
KERNKIT_CONVERSIONS(ull, unsigned long long)
KERNKIT_DEFINE(float __double2float_rn(double x), x)
KERNKIT_REINTERPRET(__float_as_int, float, int)
KERNKIT_REINTERPRET(__float_as_uint, float, unsigned)
KERNKIT_REINTERPRET(__int_as_float, int, float)
KERNKIT_REINTERPRET(__uint_as_float, unsigned, float)
KERNKIT_REINTERPRET(__double_as_longlong, double, long long)
KERNKIT_REINTERPRET(__longlong_as_double, long long, double)
KERNKIT_DEFINE(int __double2hiint(double x), __double_as_longlong(x) >> 32)
KERNKIT_DEFINE(int __double2loint(double x), __double_as_longlong(x))
KERNKIT_DEFINE(double __hiloint2double(int high, int low),
               __longlong_as_double(kernkit_join(low, high)))

// --- Loads and stores with a hint for the cache. Those that bypass it are volatile.

template <typename T> KERNKIT_DEFINE(T __ldg(const T *at), *at)
template <typename T> KERNKIT_DEFINE(T __ldca(const T *at), *at)
template <typename T> KERNKIT_DEFINE(T __ldcs(const T *at), *at)
template <typename T> KERNKIT_DEFINE(T __ldlu(const T *at), *at)
template <typename T> KERNKIT_DEFINE(void __stwb(T *at, T value), void(*at = value))
template <typename T> KERNKIT_DEFINE(void __stcs(T *at, T value), void(*at = value))

template <typename T> using kernkit_uncached =
    typename std::conditional<std::is_scalar<T>::value, volatile T, T>::type;
template <typename T> KERNKIT_DEFINE(T __ldcg(const T *at), *(const kernkit_uncached<T> *)at)
template <typename T> KERNKIT_DEFINE(T __ldcv(const T *at), __ldcg(at))
template <typename T> KERNKIT_DEFINE(void __stcg(T *at, T value), void(*(kernkit_uncached<T> *)at = value))
template <typename T> KERNKIT_DEFINE(void __stwt(T *at, T value), __stcg(at, value))

// --- The math functions that CUDA adds to the host's library

static inline double rsqrt(double x) noexcept { return 1 / sqrt(x); }
static inline float rsqrtf(float x) noexcept { return (float)rsqrt((double)x); }
// clang-format on
