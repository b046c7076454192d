import torch

from .functional import relu


class ReLU(torch.nn.Module):
    """Takes the place of `torch.nn.ReLU` in inference."""

    has_backward: bool = False

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return relu(x)
