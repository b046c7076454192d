// The integer functions of AMD's device libraries, and the bit-manipulation instructions.
#include "graph_run/runtime/core/hip.h"

static int32_t low_24(int32_t value)
{
    return (int32_t)((uint32_t)value << 8) >> 8;
}

EXPORT uint32_t hiprt_pure_ockl_mul24_i32(int32_t a, int32_t b)
{
    return (uint32_t)low_24(a) * (uint32_t)low_24(b);
}

EXPORT uint32_t hiprt_pure_ockl_mul24_u32(uint32_t a, uint32_t b)
{
    return (a & 0xFFFFFF) * (b & 0xFFFFFF);
}

EXPORT int32_t hiprt_pure_ockl_mul_hi_i32(int32_t a, int32_t b)
{
    return (int32_t)((int64_t)a * b >> 32);
}

EXPORT uint32_t hiprt_pure_ockl_mul_hi_u32(uint32_t a, uint32_t b)
{
    return (uint32_t)((uint64_t)a * b >> 32);
}

EXPORT uint32_t hiprt_pure_ockl_sadd_u32(uint32_t a, uint32_t b, uint32_t addend)
{
    return (a > b ? a - b : b - a) + addend;
}

EXPORT int64_t hiprt_pure_ockl_clz_u64(uint64_t value)
{
    if (!value) // __builtin_clzll is undefined for 0
        return 64;
    return __builtin_clzll(value);
}

#define COUNT_LEADING_ZEROS(bits)                                                                  \
    EXPORT int64_t hiprt_pure_ockl_clz_u##bits(uint##bits##_t value)                               \
    {                                                                                              \
        return hiprt_pure_ockl_clz_u64(value) - (64 - bits);                                       \
    }
COUNT_LEADING_ZEROS(8)
COUNT_LEADING_ZEROS(16)
COUNT_LEADING_ZEROS(32)

EXPORT uint32_t hiprt_pure_amdgcn_alignbyte(uint32_t high, uint32_t low, uint32_t bytes)
{
    return (uint32_t)(((uint64_t)high << 32 | low) >> (bytes & 3) * 8);
}

EXPORT uint32_t hiprt_pure_amdgcn_ubfe_i32(uint32_t value, uint32_t offset, uint32_t width)
{
    return value >> (offset & 31) & ((1U << (width & 31)) - 1);
}

// Each byte of `selectors` picks one of eight bytes, a sign bit, or all zeros or ones.
EXPORT uint32_t hiprt_pure_amdgcn_perm(uint32_t high, uint32_t low, uint32_t selectors)
{
    uint64_t bytes = (uint64_t)high << 32 | low;
    uint32_t result = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        uint32_t selector = selectors >> shift & 0xFF;
        uint64_t byte = 0;
        if (selector < 8)
            byte = bytes >> selector * 8;
        else if (selector < 12)
            byte = -(bytes >> ((selector - 8) * 16 + 15) & 1);
        else if (selector > 12)
            byte = 0xFF;
        result |= (uint32_t)(byte & 0xFF) << shift;
    }
    return result;
}

EXPORT int32_t hiprt_pure_saturate_sext(int64_t value)
{
    return (int32_t)MAX(MIN(value, INT32_MAX), INT32_MIN);
}

EXPORT uint32_t hiprt_pure_saturate_zext(uint64_t value)
{
    return (uint32_t)MIN(value, UINT32_MAX);
}
