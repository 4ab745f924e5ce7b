"""A load at a robot's tips that differs from seed to seed, and that no controller is told of."""

import mujoco

from tendon_wbc.math.random_streams import RandomStream


def add_payload(model: mujoco.MjModel, joints: list[str], max_share: float, seed: int) -> None:
    """Make each outermost link heavier, by a uniform share of its mass from 0 to `max_share`.

    An outermost link is one whose joint carries none of the other `joints`. The draws are made in
    the order of the joints' names, so the YAML's order changes nothing.
    """
    links = dict.fromkeys(int(model.joint(name).bodyid[0]) for name in sorted(joints))
    carrying = {int(model.body_weldid[model.body_parentid[link]]) for link in links}
    rng = RandomStream.PAYLOAD.generator(seed)
    for link in links:
        if link not in carrying:
            bodies, factor = model.body_weldid == link, 1.0 + rng.uniform(0.0, max_share)
            model.body_mass[bodies] *= factor
            model.body_inertia[bodies] *= factor
    mujoco.mj_setConst(model, mujoco.MjData(model))
