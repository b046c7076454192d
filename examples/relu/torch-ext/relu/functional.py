import torch

from ._ops import ops


def relu(x: torch.Tensor, slope: float = 0.0) -> torch.Tensor:
    """Applies ReLU to each element.

    Args:
        x: A tensor of float32.
        slope: What negative elements are multiplied by.

    Returns:
        A new tensor of the same shape.
    """
    x = x.contiguous()
    out = torch.empty_like(x)
    ops.relu(out, x, slope)
    return out
