#include <torch/torch.h>

void relu(torch::Tensor &out, const torch::Tensor &input, double slope)
{
    TORCH_CHECK(out.is_contiguous() && input.is_contiguous() && out.numel() == input.numel());
    const float *from = input.data_ptr<float>();
    float *to = out.data_ptr<float>();
    for (int64_t i = 0; i < input.numel(); i++)
        to[i] = from[i] < 0 ? from[i] * static_cast<float>(slope) : from[i];
}
