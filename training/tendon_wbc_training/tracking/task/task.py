"""The decision process of equation 12, apart from its dynamics.

A tick is `act`, then a step of the dynamics, then `assess`. The environment takes that step in
MuJoCo, and the world-model learner takes it in a network and differentiates the whole tick.
"""

from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from tendon_wbc.control.policy import ActionToTarget
from tendon_wbc.math.alignment import aligned
from tendon_wbc.math.arrays import concatenate
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Frame
from tendon_wbc.sim.randomisation import noise_draw_count
from tendon_wbc_training.tracking.physics.batch import training_model
from tendon_wbc_training.tracking.recipe import Recipe
from tendon_wbc_training.tracking.task import observations, terminations
from tendon_wbc_training.tracking.task.episodes import Episodes
from tendon_wbc_training.tracking.task.feet import feet_kinematics
from tendon_wbc_training.tracking.task.kinematics import BatchKinematics, centre_of_mass
from tendon_wbc_training.tracking.task.observations import ObservationHistory
from tendon_wbc_training.tracking.task.privileged import PRIVILEGED, PrivilegedInputs
from tendon_wbc_training.tracking.task.reference import Reference
from tendon_wbc_training.tracking.task.rewards import Outcome, Rewards
from tendon_wbc_training.tracking.task.state import RobotState
from tendon_wbc_training.tracking.task.tracking_state import MeasuredBody, TrackingState
from tendon_wbc_training.tracking.tensors import as_tensor, columns, flattened


class Assessment(NamedTuple):
    """The episodes after one tick, their unweighted rewards (robots, terms) and failure margins."""

    episodes: Episodes
    rewards: Tensor
    margins: Tensor


class TrackingTask:
    """The actions, observations, rewards and terminations of a batch, as pure functions."""

    def __init__(self, recipe: Recipe, robot: Robot, device: str) -> None:
        self.recipe, self.robot, self.device = recipe, robot, device
        self.model = model = training_model(robot, recipe.physics)
        bodies = [model.body(name).id for name in [*robot.links, robot.description.imu.link]]
        self._links = BatchKinematics(model, robot.joints, bodies, [centre_of_mass(model)], device)
        self.feet = feet_kinematics(model, robot, device)
        self.targets = ActionToTarget(
            recipe.manifest(robot, {}), robot, partial(as_tensor, device=device)
        )
        self.soft_limits = as_tensor(recipe.soft_limits(robot), device)
        self.actor_history = ObservationHistory(recipe.actor.observation, robot, device)
        self.critic_history = ObservationHistory(recipe.critic.observation, robot, device)
        self.rewards = Rewards(recipe.rewards, recipe.reward_kernel, device)
        self._default_pos = as_tensor(robot.default_pos, device)
        self._privileged = [PRIVILEGED[name].read for name in recipe.critic.privileged]
        self._randomisation = recipe.randomisation

    def act(self, episodes: Episodes, action: Tensor) -> tuple[Episodes, Tensor]:
        """Send a bounded action, and return the joint target as the servos get it.

        That target is late by the robot's delay, and off by its mapping residual.
        """
        joints, slots = action.shape[1], episodes.delay.shape[1]
        newest = self.targets.position(action, episodes.ref_joint_pos)
        in_flight = [newest, *columns(episodes.in_flight, [joints] * slots)[:-1]]
        # `delay` is one-hot over the ages, so this sum picks one target for each robot.
        executed = episodes.mapping_residual
        for age, target in enumerate(in_flight):
            executed = executed + episodes.delay[:, age, None] * target
        return episodes._replace(in_flight=concatenate(in_flight)), executed

    def assess(
        self, episodes: Episodes, action: Tensor, ref_rows: Tensor, noise: Tensor, contacts: Tensor
    ) -> Assessment:
        """Score and observe the state that `action` led to, which `episodes` already holds.

        `noise` comes from `draw_noise`, and `contacts` counts each robot's contacts with itself.
        """
        reference = Reference.unpack(ref_rows, self.robot)
        state = self.compare(episodes.state, reference.frame)
        outcome = Outcome(state, action, episodes.last_action, self.soft_limits, contacts)
        observed = self._observe(episodes._replace(last_action=action), state, reference, noise)
        # In torch 2.11, a compiled function returns the result of `_replace` as an empty tuple.
        return Assessment(Episodes(*observed), self.rewards(outcome), terminations.margins(state))

    def begin(self, episodes: Episodes, ref_rows: Tensor, noise: Tensor) -> Episodes:
        """Return new episodes with their first observations."""
        reference = Reference.unpack(ref_rows, self.robot)
        state = self.compare(episodes.state, reference.frame)
        return self._observe(episodes, state, reference, noise, first=True)

    def draw_noise(self, generator: torch.Generator, scale: float, *batch: int) -> Tensor:
        """Return the draws for sensor noise, (..., robots, draws), at a share of its full range."""
        shape = (*batch[:-1], noise_draw_count(len(self.robot.joints)), batch[-1])
        return (
            torch.empty(shape, device=self.device).uniform_(-scale, scale, generator=generator).mT
        )

    def ref_joint_pos(self, ref_rows: Tensor) -> Any:
        return Reference.unpack(ref_rows, self.robot).frame.joint_pos

    def measure(self, state: RobotState) -> MeasuredBody:
        """Return the motion of the tracked links, the IMU's link and the centre of mass."""
        motion = self._links(state)
        fields: list[Any] = [state.joint_pos, state.joint_vel]
        # These are the links' poses and velocities. The last body is the IMU's link.
        fields += [values[:, :-1] for values in motion[:4]]
        return MeasuredBody(
            frame=Frame(*fields),
            imu_quat_w=motion.quat_w[:, -1],
            imu_ang_vel_w=motion.ang_vel_w[:, -1],
            com_pos_w=motion.point_pos_w[:, 0],
            com_vel_w=motion.point_vel_w[:, 0],
        )

    def compare(self, packed_state: Tensor, ref: Frame) -> TrackingState:
        """Return the robots' measured motion together with their references, raw and aligned."""
        robot, body = self.robot, self.measure(RobotState.unpack(packed_state))
        pos_w, quat_w = aligned(ref, body.frame, robot.anchor)
        return TrackingState(
            robot,
            body,
            ref,
            pos_w,
            quat_w,
            lambda: self.measure(RobotState.of_frame(ref, robot.root)),
        )

    def _observe(
        self,
        episodes: Episodes,
        state: TrackingState,
        reference: Reference,
        noise: Tensor,
        first: bool = False,
    ) -> Episodes:
        exact = observations.exact_inputs(state, self._default_pos, episodes.last_action)
        sensor_noise = self._randomisation.sensor_noise(noise)
        noisy = observations.noisy_inputs(exact, sensor_noise, episodes.encoder_bias)
        actor = self.actor_history.observe(noisy, None if first else episodes.actor_observation)
        critic = self.critic_history.observe(exact, None if first else episodes.critic_observation)
        inputs = PrivilegedInputs(state, reference.preview, episodes)
        privileged = [flattened(read(inputs)) for read in self._privileged]
        return episodes._replace(
            actor_observation=actor,
            critic_observation=concatenate([critic, *privileged]),
            ref_joint_pos=state.ref.joint_pos,
        )
