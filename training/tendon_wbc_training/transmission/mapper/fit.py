"""From a log to a mapper folder: calibrate, identify, freeze, train, check, export."""

from pathlib import Path
from typing import Any

import torch

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_create
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import MapperManifest, Objective, ServoGains
from tendon_wbc_training.export.network import export_network
from tendon_wbc_training.transmission.data.log import TransmissionLog
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.identification.calibrate import calibrate
from tendon_wbc_training.transmission.identification.report import write_page
from tendon_wbc_training.transmission.identification.sensor_faults import (
    describe_faults,
    find_faults,
)
from tendon_wbc_training.transmission.identification.summary import TransmissionSummary, summarise
from tendon_wbc_training.transmission.mapper.checks import MapperCheck, check_mapper
from tendon_wbc_training.transmission.mapper.episodes import EpisodeSource
from tendon_wbc_training.transmission.mapper.network import HISTORY
from tendon_wbc_training.transmission.mapper.paper import train_paper
from tendon_wbc_training.transmission.mapper.rigid_equivalent import train_rigid_equivalent

IDENTIFICATION_SHARE = 0.5
"""The forward model trains for this share of the mapper's steps."""


def fit_mapper(
    log: TransmissionLog, out: Path, objective: Objective, steps: int
) -> tuple[TransmissionSummary, dict[str, Any]]:
    """Write the mapper's folder, and return the transmission's summary and the report's content."""
    motor_log = MotorLog(log)
    if faults := find_faults(log):
        raise InputError(f"no mapper was fitted: {describe_faults(faults)}")
    gains = motor_log.joint_gains()
    calibration = calibrate(motor_log).calibration
    summary = summarise(log, faults, 1 + int(IDENTIFICATION_SHARE * steps), require_physics=True)
    assert summary.physics
    source = EpisodeSource(motor_log, summary.physics, calibration, gains)
    if objective == "paper":
        mapper = train_paper(motor_log, summary.physics, calibration, steps)
    else:
        mapper = train_rigid_equivalent(source, steps)

    narrow_check = check_mapper(mapper, source, source.measured_delays_s)
    wide_check = check_mapper(mapper, source, source.tolerated_delays_s)
    warning = _accept(objective, narrow_check, wide_check)
    narrow, wide = narrow_check.content(), wide_check.content()
    content = summary.content() | {
        "checks": [narrow, wide],
        "warnings": [warning] if warning else [],
        "torque_error_rad": narrow["torque_error_rad"],
    }
    manifest = MapperManifest(
        format=1,
        kind="mapper",
        robot=motor_log.robot.name,
        objective=objective,
        history=HISTORY,
        delay_ms=narrow["delay_ms"] if warning else wide["delay_ms"],
        joints={
            name: ServoGains(kp=kp, kd=kd) for name, kp, kd in zip(log.joints, *gains, strict=True)
        },
        calibration=calibration.to_schema(),
        provenance={
            "recordings_sha256": [recording.sha256 for recording in log.recordings],
            "steps": steps,
            "seed": torch.initial_seed(),
            **{key: content[key] for key in ("samples", "delay_ms", "heldout_rmse", "checks")},
        },
    )
    with atomic_create(out) as folder:
        folder.mkdir()
        inputs = HISTORY * len(mapper.arrays["feature_offset"])
        export_network(mapper.network, inputs, folder / model.NETWORK)
        model.complete(folder, manifest, mapper.arrays)
        write_page(folder, summary, content)
    return summary, content


def _accept(objective: Objective, narrow_check: MapperCheck, wide_check: MapperCheck) -> str | None:
    """Refuse a mapper that fails at the log's delays, and return a warning if one is due.

    The paper's mapper is never refused. A mapper with a warning serves only the log's delays.
    """
    cause = narrow_check.failure()
    if objective == "paper":
        warning = "This mapper is for simulation only"
        return f"{warning}: {cause}." if cause else f"{warning}."
    if cause:
        raise InputError(
            f"no mapper was written: {cause}; `mapper identify` says what the data lack, "
            "and more --steps may help"
        )
    if cause := wide_check.failure():
        return f"This mapper serves only the data's delay. At others {cause}."
    return None
