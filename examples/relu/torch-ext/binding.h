#pragma once

#include <torch/torch.h>

void relu(torch::Tensor &out, const torch::Tensor &input, double slope);
