"""The rectified linear unit, plain or leaky."""

from . import layers
from .functional import relu

__all__ = ["relu", "layers"]
