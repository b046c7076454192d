// The header that all units share brings in a library that one of them needs.
#include "sums.hpp"

#if UNIT == 0
#include <rocprim/rocprim.hpp>

hipError_t sum(void *scratch, size_t &bytes, float *in, float *out, size_t count)
{
    return rocprim::reduce(scratch, bytes, in, out, count);
}
#else
template __global__ void scale<UNIT>(float *);
#endif
