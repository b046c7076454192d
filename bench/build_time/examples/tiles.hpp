// A kernel whose every index is a constant, as in Composable Kernel.
#pragma once

#include <hip/hip_runtime.h>
#include <utility>
#if defined(PLANT_header) && UNIT == 1
#include <regex>
#endif

template <int Tile, int Step> struct Position {
    static constexpr int row = Step / 12, column = (Step + Tile) % 12, offset = row * 16 + column;
};

template <int Tile, int... Steps>
__device__ float accumulate(const float *a, const float *b, std::integer_sequence<int, Steps...>)
{
    static constexpr int offsets[] = {Position<Tile, Steps>::offset...};
    float sum = 0;
    for (int i = threadIdx.x; i < sizeof...(Steps); i += blockDim.x)
        sum += a[offsets[i]] * b[i];
    return sum;
}

template <int Tile> __global__ void tile_kernel(const float *a, const float *b, float *c)
{
#if !defined(GUARDED) || defined(__HIP_DEVICE_COMPILE__)
    c[threadIdx.x] = accumulate<Tile>(a, b, std::make_integer_sequence<int, 1000>{});
#endif
}

#ifdef PLANT_edit
template <typename T> struct Pair {
    T first, second;
};
inline Pair<int> origin{};
#endif

template <int Chain, int Left> struct Countdown : Countdown<Chain, Left - 1> {
    int field[Left % 7 + 1];
    int get() const;
    void set(int value);
};
template <int Chain> struct Countdown<Chain, 0> {
};
