"""What a network is given in simulated runs: ordinary ones, falls, and with saturated sensors."""

from dataclasses import replace

import numpy as np

from tendon_wbc.control.mapper import MapperStage
from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.inference.backend import Network
from tendon_wbc.inference.manifest import MapperManifest, PolicyManifest
from tendon_wbc.inference.model import Model
from tendon_wbc.runtime.config import RunConfig, resolve
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import Array, ReferenceCommand

AnyModel = Model[PolicyManifest] | Model[MapperManifest]

RUN_SECONDS = 12.0
FALLS, FALL_PUSH, FALLEN_TICKS = 3, 5.0, 75
RAILS = {
    "joint_pos": 4 * np.pi,
    "joint_vel": 50.0,
    "motor_pos": 4 * np.pi,
    "motor_vel": 50.0,
    "motor_current": 150.0,
    "imu_gyro_b": np.radians(2000.0),
}
"""Where a saturated reading sits, in either direction."""
SPELL_TICKS = 6


class _Tap:
    """A network that keeps its inputs."""

    def __init__(self, network: Network) -> None:
        self._network, self.inputs, self.outputs = network, network.inputs, network.outputs
        self._rows: list[Array] = []

    def __call__(self, values: Array) -> Array:
        self._rows.append(np.array(values, dtype=np.float64))
        return self._network(values)

    def take(self) -> Array:
        rows, self._rows = self._rows, []
        return np.reshape(rows, (-1, self.inputs))


def collect(model: AnyModel, settings: Settings) -> dict[str, Array]:
    """(rows, inputs) by kind. `settings` must run this model."""
    tap = _Tap(model.network)
    settings = settings.changed(seconds=RUN_SECONDS)
    commands: list[ReferenceCommand] = []
    for plant in ("rigid", "tendon"):
        config = resolve(settings.changed(plant=plant, randomise=True))
        Loop(config, on_reference=commands.append, controller=_tapped(model, tap, config)).finish()
    rows = {"recorded": tap.take()}

    for seed in range(FALLS):
        config = resolve(settings.changed(push=FALL_PUSH, seed=seed))
        loop = Loop(config, controller=_tapped(model, tap, config))
        while not loop.run.over():
            loop.tick()
        for _ in range(FALLEN_TICKS):
            loop.tick()
    rows["falls"] = tap.take()

    _saturate(_tapped(model, tap, resolve(settings)), commands)
    return rows | {"saturated": tap.take()}


def _tapped(model: AnyModel, tap: _Tap, config: RunConfig) -> Controller:
    """Return the run's controller, with the tap in the place of this model's network."""
    controller, folder, manifest = Controller.build(config), model.folder, model.manifest
    if isinstance(manifest, PolicyManifest):
        controller.policy = PolicyStage(Model(folder, manifest, tap, model.arrays), config.robot)
    else:
        controller.mapper = MapperStage(Model(folder, manifest, tap, model.arrays), config.robot)
    return controller


def _saturate(controller: Controller, commands: list[ReferenceCommand]) -> None:
    """In spells, one kind of sensor or all of them stick at a rail: a few readings, or each."""
    assert controller.policy
    random = np.random.default_rng(0)
    spells = [
        (kinds, share) for kinds in [*([k] for k in RAILS), [*RAILS]] for share in (0.1, 0.5, 1.0)
    ] * 4
    for spell, (kinds, share) in enumerate(spells):
        start = random.integers(max(len(commands) - SPELL_TICKS, 1))
        stuck = {}
        for kind in kinds:
            size = len(getattr(commands[0].state.sensors, kind))
            stuck[kind] = random.choice([-1, 1], size) * (random.random(size) < share)
        for tick, command in enumerate(commands[start : start + SPELL_TICKS], spell * SPELL_TICKS):
            sensors = command.state.sensors
            readings = {
                kind: np.where(side, side * RAILS[kind], getattr(sensors, kind))
                for kind, side in stuck.items()
            }
            sensors = replace(sensors, **readings)
            state = replace(command.state, tick=tick, mode="active", sensors=sensors)
            target = controller.policy.step(replace(command, state=state))
            if controller.mapper:
                controller.mapper.step(target)
