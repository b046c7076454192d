// A thread's indexes, and how it works with others: barriers, fences, votes and shuffles.
#pragma once
#pragma GCC system_header

// The lowering finds these in the runtime: see runtime/kernel/warp.c.
extern "C" {
__device__ size_t __ockl_get_local_id(unsigned axis);
__device__ size_t __ockl_get_group_id(unsigned axis);
__device__ size_t __ockl_get_local_size(unsigned axis);
__device__ size_t __ockl_get_num_groups(unsigned axis);
__device__ unsigned __ockl_lane_u32();
__device__ int __ockl_wgred_add_i32(int vote);
__device__ unsigned __cuda_active_mask();
__device__ unsigned __cuda_exchange(unsigned mask, unsigned long operand);
__device__ unsigned long __cuda_operand(unsigned lane);
__device__ unsigned __cuda_lanes_with(unsigned long operand);
}

#define KERNKIT_AXIS(name, read, axis)                                                             \
    __declspec(property(get = get_##name)) unsigned name;                                          \
    KERNKIT_DEVICE unsigned get_##name()                                                           \
    {                                                                                              \
        return read(axis);                                                                         \
    }
#define KERNKIT_INDEX(name, read)                                                                  \
    static constexpr struct kernkit_##name {                                                       \
        KERNKIT_AXIS(x, read, 0)                                                                   \
        KERNKIT_AXIS(y, read, 1)                                                                   \
        KERNKIT_AXIS(z, read, 2)                                                                   \
        __device__ operator uint3() const                                                          \
        {                                                                                          \
            return {x, y, z};                                                                      \
        }                                                                                          \
        __device__ operator dim3() const                                                           \
        {                                                                                          \
            return {x, y, z};                                                                      \
        }                                                                                          \
    } name = {};
KERNKIT_INDEX(threadIdx, __ockl_get_local_id)
KERNKIT_INDEX(blockIdx, __ockl_get_group_id)
KERNKIT_INDEX(blockDim, __ockl_get_local_size)
KERNKIT_INDEX(gridDim, __ockl_get_num_groups)

static constexpr int warpSize = 32;

KERNKIT_DEVICE unsigned kernkit_thread_rank()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

// --- Blocks and fences

KERNKIT_DEVICE void __syncthreads()
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

KERNKIT_DEVICE int __syncthreads_count(int vote)
{
    return __ockl_wgred_add_i32(vote != 0);
}

KERNKIT_DEVICE int __syncthreads_and(int vote)
{
    return __ockl_wgred_add_i32(!vote) == 0;
}

KERNKIT_DEVICE int __syncthreads_or(int vote)
{
    return __ockl_wgred_add_i32(vote != 0) != 0;
}

KERNKIT_DEVICE void __threadfence_block()
{
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup");
}

KERNKIT_DEVICE void __threadfence()
{
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}

KERNKIT_DEVICE void __threadfence_system()
{
    __threadfence();
}

KERNKIT_DEVICE void __nanosleep(unsigned)
{
    __builtin_amdgcn_s_sleep(1);
}

KERNKIT_DEVICE void __trap()
{
    __builtin_trap();
}

// --- Votes

KERNKIT_DEVICE unsigned __activemask()
{
    return __cuda_active_mask();
}

KERNKIT_DEVICE void __syncwarp(unsigned mask = ~0u)
{
    __cuda_exchange(mask, 0);
}

KERNKIT_DEVICE unsigned __ballot_sync(unsigned mask, int vote)
{
    __cuda_exchange(mask, vote != 0);
    return __cuda_lanes_with(1);
}

KERNKIT_DEVICE int __any_sync(unsigned mask, int vote)
{
    return __ballot_sync(mask, vote) != 0;
}

KERNKIT_DEVICE int __all_sync(unsigned mask, int vote)
{
    return __ballot_sync(mask, !vote) == 0;
}

KERNKIT_DEVICE int __uni_sync(unsigned mask, int vote)
{
    const unsigned lanes = __cuda_exchange(mask, vote != 0);
    return __cuda_lanes_with(vote != 0) == lanes;
}

// --- Shuffles, matches and reductions

// Passes each 8 bytes of a value of any type through `exchange`.
template <typename T, typename Exchange>
KERNKIT_DEVICE T kernkit_by_words(T value, Exchange exchange)
{
    unsigned long words[(sizeof value + 7) / 8] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (unsigned long &word : words)
        word = exchange(word);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
}

template <typename T> KERNKIT_DEVICE T kernkit_shuffle(unsigned mask, T value, unsigned lane)
{
    return kernkit_by_words(value, [=](unsigned long word) {
        __cuda_exchange(mask, word);
        return __cuda_operand(lane);
    });
}

// The source lane of each kind of shuffle. A source past the `width` lanes is the lane itself.
KERNKIT_DEVICE unsigned kernkit_lane_at(unsigned index, unsigned width)
{
    return (__ockl_lane_u32() & -width) | (index & (width - 1));
}

KERNKIT_DEVICE unsigned kernkit_lane_up(unsigned delta, unsigned width)
{
    const unsigned lane = __ockl_lane_u32();
    return lane % width >= delta % 32 ? lane - delta % 32 : lane;
}

KERNKIT_DEVICE unsigned kernkit_lane_down(unsigned delta, unsigned width)
{
    const unsigned lane = __ockl_lane_u32();
    return lane % width + delta % 32 < width ? lane + delta % 32 : lane;
}

KERNKIT_DEVICE unsigned kernkit_lane_xor(unsigned bits, unsigned width)
{
    const unsigned lane = __ockl_lane_u32(), other = lane ^ bits % 32;
    return other <= (lane | (width - 1)) ? other : lane;
}

#define KERNKIT_SHUFFLE(T, name, source)                                                           \
    KERNKIT_DEVICE T name(unsigned mask, T value, unsigned amount, int width = warpSize)           \
    {                                                                                              \
        return kernkit_shuffle(mask, value, source(amount, width));                                \
    }
#define KERNKIT_SHUFFLES(T)                                                                        \
    KERNKIT_SHUFFLE(T, __shfl_sync, kernkit_lane_at)                                               \
    KERNKIT_SHUFFLE(T, __shfl_up_sync, kernkit_lane_up)                                            \
    KERNKIT_SHUFFLE(T, __shfl_down_sync, kernkit_lane_down)                                        \
    KERNKIT_SHUFFLE(T, __shfl_xor_sync, kernkit_lane_xor)
KERNKIT_SHUFFLES(int)
KERNKIT_SHUFFLES(unsigned)
KERNKIT_SHUFFLES(long)
KERNKIT_SHUFFLES(unsigned long)
KERNKIT_SHUFFLES(long long)
KERNKIT_SHUFFLES(unsigned long long)
KERNKIT_SHUFFLES(float)
KERNKIT_SHUFFLES(double)

template <typename T> KERNKIT_DEVICE unsigned __match_any_sync(unsigned mask, T value)
{
    unsigned lanes = mask;
    kernkit_by_words(value, [&](unsigned long word) {
        __cuda_exchange(mask, word);
        lanes &= __cuda_lanes_with(word);
        return word;
    });
    return lanes;
}

template <typename T> KERNKIT_DEVICE unsigned __match_all_sync(unsigned mask, T value, int *is_same)
{
    const unsigned lanes = __cuda_exchange(mask, 0);
    *is_same = __match_any_sync(mask, value) == lanes;
    return *is_same ? mask : 0;
}

#define KERNKIT_REDUCTION(T, name, combined)                                                       \
    KERNKIT_DEVICE T __reduce_##name##_sync(unsigned mask, T a)                                    \
    {                                                                                              \
        unsigned others = __cuda_exchange(mask, a) & ~(1u << __ockl_lane_u32());                   \
        for (; others; others &= others - 1) {                                                     \
            const T b = __cuda_operand(__builtin_ctz(others));                                     \
            a = combined;                                                                          \
        }                                                                                          \
        return a;                                                                                  \
    }
KERNKIT_REDUCTION(int, add, (unsigned)a + b)
KERNKIT_REDUCTION(int, min, min(a, b))
KERNKIT_REDUCTION(int, max, max(a, b))
KERNKIT_REDUCTION(unsigned, add, a + b)
KERNKIT_REDUCTION(unsigned, min, min(a, b))
KERNKIT_REDUCTION(unsigned, max, max(a, b))
KERNKIT_REDUCTION(unsigned, and, (a & b))
KERNKIT_REDUCTION(unsigned, or, a | b)
KERNKIT_REDUCTION(unsigned, xor, a ^ b)
