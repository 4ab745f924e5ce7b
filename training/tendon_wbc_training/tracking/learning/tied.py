"""Layers whose output for a mirrored input is their mirrored output.

Each sample then teaches both sides, as with mirror augmentation, but at a quarter of its cost: the
even part of an input, which a mirror keeps, and its odd part, which a mirror negates, never mix
within a layer. A hidden layer's second half is the mirror image of its first.
"""

import numpy as np
import torch
from torch import Tensor, nn

from tendon_wbc_training.tracking.learning.mirror import Flip


def halves(size: int) -> Flip:
    """Return the flip of a hidden layer, which swaps its two halves."""
    return Flip(np.roll(np.arange(size), size // 2), np.ones(size))


class EvenOddSplit(nn.Module):
    """Splits values into their even and odd parts under a flip, and joins those parts again."""

    order: Tensor
    inverse_order: Tensor
    sign: Tensor

    def __init__(self, flip: Flip) -> None:
        super().__init__()
        indices = np.arange(len(flip.sign))
        pairs, unpaired = indices[flip.source > indices], flip.source == indices
        # The groups are: the first of each pair that the flip swaps, their partners, the values
        # that it keeps, and those that it negates.
        groups = [
            pairs,
            flip.source[pairs],
            indices[unpaired & (flip.sign > 0)],
            indices[unpaired & (flip.sign < 0)],
        ]
        self._sizes = [len(group) for group in groups]
        self.even_size, self.odd_size = (len(pairs) + size for size in self._sizes[2:])
        order = np.concatenate(groups)
        self._swaps_halves = (
            2 * len(pairs) == len(indices) and (order == indices).all() and (flip.sign > 0).all()
        )
        buffers = {
            "order": order,
            "inverse_order": np.argsort(order),
            "sign": flip.sign[pairs].astype(np.float32),
        }
        for name, values in buffers.items():
            self.register_buffer(name, torch.tensor(values), persistent=False)

    def split(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """Return the even part (..., even_size) and the odd part (..., odd_size) of the values."""
        if self._swaps_halves:
            a, b = values.chunk(2, dim=-1)
            return a + b, a - b
        a, b, even, odd = values.index_select(-1, self.order).split(self._sizes, dim=-1)
        b = self.sign * b
        return torch.cat([a + b, even], dim=-1), torch.cat([a - b, odd], dim=-1)

    def join(self, even: Tensor, odd: Tensor) -> Tensor:
        """Apply the transpose of `split`, which gives values in the flip's own order."""
        if self._swaps_halves:
            return torch.cat([even + odd, even - odd], dim=-1)
        pairs = self._sizes[0]
        a, b = even[..., :pairs], odd[..., :pairs]
        parts = [a + b, self.sign * (a - b), even[..., pairs:], odd[..., pairs:]]
        return torch.cat(parts, dim=-1).index_select(-1, self.inverse_order)


class TiedLinear(nn.Module):
    """A linear layer that commutes with mirroring: one matrix for even parts, and one for odd."""

    def __init__(self, inputs: Flip, outputs: Flip) -> None:
        super().__init__()
        self.in_features = len(inputs.sign)
        self._in, self._out = EvenOddSplit(inputs), EvenOddSplit(outputs)
        std = (2.0 * self.in_features) ** -0.5
        self.even = nn.Parameter(std * torch.randn(self._out.even_size, self._in.even_size))
        self.odd = nn.Parameter(std * torch.randn(self._out.odd_size, self._in.odd_size))
        self.bias = nn.Parameter(torch.zeros(self._out.even_size))

    def forward(self, values: Tensor) -> Tensor:
        even, odd = self._in.split(values)
        linear = nn.functional.linear
        return self._out.join(linear(even, self.even, self.bias), linear(odd, self.odd))

    def dense(self) -> tuple[Tensor, Tensor]:
        """Return the weight (outputs, inputs) and the bias of the same layer, differentiably."""
        even = self._in.join(self.even, self.even.new_zeros(len(self.even), self._in.odd_size))
        odd = self._in.join(self.odd.new_zeros(len(self.odd), self._in.even_size), self.odd)
        bias = self._out.join(self.bias, self.bias.new_zeros(self._out.odd_size))
        return self._out.join(even.T, odd.T).T, bias

    @torch.no_grad()
    def untied(self) -> nn.Linear:
        """Return an ordinary linear layer that computes the same."""
        weight, bias = self.dense()
        layer = nn.Linear(self.in_features, len(bias))
        layer.load_state_dict({"weight": weight, "bias": bias})
        return layer
