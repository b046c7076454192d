#include "binding.h"

#include <torch/library.h>

#include "registration.h"

TORCH_LIBRARY_EXPAND(TORCH_EXTENSION_NAME, ops)
{
    // Copies `input` to `out`, with each negative element multiplied by `slope`. Both must be
    // contiguous, of float32, and of one size.
    ops.def("relu(Tensor! out, Tensor input, float slope=0.0) -> ()");
#if defined(CPU_KERNEL)
    ops.impl("relu", torch::kCPU, &relu);
#elif defined(CUDA_KERNEL) || defined(ROCM_KERNEL)
    ops.impl("relu", torch::kCUDA, &relu);
#endif
}

REGISTER_EXTENSION(TORCH_EXTENSION_NAME)
