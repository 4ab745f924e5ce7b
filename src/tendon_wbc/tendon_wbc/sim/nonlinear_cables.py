"""Cables that stiffen, rub, creep and drift, and whose ratios vary with the joints' angles.

For cable i, with stiffness k, backlash β and zero b:

    stretch  s = p − b − Σ_j g_ij(q_j) − creep − drift
    tension  f = f_el(s) + h (|f_el| + k β) z

Here p is the motor's angle, g_ij the cable's travel over joint j, f_el the elastic tension, h the
size of the hysteresis, and z Dahl's state, from −1 to 1. The rotor gets −f, and joint j gets
g'_ij(q_j) f. `CableEffects` gives the equation of each effect.
"""

import mujoco
import numpy as np

from tendon_wbc.math.random_streams import RandomStream
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array
from tendon_wbc.sim.plant_config import CableEffects, CableParameters, unit_draws
from tendon_wbc.sim.stepping import STEP_S
from tendon_wbc.sim.transmission import CableTransmission

NOMINAL_STRETCH_RAD = 0.06
"""At this stretch, a stiffening cable pulls as hard as a linear one."""
MAX_STIFFNESS_FACTOR = 3.0
"""A stiffening cable's slope grows to this multiple of k, and is constant from there on."""
PRESLIDING_RAD = 0.015
"""The travel over which the hysteresis reverses its sign, in Dahl's model."""
PRETENSION_SHARE = 0.02
"""The tension that presses an unloaded cable onto its pulleys, as a share of the torque limit."""
CREEP_TIME_S = 2.0
DRIFT_PERIOD_S = 60.0


class NonlinearCables(CableTransmission):
    """Computes each cable's tension in place of MuJoCo's spring. Linear damping stays MuJoCo's."""

    def __init__(
        self, robot: Robot, cables: CableParameters, effects: CableEffects, unit: int, seed: int
    ) -> None:
        super().__init__(robot, cables)
        self._effects = effects
        self._routing = VaryingRouting(robot, cables.matrix, effects, unit)
        count = len(robot.joints)
        phases = RandomStream.CABLE_DRIFT.generator(seed).uniform(-np.pi, np.pi, count)
        self._drift_phase = phases[robot.name_rank]
        self._is_earlier_in_chain = np.zeros((count, count))
        for chain in robot.chains:
            self._is_earlier_in_chain[np.ix_(chain, chain)] = np.tri(len(chain), k=-1)
        self._creep, self._stretch, self._dahl_state = np.zeros((3, count))

    def attach(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        super().attach(model, data)
        model.tendon_stiffness[self._tendons] = 0.0

    def place(self, joint_pos: Array, joint_vel: Array) -> None:
        super().place(joint_pos, joint_vel)
        travel, ratios = self._routing.at(joint_pos)
        self._data.qpos[self.shafts.qpos] = travel + self._rest_length()
        self._data.qvel[self.shafts.dofs] = ratios @ joint_vel
        self._stretch[:] = self._dahl_state[:] = 0.0

    def before_step(self) -> None:
        data, cables, effects = self._data, self.cables, self._effects
        joint_pos = data.qpos[self.joints.qpos]
        travel, ratios = self._routing.at(joint_pos)
        stretch = data.qpos[self.shafts.qpos] - travel - self._rest_length()
        elastic_stretch = self._elastic_stretch(stretch)
        tension = cables.stiffness * elastic_stretch
        load = np.abs(tension)
        if effects.hysteresis:
            # This solves dz = (ds − |ds| z) / PRESLIDING_RAD exactly over the step.
            change = stretch - self._stretch
            share = -np.expm1(-np.abs(change) / PRESLIDING_RAD)
            self._dahl_state += share * (np.sign(change) - self._dahl_state)
            width = effects.hysteresis * (load + cables.stiffness * cables.backlash)
            tension = tension + width * self._dahl_state
        self._stretch = stretch
        self._creep += (effects.creep * elastic_stretch - self._creep) * (STEP_S / CREEP_TIME_S)

        data.qfrc_applied[self.shafts.dofs] -= tension
        data.qfrc_applied[self.joints.dofs] += tension @ ratios
        self._add_pulley_friction(load)
        # The capstan equation: the joints that a cable passes on its way add to its wrap angle.
        wrap_angle = np.pi / 2 + self._is_earlier_in_chain @ np.abs(joint_pos)
        lost_share = -np.expm1(-effects.capstan_friction * wrap_angle)
        pressure = load + PRETENSION_SHARE * self.shaft_torque
        self._model.dof_frictionloss[self.joints.dofs] += lost_share * pressure

    def _rest_length(self) -> Array:
        """Return each cable's zero, moved by creep and drift, in rad."""
        phase = 2.0 * np.pi * self._data.time / DRIFT_PERIOD_S + self._drift_phase
        return self.cables.zero + self._creep + self._effects.drift * np.sin(phase)

    def _elastic_stretch(self, stretch: Array) -> Array:
        """Return f_el / k. With hysteresis, the dead band has rounded corners."""
        backlash, stiffening = self.cables.backlash, self._effects.stiffening
        if self._effects.hysteresis:
            slack = backlash * np.tanh(stretch / np.maximum(backlash, 1e-12))
        else:
            slack = np.clip(stretch, -backlash, backlash)
        taut = stretch - slack
        if not stiffening:
            return taut
        curvature = stiffening / NOMINAL_STRETCH_RAD
        straight_from = (MAX_STIFFNESS_FACTOR - 1.0 + stiffening) / (2.0 * curvature)
        curved = np.minimum(np.maximum(taut, -straight_from), straight_from)
        curved_part = curved * (1.0 - stiffening + curvature * np.abs(curved))
        return curved_part + MAX_STIFFNESS_FACTOR * (taut - curved)


class VaryingRouting:
    """g_ij(q) = C_ij (q + ε (½ sin(2q + φ_i) − ℓ_ij(q))), the travel of cable i over joint j.

    ℓ is the sine's best straight line over the joint's sweep and default pose, so that C stays the
    mean ratio there.
    """

    def __init__(self, robot: Robot, matrix: Array, effects: CableEffects, unit: int) -> None:
        count = len(matrix)
        self._cable, self._joint = cable, joint = np.nonzero(matrix)
        variation = np.where(cable == joint, effects.ratio_variation, effects.coupling_variation)
        self._amplitude = variation * matrix[cable, joint]
        self._phase = np.pi * unit_draws(robot, unit, "ratio phase")[cable]

        ends = np.vstack([robot.sweep, robot.default_pos])[:, joint]
        angles = np.linspace(ends.min(axis=0), ends.max(axis=0), 101)
        sines = 0.5 * np.sin(2.0 * angles + self._phase)
        lines = [np.polyfit(x, y, 1) for x, y in zip(angles.T, sines.T, strict=True)]
        slope, intercept = np.transpose(lines)
        self._linear_ratio = matrix[cable, joint] - self._amplitude * slope
        self._constant = -self._amplitude * intercept
        self._ratios = np.zeros((count, count))

    def at(self, joint_pos: Array) -> tuple[Array, Array]:
        """Return each cable's travel Σ_j g_ij (motors,), and the ratios g' (motors, joints)."""
        angle = joint_pos[self._joint]
        phase = 2.0 * angle + self._phase
        travel = self._linear_ratio * angle + self._constant + 0.5 * self._amplitude * np.sin(phase)
        ratios = self._linear_ratio + self._amplitude * np.cos(phase)
        self._ratios[self._cable, self._joint] = ratios
        return np.bincount(self._cable, travel).astype(float, copy=False), self._ratios
