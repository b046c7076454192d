#include "tiled/gemm.hpp"

tiled::GemmVariants<float> tiled::gemm_f32_variants()
{
    return gemm_variants<float>(Sequence<2, 2, 4, 4, 2, 8, 4, 6>{},
                                Sequence<2, 4, 2, 4, 8, 2, 6, 4>{});
}
