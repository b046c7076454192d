// rocPRIM's device-wide algorithms, for keys of the type KEY.
#include <hip/hip_runtime.h>
#include <rocprim/rocprim.hpp>

hipError_t run(void *scratch, size_t &bytes, KEY *in, KEY *out, int *values, int *sorted, size_t n)
{
    const hipError_t results[] = {
        rocprim::radix_sort_pairs(scratch, bytes, in, out, values, sorted, n),
        rocprim::merge_sort(scratch, bytes, in, out, n),
        rocprim::inclusive_scan(scratch, bytes, in, out, n),
        rocprim::reduce(scratch, bytes, in, out, n),
        rocprim::unique(scratch, bytes, in, out, values, n),
    };
    for (hipError_t result : results)
        if (result != hipSuccess)
            return result;
    return hipSuccess;
}
