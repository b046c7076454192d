#include "tiled/tiled.hpp"

tiled::GemmVariants<float> tiled::gemm_f32_variants()
{
    return gemm_variants<float>(Sequence<2, 2, 4, 4>{}, Sequence<2, 4, 2, 4>{});
}
