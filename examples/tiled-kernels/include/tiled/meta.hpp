// Numbers, lists and loops that exist only at compile time.
#pragma once

#include <hip/hip_runtime.h>

#define TILED_INLINE __host__ __device__ inline __attribute__((always_inline))

namespace tiled
{

template <int N> struct Number {
    static constexpr int value = N;
};

template <int... Items> struct Sequence {
    static constexpr int size = sizeof...(Items);
};

template <int I, typename List> struct at;
template <int I, int First, int... Rest>
struct at<I, Sequence<First, Rest...>> : at<I - 1, Sequence<Rest...>> {
};
template <int First, int... Rest> struct at<0, Sequence<First, Rest...>> : Number<First> {
};

// One instantiation for each step: simple to write, and slow to compile.
template <int Begin, int End> struct static_for {
    template <typename Body> TILED_INLINE void operator()(Body body) const
    {
        if constexpr (Begin < End) {
            body(Number<Begin>{});
            static_for<Begin + 1, End>{}(body);
        }
    }
};

// Walks a tile back and forth, so that each step stays beside the one before.
template <typename Lengths> struct SnakeCurve {
    static constexpr int rows = at<0, Lengths>::value, columns = at<1, Lengths>::value;
    static constexpr int steps = rows * columns;

    template <int Step> static TILED_INLINE constexpr auto position(Number<Step>)
    {
        constexpr int row = Step / columns, along = Step % columns;
        return Sequence<row, row % 2 ? columns - 1 - along : along>{};
    }
};

// A tile that lives in registers, because every index is a constant.
template <typename T, typename Lengths> struct RegisterTile {
    using Curve = SnakeCurve<Lengths>;
    T values[Curve::steps] = {};

    template <int Row, int Column> TILED_INLINE T &operator[](Sequence<Row, Column>)
    {
        return values[Row * Curve::columns + Column];
    }

    template <typename Body> TILED_INLINE void for_each(Body body)
    {
        static_for<0, Curve::steps>{}([&](auto step) {
            auto position = Curve::position(step);
            body((*this)[position], at<0, decltype(position)>{}, at<1, decltype(position)>{});
        });
    }
};

} // namespace tiled
