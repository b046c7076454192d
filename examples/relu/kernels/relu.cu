#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/all.h>

__global__ void relu_kernel(float *to, const float *from, int64_t count, float slope)
{
    int64_t i = blockIdx.x * static_cast<int64_t>(blockDim.x) + threadIdx.x;
    if (i < count)
        to[i] = from[i] < 0 ? from[i] * slope : from[i];
}

void relu(torch::Tensor &out, const torch::Tensor &input, double slope)
{
    TORCH_CHECK(out.is_contiguous() && input.is_contiguous() && out.numel() == input.numel());
    constexpr int threads = 256;
    const int64_t count = input.numel();
    if (count == 0)
        return;
    const at::cuda::OptionalCUDAGuard guard(input.device());
    relu_kernel<<<(count + threads - 1) / threads, threads, 0, at::cuda::getCurrentCUDAStream()>>>(
        out.data_ptr<float>(), input.data_ptr<float>(), count, static_cast<float>(slope));
}
