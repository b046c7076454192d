#pragma once
#pragma GCC system_header

#include <kernkit/half.h>

// clang-format off
KERNKIT_HALF_STRUCTS(__nv_bfloat16, 7)
KERNKIT_HALF_TYPE(__nv_bfloat16, bfloat16)
KERNKIT_HALF_DEVICE_FUNCTIONS(__nv_bfloat16)

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
// clang-format on
