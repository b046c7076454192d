#pragma once
#pragma GCC system_header

#include <kernkit/half.h>

// clang-format off
KERNKIT_HALF_STRUCTS(__half, 10)
KERNKIT_HALF_TYPE(__half, half)
KERNKIT_HALF_DEVICE_FUNCTIONS(__half)

typedef __half half;
typedef __half2 half2;
// clang-format on
