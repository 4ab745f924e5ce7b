"""From a log to a mapper folder: calibrate, identify, freeze, train, check, export."""

from pathlib import Path
from typing import Any

import torch

from tendon_wbc.errors import InputError
from tendon_wbc.files import created
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import MapperManifest, Objective, ServoGains
from tendon_wbc_training.export.network import export_network
from tendon_wbc_training.transmission.identification.calibrate import calibrate
from tendon_wbc_training.transmission.identification.report import write_page
from tendon_wbc_training.transmission.identification.sensor_faults import find_faults, listed
from tendon_wbc_training.transmission.identification.summary import Survey, survey
from tendon_wbc_training.transmission.log import Log, MotorLog
from tendon_wbc_training.transmission.mapper.checks import check
from tendon_wbc_training.transmission.mapper.network import HISTORY
from tendon_wbc_training.transmission.mapper.paper import train_paper
from tendon_wbc_training.transmission.mapper.rigid_equivalent import train_rigid_equivalent
from tendon_wbc_training.transmission.mapper.rollout import Episodes

IDENTIFYING_SHARE = 0.5
"""Of the mapper's steps."""


def fit_mapper(
    log: Log, out: Path, objective: Objective, steps: int
) -> tuple[Survey, dict[str, Any]]:
    """Writes the folder, and gives what its report says."""
    motors = MotorLog(log)
    if faults := find_faults(log):
        raise InputError(f"no mapper was fitted: {listed(faults)}")
    gains, calibration = motors.joint_gains(), calibrate(motors).calibration
    surveyed = survey(log, faults, 1 + int(IDENTIFYING_SHARE * steps), need_physics=True)
    assert surveyed.physics
    episodes = Episodes(motors, surveyed.physics, calibration, gains)
    if objective == "paper":
        mapper = train_paper(motors, surveyed.physics, calibration, steps)
    else:
        mapper = train_rigid_equivalent(episodes, steps)

    likely = check(mapper, episodes, episodes.likely_delays_s)
    borne = check(mapper, episodes, episodes.borne_delays_s)
    warnings = []
    if objective == "paper":
        cause = likely.failure()
        warnings.append(f"This mapper is for simulation only{f': {cause}' if cause else ''}.")
    elif cause := likely.failure():
        raise InputError(
            f"no mapper was written: {cause}; `mapper identify` says what the data lack, "
            "and more --steps may help"
        )
    elif cause := borne.failure():
        warnings.append(f"This mapper serves only the data's delay. At others {cause}.")
    checks = [likely.content(), borne.content()]
    content = surveyed.content() | {"checks": checks, "warnings": warnings}
    content["torque_error_rad"] = checks[0]["torque_error_rad"]
    manifest = MapperManifest(
        format=1,
        kind="mapper",
        robot=motors.robot.name,
        objective=objective,
        history=HISTORY,
        delay_ms=checks[0 if warnings else 1]["delay_ms"],
        joints={
            name: ServoGains(kp=kp, kd=kd) for name, kp, kd in zip(log.joints, *gains, strict=True)
        },
        calibration=calibration.stored(),
        provenance={
            "recordings_sha256": [own.sha256 for own in log.recordings],
            "steps": steps,
            "seed": torch.initial_seed(),
            **{key: content[key] for key in ("samples", "delay_ms", "heldout_rmse", "checks")},
        },
    )
    with created(out) as folder:
        folder.mkdir()
        inputs = HISTORY * len(mapper.arrays["feature_offset"])
        export_network(mapper.network, inputs, folder / model.NETWORK)
        model.complete(folder, manifest, mapper.arrays)
        write_page(folder, surveyed, content)
    return surveyed, content
