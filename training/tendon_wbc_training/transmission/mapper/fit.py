"""From a log to a mapper folder: calibrate, identify, freeze, train, check, export."""

from pathlib import Path
from typing import Any, NoReturn

import torch

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_create, atomic_replace
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import MapperManifest, Objective, ServoGains
from tendon_wbc_training.export.network import export_network
from tendon_wbc_training.transmission.data.log import TransmissionLog
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.identification.calibrate import calibrate
from tendon_wbc_training.transmission.identification.report import PAGE, write_page
from tendon_wbc_training.transmission.identification.sensor_faults import (
    describe_faults,
    find_faults,
)
from tendon_wbc_training.transmission.identification.summary import TransmissionSummary, summarise
from tendon_wbc_training.transmission.mapper.checks import MapperCheck, check_mapper
from tendon_wbc_training.transmission.mapper.closed_loop import check_closed_loop
from tendon_wbc_training.transmission.mapper.episodes import EpisodeSource
from tendon_wbc_training.transmission.mapper.network import HISTORY, TorchMapper
from tendon_wbc_training.transmission.mapper.paper import train_paper
from tendon_wbc_training.transmission.mapper.rigid_equivalent import train_rigid_equivalent

IDENTIFICATION_SHARE = 0.3
"""The forward model trains for this share of the mapper's steps."""
REFUSAL_SUFFIX = "-refused.html"
PROVENANCE_KEYS = ("samples", "delay_ms", "heldout_rmse", "checks")
"""The parts of the report's content that the mapper's manifest keeps."""


def fit_mapper(
    log: TransmissionLog, out: Path, objective: Objective, steps: int
) -> tuple[TransmissionSummary, dict[str, Any]]:
    """Write the mapper's folder, and return the transmission's summary and the report's content.

    A mapper that fails a check is refused, and only its report is written, beside `out`. The
    paper's mapper is never refused, but is marked as being for simulation only.
    """
    motor_log = MotorLog(log)
    if faults := find_faults(log):
        raise InputError(f"no mapper was fitted: {describe_faults(faults)}")
    gains = motor_log.joint_gains()
    calibration = calibrate(motor_log).calibration
    summary = summarise(log, faults, 1 + int(IDENTIFICATION_SHARE * steps))
    content = summary.content() | {"objective": objective}
    if summary.physics is None:
        _refuse(str(summary.no_physics_reason), out, summary, content)
    source = EpisodeSource(motor_log, summary.physics, calibration, gains)
    mapper = train_paper(source) if objective == "paper" else train_rigid_equivalent(source, steps)

    measured = check_mapper(mapper, source, source.measured_delays_s)
    any_delay = check_mapper(mapper, source, source.tolerated_delays_s)
    described = check_mapper(mapper, source.with_described_model(), source.measured_delays_s)
    content["checks"] = [check.content() for check in (measured, any_delay, described)]
    content["torque_error_rad"] = measured.content()["torque_error_rad"]
    cause = _failure(measured) or _failure(described)
    if cause and objective != "paper":
        _refuse(cause, out, summary, content)
    warning = _warning(objective, cause, any_delay)
    content["warnings"] = [warning] if warning else []

    manifest = MapperManifest(
        format=1,
        kind="mapper",
        robot=motor_log.robot.name,
        objective=objective,
        history=HISTORY,
        delay_ms=(measured if warning else any_delay).content()["delay_ms"],
        joints={
            name: ServoGains(kp=kp, kd=kd) for name, kp, kd in zip(log.joints, *gains, strict=True)
        },
        calibration=calibration.to_schema(),
        provenance={
            "recordings_sha256": [recording.sha256 for recording in log.recordings],
            "steps": steps,
            "seed": torch.initial_seed(),
            **{key: content[key] for key in PROVENANCE_KEYS},
        },
    )
    with atomic_create(out) as folder:
        _export(mapper, manifest, folder)
        if objective != "paper":
            recorded_with = log.recordings[0].settings
            closed_loop = check_closed_loop(folder, summary.physics, calibration, recorded_with)
            content["closed_loop"] = closed_loop.content()
            if cause := closed_loop.failure():
                _refuse(f"on a simulated robot, {cause}", out, summary, content)
        write_page(folder / PAGE, summary, content)
    return summary, content


def _failure(check: MapperCheck) -> str | None:
    cause = check.failure()
    return f"in the {check.model_name} model {cause}" if cause else None


def _warning(objective: Objective, cause: str | None, any_delay: MapperCheck) -> str | None:
    """Return a mapper's warning, if it needs one. With one, it serves only the log's delay."""
    if objective == "paper":
        warning = "This mapper is for simulation only"
        return f"{warning}: {cause}." if cause else f"{warning}."
    if cause := any_delay.failure():
        return f"This mapper serves only the recordings' command delay. At other delays {cause}."
    return None


def _export(mapper: TorchMapper, manifest: MapperManifest, folder: Path) -> None:
    folder.mkdir()
    inputs = HISTORY * len(mapper.arrays["feature_offset"])
    export_network(mapper.network, inputs, folder / model.NETWORK)
    model.finish_folder(folder, manifest, mapper.arrays)


def _refuse(
    cause: str, out: Path, summary: TransmissionSummary, content: dict[str, Any]
) -> NoReturn:
    """Write the report of a fit that gave no mapper, and raise the error that says why."""
    report = out.with_name(out.name + REFUSAL_SUFFIX)
    with atomic_replace(report) as scratch:
        write_page(scratch, summary, content | {"refusal": cause})
    raise InputError(
        f"no mapper was written: {cause}. The report is {report}. To go on without a fit, run "
        "`tendon-train calibrate`, and then `tendon-train mapper adapt` on a mapper of this robot"
    )
