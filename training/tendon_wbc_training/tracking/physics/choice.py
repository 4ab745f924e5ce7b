"""Chooses a physics back end by name."""

from functools import partial

from tendon_wbc_training.tracking.physics.batch import Backend
from tendon_wbc_training.tracking.physics.threaded import ThreadedPhysics


def backend(name: str, device: str, threads: int) -> Backend:
    """Return threaded MuJoCo for the name `cpu`, and otherwise MuJoCo Warp on the device."""
    if name == "cpu":
        return partial(ThreadedPhysics, threads=threads)
    from tendon_wbc_training.tracking.physics.warp import WarpPhysics

    return partial(WarpPhysics, device=device)
