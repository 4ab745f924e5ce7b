"""The checks of `tendon doctor`: the installation, the files, and the robot if there is one."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from tendon_wbc import shipped
from tendon_wbc.commissioning.findings import Finding, pass_or_fail
from tendon_wbc.commissioning.installation import check_installation
from tendon_wbc.commissioning.terminal import Terminal
from tendon_wbc.errors import TendonError
from tendon_wbc.runtime.config import RunConfig, resolve
from tendon_wbc.runtime.controller import Controller, Tracking
from tendon_wbc.runtime.hardware import connect, require_measured
from tendon_wbc.runtime.networks import find_mapper
from tendon_wbc.runtime.run import Run, new_run_id
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.connection import WATCHDOG_LOST, HardwareConnection
from tendon_wbc.safety.preflight import PreflightCheck
from tendon_wbc.safety.supervisor import SetMode
from tendon_wbc.signals import PERIOD_S, RATE_HZ

SLOW_READ_S = 0.25 * PERIOD_S
"""A connection whose median reading takes longer than this gets a warning."""


def run_checks(settings: Settings, operator: Terminal | None) -> Iterator[Finding]:
    """Yield each check's finding. Motors move only in the drift check, which needs an operator."""
    yield from check_installation(settings)
    current_check = "files"  # An error is reported as a failure of this check, and ends them all.
    try:
        config = _resolve(settings)
        yield _check_files(config)
        robot = config.robot
        if not (config.policy or robot.is_fixed or robot.name in shipped.POLICIES.entries()):
            detail = f"{robot.name} has no policy yet, so it can only be commissioned and excited"
            yield Finding("policy", "warning", detail)
        if not settings.hardware:
            return
        current_check = "link"
        with closing(connect(settings, config.calibration)) as connection:
            run = Run(config, connection, new_run_id(), once=False)
            preflight = run.bridge.preflight
            assert preflight
            yield _check_connection(run, connection)
            watchdog_fault = WATCHDOG_LOST if connection.watchdog_lost else None
            yield pass_or_fail("watchdog", watchdog_fault, "armed")
            cause = run.bridge.supervisor.state.cause or preflight.fault_at_rest()
            upright = "" if robot.is_fixed else "upright, and "
            yield pass_or_fail("wiring", cause, f"{upright}each joint agrees with its motor")
            if operator and not cause:
                current_check = "drift"
                cause = _move_joints(run, connection, preflight, operator)
                yield pass_or_fail("joints", cause, "each follows its own motor")
                yield from _drift_findings(preflight)
    except TendonError as error:
        yield Finding(current_check, "failed", str(error))


def _resolve(settings: Settings) -> RunConfig:
    """Return the config to check. With no policy, it is an excitation's plus any mapper."""
    robot = settings.load_robot()
    if settings.policy or (robot.name in shipped.POLICIES.entries() and not settings.hardware):
        return resolve(settings)
    config = resolve(settings.changed(excite=True))
    if settings.mapper is None:
        return config
    mapper = find_mapper(settings, robot)
    if robot.is_fixed:  # Otherwise the gains are those of a policy that is not known yet.
        mapper.require_gains(robot.kp, robot.kd)
    if settings.hardware:
        require_measured(settings, config.calibration, mapper)
    return replace(config, activity=Tracking("on", mapper))


def _check_files(config: RunConfig) -> Finding:
    """Load the networks and the clips, which raises if one does not fit the robot."""
    Controller.build(config)
    networks = sorted({"policy", "mapper"} & config.hashes.keys())
    files = [f"calibration ({config.calibration_name})", *networks]
    return Finding("files", "ok", f"made for the robot {config.robot.name}: {', '.join(files)}")


def _check_connection(run: Run, connection: HardwareConnection) -> Finding:
    """Read the sensors for a second, and judge how long a reading takes."""
    durations_s = []
    for _ in range(RATE_HZ):
        began = time.monotonic()
        run.sense(0)
        durations_s.append(time.monotonic() - began)
        time.sleep(0.0 if connection.lockstep else PERIOD_S)
    if cause := run.bridge.supervisor.state.cause:
        return Finding("link", "failed", cause)
    median_s = sorted(durations_s)[len(durations_s) // 2]
    detail = (
        f"{connection.origin_kind}; a reading takes {1000 * median_s:.1f} ms, "
        f"and at worst {1000 * max(durations_s):.1f}"
    )
    if median_s > SLOW_READ_S:
        return Finding("link", "warning", f"{detail}: that is slow, so use a direct cable")
    return Finding("link", "ok", detail)


def _move_joints(
    run: Run, connection: HardwareConnection, preflight: PreflightCheck, operator: Terminal
) -> str | None:
    """Run the preflight check's poses once the operator agrees, and return any fault's cause."""
    supervisor = run.bridge.supervisor
    prepare = "Hang the robot clear"
    if run.config.robot.is_fixed:
        prepare = "They are then damped, and will sink. Clear the space around them"
    operator.confirm(
        f"The joints will move for {preflight.seconds:.0f} s; Enter stops. {prepare}", "move"
    )
    try:
        run.sense(0)
        run.bridge.submit(SetMode("hold"))
        while supervisor.state.mode == "hold" and not preflight.delay_ms:
            run.act()
            connection.wait()
            operator.require_no_stop()
            run.sense(0)
        return supervisor.state.cause
    finally:
        run.shut_down()


def _drift_findings(preflight: PreflightCheck) -> Iterator[Finding]:
    """Yield whether the delay and each file still fit the robot, if the poses were finished."""
    if not preflight.delay_ms:
        return
    low, high = preflight.delay_ms
    # A stale mapper has a finding of its own, below.
    delay_fault = None if "mapper" in preflight.stale else preflight.mapper_fault()
    yield pass_or_fail("delay", delay_fault, f"{low:.0f} to {high:.0f} ms")
    for file, calibration in preflight.calibrations.items():
        if calibration.compliance is None:
            detail = "is provisional, and records no backlash to compare with"
            yield Finding(file, "warning", detail)
        else:
            staleness = preflight.stale.get(file)
            cause = f"{staleness}; excite and fit again" if staleness else None
            yield pass_or_fail(file, cause, "still fits the cables")
