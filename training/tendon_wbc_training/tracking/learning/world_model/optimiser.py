"""Muon for a network's hidden matrices, and Adam for its other parameters."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from tendon_wbc.errors import TendonError
from tendon_wbc_training.tracking.learning.ranks import Ranks

MAX_SKIPPED_UPDATES = 10
"""A run ends when this many updates in a row had a gradient that was not finite."""


class NetworkOptimiser:
    """Averages the gradient over the ranks, clips it, and never lets NaN reach a weight."""

    def __init__(self, layers: Sequence[nn.Module], ranks: Ranks) -> None:
        self._ranks, self._skipped_in_a_row = ranks, 0
        hidden = [p for layer in layers[:-1] for p in layer.parameters() if p.ndim == 2]
        others = [p for layer in layers[:-1] for p in layer.parameters() if p.ndim != 2]
        others += layers[-1].parameters()
        self._parameters = hidden + others
        muon = torch.optim.Muon(
            hidden, weight_decay=0.01, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"
        )
        self._optimisers = [muon, torch.optim.Adam(others, betas=(0.9, 0.95), fused=True)]

    def step(self, learning_rate: float) -> float:
        """Apply the gradient and clear it. Return its norm, or 0 if it was skipped."""
        self._ranks.average_in_place([p.grad for p in self._parameters if p.grad is not None])
        norm = nn.utils.clip_grad_norm_(self._parameters, 1.0, foreach=True)
        is_finite = bool(norm.isfinite())
        self._skipped_in_a_row = 0 if is_finite else self._skipped_in_a_row + 1
        if self._skipped_in_a_row == MAX_SKIPPED_UPDATES:
            raise TendonError(
                "training diverged: a gradient is not finite. The last checkpoint is intact; "
                "pass this run to --from, and train with lower learning rates"
            )
        for optimiser in self._optimisers:
            if is_finite:
                optimiser.param_groups[0]["lr"] = learning_rate
                optimiser.step()
            optimiser.zero_grad()
        return float(norm) if is_finite else 0.0

    def state_dict(self) -> list[dict[str, Any]]:
        return [optimiser.state_dict() for optimiser in self._optimisers]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for optimiser, state in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict(state)
