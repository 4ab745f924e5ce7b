"""TWIST2's public G1 tracker as a baseline, on the rigid plant and scored as by `policy eval`.

    python test/benchmarks/twist2.py TRACKER.onnx LIBRARY --model g1.xml

Every accepted clip of a G1 library is played from its first state. The tracker runs as its authors
deploy it (https://github.com/amazon-far/TWIST2): with their gains, and with the reference one tick
ahead. Its targets go straight to the servos, because our supervisor's limits are set for our gains.
"""

import argparse
from collections import deque
from pathlib import Path

import numpy as np
from tqdm import tqdm

from tendon_wbc import shipped
from tendon_wbc.cli import text
from tendon_wbc.evaluation.tracking import TrackingEvaluator
from tendon_wbc.files import read_yaml
from tendon_wbc.inference.onnx import OnnxNetwork
from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.motion.tracks import PlacedClip
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime.simulation import FLOOR_CLEARANCE_M
from tendon_wbc.signals import PERIOD_NS, PERIOD_S, PdCommand, PlantState, ReferenceCommand
from tendon_wbc.sim.plant_config import PlantConfig
from tendon_wbc.sim.simulated_robot import Scenario, SimulatedRobot
from tendon_wbc_training.tracking.evaluation import (
    TrialFailure,
    TrialOutcome,
    breakdown,
    select_clips,
)

# The arrays are in the vendor's order of joints, which the shipped G1 description has too.
LEG_POSE = [-0.2, 0.0, 0.0, 0.4, -0.2, 0.0]
LEFT_ARM_POSE, RIGHT_ARM_POSE = ([0.0, roll, 0.0, 1.2, 0.0, 0.0, 0.0] for roll in (0.4, -0.4))
DEFAULT_POS = np.array(2 * LEG_POSE + 3 * [0.0] + LEFT_ARM_POSE + RIGHT_ARM_POSE)
LEG_GAINS = 3 * [(100.0, 2.0)] + [(150.0, 4.0)] + 2 * [(40.0, 2.0)]
ARM_GAINS = 4 * [(40.0, 5.0)] + 3 * [(20.0, 1.0)]
KP, KD = np.array(2 * LEG_GAINS + 3 * [(150.0, 4.0)] + 2 * ARM_GAINS).T
ANKLES = [4, 5, 10, 11]
GYRO_SCALE, JOINT_VEL_SCALE, ACTION_SCALE, ACTION_LIMIT = 0.25, 0.05, 0.5, 10.0
HISTORY_BLOCKS, BLOCK_SIZE = 10, 127
LOOK_AHEAD_TICKS = 1


class Tracker:
    """TWIST2's network with its observation history, for one trial."""

    def __init__(self, network, robot):
        self._network, self._root = network, robot.root
        self._history = deque(np.zeros((HISTORY_BLOCKS, BLOCK_SIZE)), maxlen=HISTORY_BLOCKS)
        self._last_action = np.zeros(len(DEFAULT_POS))

    def step(self, frame, sensors):
        """Return the joint targets (29,) in rad for a reference frame and the robot's sensors."""
        reference = self._reference(frame)
        block = np.concatenate([reference, self._proprioception(sensors)])
        self._last_action = self._network(np.concatenate([block, *self._history, reference]))
        self._history.append(block)
        return DEFAULT_POS + ACTION_SCALE * np.clip(self._last_action, -ACTION_LIMIT, ACTION_LIMIT)

    def _reference(self, frame):
        """Return the root's vx, vy, height, roll, pitch and yaw rate, and the joints: (35,)."""
        quat_w = frame.link_quat_w[self._root]
        vx, vy, _ = rotation.unrotate(quat_w, frame.link_lin_vel_w[self._root])
        _, _, yaw_rate = rotation.unrotate(quat_w, frame.link_ang_vel_w[self._root])
        roll, pitch, _ = rotation.euler(quat_w)
        height = frame.link_pos_w[self._root, 2]
        return np.concatenate([[vx, vy, height, roll, pitch, yaw_rate], frame.joint_pos])

    def _proprioception(self, sensors):
        """Return the robot's part of an observation block: (92,). The IMU is in the pelvis."""
        joint_vel = JOINT_VEL_SCALE * sensors.joint_vel
        joint_vel[ANKLES] = 0.0
        return np.concatenate(
            [
                GYRO_SCALE * sensors.imu_gyro_b,
                rotation.euler(sensors.imu_quat_w)[:2],
                sensors.joint_pos - DEFAULT_POS,
                joint_vel,
                self._last_action,
            ]
        )


def set_down(kinematics, start, plant, seed):
    """Return a simulated robot in a reference frame's state, lifted if it would be in the floor."""
    robot = kinematics.robot
    height = kinematics.resting_height(start.link_quat_w[robot.root], start.joint_pos)
    start.link_pos_w[:, 2] += max(height + FLOOR_CLEARANCE_M - start.link_pos_w[robot.root, 2], 0.0)
    return SimulatedRobot(robot, Scenario(plant, seed=seed), start)


def play(case, network, kinematics, plant):
    """Return the outcome of one clip, from the start and with the seed of `policy eval`."""
    robot, motion = kinematics.robot, clip.load(case.path, kinematics)
    reference = PlacedClip(motion, 0, robot.anchor, 0.0, np.zeros(3))
    simulation = set_down(kinematics, reference.frame(0), plant, case.first_seed)
    tracker = Tracker(network, robot)
    evaluator = TrackingEvaluator(kinematics)
    routing = robot.routing()
    failure = None
    for tick in range(len(motion)):
        sensors = simulation.read()
        state = PlantState(
            1, tick, tick * PERIOD_NS, "active", "off", False, sensors, sensors.motor_pos
        )
        anchor_quat_w = kinematics.measured_anchor(sensors)
        evaluator.update(ReferenceCommand(state, reference.frame(tick), anchor_quat_w, True, True))
        cause = evaluator.failure
        if not np.isfinite(sensors.joint_pos).all():
            cause = "the physics diverged"
        if cause:
            failure = TrialFailure(cause, "clip", tick * PERIOD_S, tick * PERIOD_S)
            break
        ahead = reference.frame(min(tick + LOOK_AHEAD_TICKS, reference.last))
        simulation.write(PdCommand(routing @ tracker.step(ahead, sensors), KP, KD))
        simulation.advance()
    figures = {"joint_mae": evaluator.errors().joint_mae}
    return TrialOutcome(
        case, case.first_seed, "first-state", (tick + 1) * PERIOD_S, failure, figures
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tracker", type=Path, help="TWIST2's .onnx file")
    parser.add_argument("library", type=Path, help="a motion library for the G1")
    parser.add_argument("--model", type=Path, required=True, help="the G1's MJCF")
    arguments = parser.parse_args()

    kinematics = Kinematics(Robot.load(shipped.ROBOTS.locate("g1"), arguments.model))
    network = OnnxNetwork(arguments.tracker)
    plant = read_yaml(PlantConfig, shipped.PLANTS.locate("rigid"))
    clips = tqdm(select_clips([arguments.library], "all"), unit="clip", disable=None)
    results = breakdown([play(case, network, kinematics, plant) for case in clips])
    rows = [
        [
            name,
            f"{summary['completed']}/{summary['trials']}",
            f"{summary['completion']:.1%}",
            text.number(summary["falls_per_minute"], 2),
            text.number(summary["joint_mae"], 3),
        ]
        for name, summary in [*results["categories"].items(), ("all", results)]
    ]
    print(text.table(["motions", "completed", "share", "falls/min", "joint MAE, rad"], rows))


if __name__ == "__main__":
    main()
