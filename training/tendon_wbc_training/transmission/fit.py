"""From bags to a mapper folder: calibrate, identify, freeze, train through the model, export."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from tqdm import trange

from tendon_wbc.control.mapper import CHANNELS
from tendon_wbc.errors import InputError
from tendon_wbc.files import created, sha256
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import MapperManifest, ServoGains
from tendon_wbc.recording.reader import Bag
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc_training.export.network import export_network
from tendon_wbc_training.transmission.calibrate import calibrate
from tendon_wbc_training.transmission.identify import Recorded, identify, tensor
from tendon_wbc_training.transmission.log import read_bags
from tendon_wbc_training.transmission.network import HISTORY, Mapper
from tendon_wbc_training.transmission.rollout import EPISODE_TICKS, Mapping, Rollouts, delay_range

BATCH = 64
HORIZON = 6
INTERLEAVED = 8
"""Batches of episodes that take turns, so that successive updates see different ones."""
LEARNING_RATE = 0.01
FAST_WEIGHT = 1.0
RATE_WEIGHT = 0.03

Draw = Callable[[int, bool], Rollouts]


def fit_mapper(bags: Sequence[Path], out: Path, steps: int, seed: int) -> dict[str, Any]:
    """Writes the folder, and gives what was measured on the held-out trajectories."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # These tensors are too small to share.
    log = read_bags(bags)
    kp, kd = log.joint_gains()
    calibration = calibrate(log).calibration
    data = Recorded(log)
    starts = {held_out: data.windows(EPISODE_TICKS, held_out) for held_out in (False, True)}
    identified = identify(log, calibration, steps)

    def draw(count: int, held_out: bool) -> Rollouts:
        rows = starts[held_out][torch.randint(len(starts[held_out]), (count,))]
        return Rollouts(data, identified, calibration, (kp, kd), rows)

    mapper = Mapper(calibration, kp, kd, identified.model.current_per_torque.numpy())
    _train(mapper, draw, steps)
    mappings: dict[str, Mapping] = {
        "off": partial(_static, calibration, 0.0),
        "feedback": partial(_static, calibration, log.robot.description.feedback.gain),
        "on": mapper,
    }
    errors = {name: _held_out_error(mapping, draw) for name, mapping in mappings.items()}
    if not errors["on"] < errors["off"]:
        raise InputError(
            f"no mapper was written: on held-out data its torque error is {errors['on']:.3g} rad, "
            f"and the static map's {errors['off']:.3g}; train for more --steps, or stay with OFF"
        )

    measured = {
        "delay_ms": 1000.0 * float(identified.model.delay_s),
        "heldout_rmse_rad": identified.heldout_rmse,
        "torque_error_rad": errors,
    }
    low, high = delay_range(identified.model)
    manifest = MapperManifest(
        format=1,
        kind="mapper",
        robot=log.robot.name,
        history=HISTORY,
        delay_ms=(round(1000.0 * low, 1), round(1000.0 * high, 1)),
        joints={name: ServoGains(kp=kp[j], kd=kd[j]) for j, name in enumerate(log.robot.joints)},
        calibration=calibration.stored(),
        provenance={
            "objective": "rigid-equivalent",
            "bags_sha256": [sha256(*Bag(path).files) for path in bags],
            "ticks": len(log),
            "steps": steps,
            "seed": seed,
            **measured,
        },
    )
    with created(out) as folder:
        folder.mkdir()
        inputs = HISTORY * len(mapper.arrays["feature_offset"])
        export_network(mapper.correction, inputs, folder / model.NETWORK)
        model.complete(folder, manifest, mapper.arrays)
    return measured


def _train(mapper: Mapper, draw: Draw, steps: int) -> None:
    optimiser = torch.optim.Adam(mapper.parameters(), LEARNING_RATE, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    batches = [draw(BATCH, False) for _ in range(INTERLEAVED)]
    for step in trange(steps, desc="mapper", disable=None):
        turn = step % INTERLEAVED
        if batches[turn].ticks + HORIZON > EPISODE_TICKS:
            batches[turn] = draw(BATCH, False)
        errors = batches[turn].advance(mapper, HORIZON)
        loss = errors.slow_torque + FAST_WEIGHT * errors.torque + RATE_WEIGHT * errors.rate
        optimiser.zero_grad()
        loss.log().backward()
        if torch.nn.utils.clip_grad_norm_(mapper.parameters(), 1.0).isfinite():
            optimiser.step()
            schedule.step()


def _held_out_error(mapping: Mapping, draw: Draw) -> float:
    """On the same episodes for every mapping."""
    with torch.no_grad(), torch.random.fork_rng():
        torch.manual_seed(0)
        return float(draw(4 * BATCH, True).advance(mapping, EPISODE_TICKS).slow_torque.sqrt())


def _static(
    calibration: Calibration, gain: float, now: Tensor, _: Tensor | None
) -> tuple[Tensor, None]:
    named = dict(zip(CHANNELS, now.chunk(len(CHANNELS), dim=1), strict=True))
    matrix, offset = tensor(calibration.matrix), tensor(calibration.offset)
    deflection = named["motor_pos"] - named["joint_pos"] @ matrix.T - offset
    bound = calibration.robot.description.feedback.bound
    return named["target"] @ matrix.T + offset + (gain * deflection).clamp(-bound, bound), None
