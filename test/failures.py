"""A run of the plain loop in which something fails on purpose."""

from dataclasses import dataclass

from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.supervisor import SetMapping
from tendon_wbc.signals import ticks
from tendon_wbc.sim.fault_injection import FaultInjector

AFTER_TICKS = ticks(5.0)
UPRIGHT_SHARE = 0.9


@dataclass
class Outcome:
    """How the supervisor responded to a failure, and how the run ended."""

    ticks: int | None
    """The ticks from the failure to the supervisor's first response, if there was one."""
    cause: str
    mode: str
    source: str
    standing: bool


def fail(how, joint=None, at=100, **options):
    """Inflict a failure at tick `at`, and return the outcome, or None if the run failed earlier.

    `how` is "mapper", which silences the mapper, or one of the failures of `FaultInjector`.
    """
    config = resolve(Settings(**options))
    loop = Loop(config, driver=FaultInjector(config.robot, *config.build_scene()))
    supervisor, height = loop.run.bridge.supervisor, loop.driver.read().root_pos_w[2]
    for _ in range(at):
        loop.tick()
    if supervisor.state.cause or loop.run.evaluator.failure:
        return None
    if how == "mapper":
        loop.controller.mapper = None
    else:
        loop.driver.fail(how, joint)
    answered, cause = None, ""
    for tick in range(1, 4 * AFTER_TICKS):
        loop.tick()
        if supervisor.state.cause and not answered:
            answered, cause = tick, supervisor.state.cause
        if supervisor.state.mode == "fault" or tick > (answered or tick) + AFTER_TICKS:
            break
    upright = loop.driver.read().root_pos_w[2] > UPRIGHT_SHARE * height
    is_playing = loop.controller.reference.current is not None
    standing = supervisor.state.mode == "active" and upright and not is_playing
    return Outcome(answered, cause, supervisor.state.mode, supervisor.state.source, bool(standing))


def switched_walk(period, seed):
    """Return the result of a walk that switches between ON and `feedback` every `period` ticks."""
    loop = Loop(resolve(Settings(mapping="on", motion=["walk"], unit=1 + seed % 2, seed=seed)))
    while not loop.run.is_over():
        switches, phase = divmod(loop.run.ticks + seed, period)
        if phase == 0:
            loop.run.bridge.submit(SetMapping("feedback" if switches % 2 else "on"))
        loop.tick()
    return loop.run.result()
