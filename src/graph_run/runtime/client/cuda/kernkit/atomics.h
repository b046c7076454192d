// The atomic functions. All are relaxed, and here their scope makes no difference.
#pragma once
#pragma GCC system_header

#define KERNKIT_SCOPES(T, name, parameters, ...)                                                   \
    KERNKIT_DEVICE T name parameters                                                               \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
    }                                                                                              \
    KERNKIT_DEVICE T name##_block parameters                                                       \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
    }                                                                                              \
    KERNKIT_DEVICE T name##_system parameters                                                      \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
    }
#define KERNKIT_ATOMIC(T, name, builtin)                                                           \
    KERNKIT_SCOPES(T, name, (T * at, T value), return builtin(at, value, __ATOMIC_RELAXED))
#define KERNKIT_CAS(T)                                                                             \
    KERNKIT_SCOPES(                                                                                \
        T, atomicCAS, (T * at, T old, T value),                                                    \
        __atomic_compare_exchange_n(at, &old, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);   \
        return old)
#define KERNKIT_ORDERED_ATOMICS(T)                                                                 \
    KERNKIT_ATOMIC(T, atomicMin, __atomic_fetch_min)                                               \
    KERNKIT_ATOMIC(T, atomicMax, __atomic_fetch_max)                                               \
    KERNKIT_ATOMIC(T, atomicAnd, __atomic_fetch_and)                                               \
    KERNKIT_ATOMIC(T, atomicOr, __atomic_fetch_or)                                                 \
    KERNKIT_ATOMIC(T, atomicXor, __atomic_fetch_xor)
#define KERNKIT_INTEGER_ATOMICS(T)                                                                 \
    KERNKIT_ORDERED_ATOMICS(T)                                                                     \
    KERNKIT_ATOMIC(T, atomicAdd, __atomic_fetch_add)                                               \
    KERNKIT_ATOMIC(T, atomicExch, __atomic_exchange_n)                                             \
    KERNKIT_CAS(T)

// clang-format off
KERNKIT_INTEGER_ATOMICS(int)
KERNKIT_INTEGER_ATOMICS(unsigned)
KERNKIT_INTEGER_ATOMICS(unsigned long long)
KERNKIT_ORDERED_ATOMICS(long long)
KERNKIT_CAS(unsigned short)
KERNKIT_ATOMIC(int, atomicSub, __atomic_fetch_sub)
KERNKIT_ATOMIC(unsigned, atomicSub, __atomic_fetch_sub)
KERNKIT_ATOMIC(float, atomicAdd, __atomic_fetch_add)
KERNKIT_ATOMIC(double, atomicAdd, __atomic_fetch_add)
KERNKIT_SCOPES(float, atomicExch, (float *at, float value),
               __atomic_exchange(at, &value, &value, __ATOMIC_RELAXED); return value)
KERNKIT_SCOPES(unsigned, atomicInc, (unsigned *at, unsigned last),
               return __builtin_amdgcn_atomic_inc32(at, last, __ATOMIC_RELAXED, ""))
KERNKIT_SCOPES(unsigned, atomicDec, (unsigned *at, unsigned last),
               return __builtin_amdgcn_atomic_dec32(at, last, __ATOMIC_RELAXED, ""))
// clang-format on
