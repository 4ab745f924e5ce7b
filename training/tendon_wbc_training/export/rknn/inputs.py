"""Collects a network's inputs from simulated runs: ordinary ones, falls, and saturated sensors."""

from dataclasses import replace
from itertools import product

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
from tendon_wbc.signals import Array, ReferenceCommand, Sensors

AnyModel = Model[PolicyManifest] | Model[MapperManifest]

RUN_SECONDS = 12.0
FALL_COUNT = 3
FALL_PUSH_M_PER_S = 5.0
TICKS_AFTER_FALL = 75
SENSOR_LIMITS = {
    "joint_pos": 4 * np.pi,
    "joint_vel": 50.0,
    "motor_pos": 4 * np.pi,
    "motor_vel": 50.0,
    "motor_current": 150.0,
    "imu_gyro_b": np.radians(2000.0),
}
"""The magnitude of each sensor's reading when it is saturated."""
SATURATED_SHARES = (0.1, 0.5, 1.0)
"""The shares of a sensor's readings that saturate together."""
EPISODE_TICKS = 6
EPISODE_REPEATS = 4


class _RecordingNetwork:
    """Wraps a network, and keeps every input that it is given."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.inputs, self.outputs = network.inputs, network.outputs
        self._rows: list[Array] = []

    def __call__(self, values: Array) -> Array:
        self._rows.append(np.array(values, dtype=np.float64))
        return self._network(values)

    def take_inputs(self) -> Array:
        """Return the inputs (rows, inputs) since the last call, and forget them."""
        rows, self._rows = self._rows, []
        return np.reshape(rows, (-1, self.inputs))


def collect_inputs(model: AnyModel, settings: Settings) -> dict[str, Array]:
    """Return the model's inputs (rows, inputs) for `recorded`, `falls` and `saturated` runs.

    `settings` must be those of a run that uses this model.
    """
    network = _RecordingNetwork(model.network)
    settings = settings.changed(seconds=RUN_SECONDS)
    commands: list[ReferenceCommand] = []
    for plant in ("rigid", "tendon"):
        config = resolve(settings.changed(plant=plant, randomise=True))
        controller = _controller_with(network, model, config)
        Loop(config, on_reference=commands.append, controller=controller).run_to_end()
    inputs = {"recorded": network.take_inputs()}

    for seed in range(FALL_COUNT):
        config = resolve(settings.changed(push=FALL_PUSH_M_PER_S, seed=seed))
        loop = Loop(config, controller=_controller_with(network, model, config))
        while not loop.run.is_over():
            loop.tick()
        for _ in range(TICKS_AFTER_FALL):
            loop.tick()
    inputs["falls"] = network.take_inputs()

    _replay_saturated(_controller_with(network, model, resolve(settings)), commands)
    inputs["saturated"] = network.take_inputs()
    return inputs


def _controller_with(network: _RecordingNetwork, model: AnyModel, config: RunConfig) -> Controller:
    """Return the run's controller, with this network in the place of the model's."""
    controller = Controller.build(config)
    folder, manifest, arrays = model.folder, model.manifest, model.arrays
    if isinstance(manifest, PolicyManifest):
        controller.policy = PolicyStage(Model(folder, manifest, network, arrays), config.robot)
    else:
        controller.mapper = MapperStage(Model(folder, manifest, network, arrays), config.robot)
    return controller


def _replay_saturated(controller: Controller, commands: list[ReferenceCommand]) -> None:
    """Feed the networks short episodes of the recorded ticks, with some readings saturated.

    In an episode one sensor, or every sensor, has a share of its readings stuck at their limits.
    """
    assert controller.policy
    rng = np.random.default_rng(0)
    sensor_sets = [[name] for name in SENSOR_LIMITS] + [list(SENSOR_LIMITS)]
    episodes = EPISODE_REPEATS * list(product(sensor_sets, SATURATED_SHARES))
    for episode, (names, share) in enumerate(episodes):
        start = rng.integers(max(len(commands) - EPISODE_TICKS, 1))
        signs = {}
        for name in names:
            size = len(getattr(commands[0].state.sensors, name))
            signs[name] = rng.choice([-1, 1], size) * (rng.random(size) < share)
        first_tick = episode * EPISODE_TICKS
        for tick, command in enumerate(commands[start : start + EPISODE_TICKS], first_tick):
            sensors = _saturated(command.state.sensors, signs)
            state = replace(command.state, tick=tick, mode="active", sensors=sensors)
            target = controller.policy.step(replace(command, state=state))
            if controller.mapper:
                controller.mapper.step(target)


def _saturated(sensors: Sensors, signs: dict[str, Array]) -> Sensors:
    """Return the sensors with each reading set to sign × limit, unless its sign is 0."""
    readings = {
        name: np.where(sign, sign * SENSOR_LIMITS[name], getattr(sensors, name))
        for name, sign in signs.items()
    }
    return replace(sensors, **readings)
