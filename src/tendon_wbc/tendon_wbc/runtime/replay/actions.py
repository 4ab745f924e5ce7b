"""Equation 3 backwards. A bag holds the policy's targets, and the policy remembers its actions."""

import numpy as np

from tendon_wbc.control.policy import Targets
from tendon_wbc.signals import Array


class Actions(Targets):
    def behind(self, position: Array, ref_joint_pos: Array) -> Array:
        """Not finite where the target does not show the action, as at a joint's limit."""
        base = self._offset + ref_joint_pos if self._residual else self._offset
        inside = (self._low < position) & (position < self._high)
        return np.where(inside, (position - base) / self._scale, np.nan)
