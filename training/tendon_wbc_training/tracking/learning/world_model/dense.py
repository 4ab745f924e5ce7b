"""Networks as plain weight matrices, prepared once and then applied at every imagined tick."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import torch
from rsl_rl.modules import EmpiricalNormalization
from torch import Tensor, nn

from tendon_wbc_training.tracking.learning.tied import TiedLinear

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "elu": nn.functional.elu,
    "swish": nn.functional.silu,
}


class DenseNetwork(NamedTuple):
    """A normaliser and layers, for inputs (features, batch). Gradients reach the source modules."""

    mean: Tensor
    inverse_std: Tensor
    matrices: list[Tensor]
    biases: list[Tensor]

    @classmethod
    def of(
        cls, normaliser: EmpiricalNormalization, modules: Iterable[nn.Module], dtype: torch.dtype
    ) -> Self:
        """Collect the modules' weights. The matrices get `dtype`, in which products are taken."""
        layers = [
            module.dense() if isinstance(module, TiedLinear) else (module.weight, module.bias)
            for module in modules
            if isinstance(module, TiedLinear | nn.Linear)
        ]
        return cls(
            normaliser.mean[:, None],
            1.0 / (normaliser.std[:, None] + normaliser.eps),
            [matrix.to(dtype, copy=True).contiguous() for matrix, _ in layers],
            [bias.clone()[:, None] for _, bias in layers],
        )

    def detached(self) -> Self:
        matrices = [matrix.detach() for matrix in self.matrices]
        biases = [bias.detach() for bias in self.biases]
        return self._replace(matrices=matrices, biases=biases)

    def normalised(self, batch: Tensor) -> Tensor:
        """Return a batch (batch, features) as the first layer's input (features, batch)."""
        return (batch.T - self.mean) * self.inverse_std

    def layer(self, number: int, inputs: Tensor) -> Tensor:
        matrix = self.matrices[number]
        return (matrix @ inputs.to(matrix.dtype)).float() + self.biases[number]

    def perceptron(self, batch: Tensor, activation: str) -> Tensor:
        """Apply the layers in sequence to (batch, features), and return (batch, outputs)."""
        values = self.normalised(batch)
        for number in range(len(self.matrices) - 1):
            values = ACTIVATIONS[activation](self.layer(number, values))
        return self.layer(-1, values).T
