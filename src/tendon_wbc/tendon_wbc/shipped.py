"""The configs and models that come with the package.

A user names a robot, plant, calibration, motion, policy or mapper by a shipped name or by a path.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from tendon_wbc.errors import InputError

SHARE = Path(__file__).parent / "share"


@dataclass(frozen=True)
class AssetDirectory:
    """The shipped assets of one kind: the entries of a folder under `SHARE` with one suffix."""

    kind: str
    folder: str
    suffix: str

    def entries(self) -> dict[str, Path]:
        """Return the path of each shipped asset, by name."""
        return {path.stem: path for path in sorted((SHARE / self.folder).glob(f"*{self.suffix}"))}

    def locate(self, name: str) -> Path:
        """Return the path of a shipped asset, or of the user's own file.

        A shipped name wins over a file of that name. `./name` means the file.
        """
        entries = self.entries()
        path = entries.get(name, Path(os.path.expanduser(name)))
        if not name or not os.path.exists(path):
            raise InputError(
                f"{name}: no such {self.kind}; give a path or one of: {', '.join(entries)}"
            )
        return path


ROBOTS = AssetDirectory("robot", "config/robots", ".yaml")
PLANTS = AssetDirectory("plant", "config/plants", ".yaml")
CALIBRATIONS = AssetDirectory("calibration", "config/calibrations", ".yaml")
DRIVERS = AssetDirectory("driver config", "config/drivers", ".yaml")
MOTIONS = AssetDirectory("motion", "models/clips", ".npz")
TRAJECTORIES = AssetDirectory("trajectory", "models/trajectories", ".csv")
POLICIES = AssetDirectory("policy", "models/policies", "")
MAPPERS = AssetDirectory("mapper", "models/mappers", "")
RECIPES = AssetDirectory("recipe", "config/recipes", ".yaml")
SKELETONS = AssetDirectory("skeleton", "config/skeletons", ".yaml")


def motions(is_fixed_base: bool) -> AssetDirectory:
    """Return the shipped motions for a kind of robot: joint trajectories, or whole-body clips."""
    return TRAJECTORIES if is_fixed_base else MOTIONS
