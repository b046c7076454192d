#include "tiles.hpp"

#if defined(PLANT_instantiations) && UNIT == 1
constexpr int tiles = TILES + 4;
#else
constexpr int tiles = TILES;
#endif

#ifdef PLANT_recursion
constexpr int depth = 520;
#else
constexpr int depth = 20;
#endif
static_assert(sizeof(Countdown<0, depth>) + sizeof(Countdown<1, depth>) +
              sizeof(Countdown<2, depth>));

template <int... Tiles> static void launch(float *data, std::integer_sequence<int, Tiles...>)
{
    (tile_kernel<UNIT * 100 + Tiles><<<1, 64>>>(data, data, data), ...);
}

__attribute__((used)) static void launch_all(float *data)
{
    launch(data, std::make_integer_sequence<int, tiles>{});
}
