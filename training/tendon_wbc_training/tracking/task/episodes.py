"""What the task remembers of each robot from one tick to the next."""

from typing import NamedTuple

from torch import Tensor


class Episodes(NamedTuple):
    """The running episodes of a batch. Every field is (robots, values), stored column by column."""

    state: Tensor
    """A packed `RobotState`."""
    actor_observation: Tensor
    critic_observation: Tensor
    last_action: Tensor
    ref_joint_pos: Tensor
    """The reference that the next action is a residual of."""
    in_flight: Tensor
    """The last joint targets, newest first, as many as the longest delay and one more."""
    delay: Tensor
    """One-hot: which of the targets in flight the servos get."""
    body: Tensor
    """Packed `BodyParameters`."""
    encoder_bias: Tensor
    mapping_residual: Tensor
    seconds_to_push: Tensor
