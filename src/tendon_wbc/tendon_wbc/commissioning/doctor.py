"""What is installed, whether the files fit one another, and whether the robot answers."""

import time
from collections.abc import Iterator
from contextlib import closing

from tendon_wbc.commissioning.findings import Finding, pass_or_fail
from tendon_wbc.commissioning.installation import check_installation
from tendon_wbc.commissioning.terminal import Terminal
from tendon_wbc.errors import TendonError
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.hardware import connect
from tendon_wbc.runtime.run import Run, new_run_id
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.connection import WATCHDOG_LOST, HardwareConnection
from tendon_wbc.safety.preflight import PreflightCheck
from tendon_wbc.safety.supervisor import SetMode
from tendon_wbc.signals import PERIOD_S, RATE_HZ

SLOW_READ_SHARE = 0.25


def examine(settings: Settings, operator: Terminal | None) -> Iterator[Finding]:
    """Yield each check's finding. Motors move only in the drift check, which needs an operator."""
    yield from check_installation(settings)
    check = "files"
    try:
        config = resolve(settings)
        Controller.build(config)  # This loads the networks and the clips.
        used = [
            f"calibration ({config.calibration_name})",
            *sorted({"policy", "mapper"} & config.hashes.keys()),
        ]
        yield Finding(check, "ok", f"made for the robot {config.robot.name}: {', '.join(used)}")
        if settings.hardware:
            check = "link"
            with closing(connect(settings, config.calibration)) as link:
                run = Run(config, link, new_run_id(), once=False)
                preflight = run.bridge.preflight
                assert preflight
                yield _link(run, link)
                yield pass_or_fail(
                    "watchdog", WATCHDOG_LOST if link.watchdog_lost else None, "armed"
                )
                cause = run.bridge.supervisor.state.cause or preflight.fault_at_rest()
                yield pass_or_fail("wiring", cause, "upright, and each joint agrees with its motor")
                if operator and not cause:
                    check = "drift"
                    yield from _drift(run, link, preflight, operator)
    except TendonError as error:
        yield Finding(check, "failed", str(error))


def _link(run: Run, link: HardwareConnection) -> Finding:
    """Reads for a second."""
    took = []
    for _ in range(RATE_HZ):
        began = time.monotonic()
        run.sense(0)
        took.append(time.monotonic() - began)
        time.sleep(0.0 if link.lockstep else PERIOD_S)
    if cause := run.bridge.supervisor.state.cause:
        return Finding("link", "failed", cause)
    usual = sorted(took)[len(took) // 2]
    detail = f"{link.origin_kind}; a reading takes {1000 * usual:.1f} ms"
    detail += f", and at worst {1000 * max(took):.1f}"
    if usual > SLOW_READ_SHARE * PERIOD_S:
        return Finding("link", "warning", f"{detail}: that is slow, so use a cable and no switch")
    return Finding("link", "ok", detail)


def _drift(
    run: Run, link: HardwareConnection, preflight: PreflightCheck, operator: Terminal
) -> Iterator[Finding]:
    supervisor = run.bridge.supervisor
    operator.confirm("The joints will move for 12 s; Enter stops. Hang the robot clear", "move")
    try:
        run.sense(0)
        run.bridge.submit(SetMode("hold"))
        while supervisor.state.mode == "hold" and not preflight.delay_ms:
            run.act()
            link.wait()
            operator.require_no_stop()
            run.sense(0)
        cause = supervisor.state.cause
    finally:
        run.shut_down()
    yield pass_or_fail("joints", cause, "each follows its own motor")
    if not preflight.delay_ms:
        return
    low, high = preflight.delay_ms
    late = None if "mapper" in preflight.stale else preflight.mapper_fault()
    yield pass_or_fail("delay", late, f"{low:.0f} to {high:.0f} ms")
    for file, calibration in preflight.calibrations.items():
        if calibration.compliance is None:
            detail = "is provisional, and records no backlash to compare with"
            yield Finding(file, "warning", detail)
        else:
            stale = preflight.stale.get(file)
            problem = f"{stale}; excite and fit again" if stale else None
            yield pass_or_fail(file, problem, "still fits the cables")
