"""GNet and FNet, and the naked neurons that stand in for them in the ConNN baseline.

Each gives a residual that starts at zero: GNet to the start geometry's logits, and FNet to a
closed-form filter.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional


class ComplexLinear(nn.Module):
    """Maps (..., feature, 2) by complex weights, which it stores as real pairs."""

    def __init__(self, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(gain / math.sqrt(2 * inputs) * torch.randn(inputs, outputs, 2))
        self.bias = nn.Parameter(torch.zeros(outputs, 2))

    def forward(self, pairs: Tensor) -> Tensor:
        product = torch.view_as_complex(pairs) @ torch.view_as_complex(self.weight)
        return torch.view_as_real(product) + self.bias


class FNet(nn.Module):
    """Complex layers with residual blocks; GELU treats real and imaginary parts apart."""

    def __init__(self, inputs: int, outputs: int, width: int, blocks: int) -> None:
        super().__init__()
        self.first = ComplexLinear(inputs, width)
        self.blocks = nn.ModuleList(ComplexLinear(width, width) for _ in range(blocks))
        self.last = ComplexLinear(width, outputs, gain=0)
        self._scale = 1 / math.sqrt(width * (blocks + 1))

    def forward(self, inputs: Tensor) -> Tensor:
        """Map complex (..., input) to complex (..., output)."""
        hidden = self.first(torch.view_as_real(inputs))
        for block in self.blocks:
            hidden = hidden + functional.layer_norm(
                functional.gelu(block(hidden)), hidden.shape[-2:]
            )
        return torch.view_as_complex(self.last(hidden)) * self._scale


class GNet(nn.Module):
    """Three layers with ReLU between them. Each start has weights of its own."""

    def __init__(self, starts: int, parameters: int, width: int) -> None:
        super().__init__()
        shapes = (parameters, width, 1), (width, width, 1), (width, parameters, 0)
        self.weights = nn.ParameterList(
            gain / math.sqrt(3 * inputs) * torch.randn(starts, inputs, outputs)
            for inputs, outputs, gain in shapes
        )
        self.biases = nn.ParameterList(torch.zeros(starts, 1, outputs) for _, outputs, _ in shapes)

    def forward(self, inputs: Tensor) -> Tensor:
        """Map (start, parameter) to the same shape."""
        hidden = inputs[:, None]
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            hidden = torch.baddbmm(bias, hidden.relu() if layer else hidden, weight)
        return hidden[:, 0]


class NakedNeurons(nn.Module):
    """The output itself is what gets trained; the input is ignored."""

    def __init__(self, shape: tuple[int, ...], *, is_complex: bool) -> None:
        super().__init__()
        self._is_complex = is_complex
        self.values = nn.Parameter(torch.zeros(shape + (2,) * is_complex))

    def forward(self, _inputs: Tensor) -> Tensor:
        return torch.view_as_complex(self.values) if self._is_complex else self.values
