"""What the inverse kinematics is asked to follow."""

from dataclasses import dataclass

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.trajectory import normalised


@dataclass(frozen=True)
class IkTargets:
    """Targets in the world for each frame, at 50 Hz and in m.

    Every orientation is the identity in the default pose.
    """

    hips_pos: Array
    """The point midway between the hip joints, (frames, 3)."""
    pelvis_quat: Array
    chest_quat: Array
    foot_pos: Array
    """The origins of the feet, (frames, 2, 3)."""
    foot_quat: Array
    contact_weight: Array
    """How firmly each foot is held, (frames, 2): 1 where it is planted, falling to 0 in swing."""
    limb_directions: Array
    """The unit vectors along the two segments of each leg and each arm, (frames, 4, 2, 3)."""
    posture: Array
    """Joint angles (frames, joints), which decide whatever the other targets leave open."""
    com: Array | None = None
    """The centre of mass, (frames, 3). If set, it replaces the hips' horizontal target."""

    @classmethod
    def standing(cls, proportions: RobotProportions, frames: int) -> "IkTargets":
        """Return targets that hold the default pose for that many frames."""
        return cls(
            hips_pos=np.tile(proportions.hips_pos, (frames, 1)),
            pelvis_quat=np.tile(rotation.IDENTITY, (frames, 1)),
            chest_quat=np.tile(rotation.IDENTITY, (frames, 1)),
            foot_pos=np.tile(proportions.foot_pos, (frames, 1, 1)),
            foot_quat=np.tile(rotation.IDENTITY, (frames, 2, 1)),
            contact_weight=np.ones((frames, 2)),
            limb_directions=np.tile(proportions.limb_directions, (frames, 1, 1, 1)),
            posture=np.tile(proportions.robot.default_pos, (frames, 1)),
        )

    def with_run_up(self, frames: int) -> "IkTargets":
        """Return the targets with `frames` frames prepended, extrapolated at the first velocity."""

        def extended(values: Array) -> Array:
            before = np.multiply.outer(np.arange(-frames, 0), values[1] - values[0])
            return np.concatenate([values[0] + before, values])

        return IkTargets(
            hips_pos=extended(self.hips_pos),
            pelvis_quat=normalised(extended(self.pelvis_quat)),
            chest_quat=normalised(extended(self.chest_quat)),
            foot_pos=extended(self.foot_pos),
            foot_quat=normalised(extended(self.foot_quat)),
            contact_weight=np.pad(self.contact_weight, [(frames, 0), (0, 0)], mode="edge"),
            limb_directions=normalised(extended(self.limb_directions)),
            posture=extended(self.posture),
            com=None if self.com is None else extended(self.com),
        )
