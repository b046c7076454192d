#include <hip/hip_runtime.h>
#include <rocprim/rocprim.hpp>

template <int Unit> hipError_t run(void *scratch, size_t &bytes, float *in, float *out, size_t n)
{
    if constexpr (Unit == 0)
        return rocprim::reduce(scratch, bytes, in, out, n);
    else if constexpr (Unit == 1)
        return rocprim::inclusive_scan(scratch, bytes, in, out, n);
    else
        return rocprim::transform(in, out, n, rocprim::identity<float>());
}

template hipError_t run<UNIT>(void *, size_t &, float *, float *, size_t);
