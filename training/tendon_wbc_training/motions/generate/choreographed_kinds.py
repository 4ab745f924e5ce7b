"""The slow kinds of clip, which always keep a foot flat on the floor.

Each public function writes one kind into a choreography. Its name and its parameters are the keys
of `config/motions.yaml`. Lengths are in leg lengths, angles in rad and times in s.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.generate.choreography import Choreography
from tendon_wbc_training.motions.generate.common import LEFT, RIGHT, SIDES, offset_pose, side_sign

MAX_TURN_PER_STEP_RAD = 0.5
# Arm poses: the left upper arm's and forearm's direction, as forward, outward, up.
AHEAD = np.array([[0.9, 0.15, -0.4], [1.0, 0.0, 0.1]])
OUT = np.array([[0.2, 0.85, -0.5], [0.5, 0.85, -0.1]])
HIGH = np.array([[0.6, 0.45, 0.65], [0.2, 0.2, 0.95]])
GUARD = np.array([[0.35, 0.3, -0.9], [0.8, -0.1, 0.6]])
POINT = np.array([[0.8, 0.55, 0.0], [0.8, 0.5, 0.3]])
WAVE_IN = np.array([[0.6, 0.7, -0.3], [0.35, -0.15, 0.9]])
WAVE_OUT = np.array([[0.55, 0.75, -0.3], [0.3, 0.55, 0.8]])
OPEN = np.array([[0.15, 0.35, -0.9], [0.75, 0.65, 0.05]])


class _Gesture(NamedTuple):
    arm_poses: list[Array]
    both_arms: bool


GESTURES = [
    _Gesture([WAVE_IN, WAVE_OUT, WAVE_IN, WAVE_OUT], both_arms=False),
    _Gesture([POINT, POINT], both_arms=False),
    _Gesture([HIGH, HIGH], both_arms=True),
    _Gesture([GUARD, OPEN], both_arms=True),
    _Gesture([AHEAD, OUT], both_arms=True),
]


def _lift_offset(choreography: Choreography, lift: float) -> Array:
    """Return the peak offset, in m, of a step that rises by `lift` leg lengths."""
    return -lift * choreography.proportions.leg_length * rotation.DOWN


def _swung_arm(choreography: Choreography, angle: float) -> Array:
    """Return the pose of a hanging arm swung forward by `angle`, and its forearm by more."""
    turns = rotation.from_vector(np.outer([angle, 1.3 * angle + 0.1], [0.0, -1.0, 0.0]))
    return rotation.rotate(turns, choreography.proportions.limb_directions[2])


def stand(choreography: Choreography, rng: Generator, seconds: float, sway: float) -> None:
    """Stand, and move the weight by `sway` to the left and then to the right."""
    width = np.ptp(choreography.foot_poses[:, 1]) / choreography.proportions.leg_length
    for side in SIDES:
        choreography.shift_weight(0.5 + side_sign(side) * sway / width, seconds / 3)
        choreography.wait(seconds / 3)
    choreography.relax(seconds / 3)


def gesture(
    choreography: Choreography, rng: Generator, gestures: float, move_time: float, twist: float
) -> None:
    """Make several different gestures. The torso turns by `twist` in the one-armed ones."""
    for choice in rng.permutation(len(GESTURES))[: round(gestures)]:
        poses, both_arms = GESTURES[choice]
        side = int(rng.integers(2))
        torso_twist = 0.0 if both_arms else twist * side_sign(side)
        choreography.move(choreography.torso, move_time, np.array([0.0, 0.0, torso_twist]))
        for index, pose in enumerate(poses):
            seconds = move_time if index == 0 else 0.5 * move_time
            for arm in SIDES if both_arms else (side,):
                choreography.move_arm(arm, seconds, pose + rng.uniform(-0.05, 0.05, pose.shape))
            choreography.wait(seconds)
        choreography.relax(move_time)


def squat(
    choreography: Choreography,
    rng: Generator,
    repeats: float,
    depth: float,
    move_time: float,
    arms: float,
) -> None:
    """Squat by `depth`, with the arms swung forward by about `arms`."""
    for _ in range(round(repeats)):
        choreography.move(
            choreography.crouch, move_time, depth * choreography.proportions.leg_length
        )
        choreography.move(choreography.torso, move_time, np.array([0.0, 1.5 * depth, 0.0]))
        for side in SIDES:
            choreography.move_arm(
                side, move_time, _swung_arm(choreography, arms * (1.0 + 1.2 * depth))
            )
        choreography.wait(move_time + 0.3)
        choreography.relax(move_time)
        choreography.wait(0.3)


def bow(
    choreography: Choreography, rng: Generator, repeats: float, angle: float, move_time: float
) -> None:
    """Bow forward by `angle`."""
    for _ in range(round(repeats)):
        choreography.move(choreography.torso, move_time, np.array([0.0, angle, 0.0]))
        choreography.move(
            choreography.crouch, move_time, 0.02 * angle * choreography.proportions.leg_length
        )
        for side in SIDES:
            choreography.move_arm(side, move_time, _swung_arm(choreography, 0.5 * angle))
        choreography.wait(move_time + 0.5)
        choreography.relax(move_time)
        choreography.wait(0.4)


def walk(
    choreography: Choreography,
    rng: Generator,
    steps: float,
    step_length: float,
    step_time: float,
    turn: float,
    lift: float,
) -> None:
    """Walk, and turn by `turn` at each step.

    The first and last steps are shorter, and one more brings the feet together.
    """
    count = round(steps)
    first_side = int(rng.integers(2))
    base_pose = np.zeros(3)
    choreography.move(choreography.torso, step_time, np.array([0.0, 0.12 * step_length, 0.0]))
    for index in range(count + 1):
        side = (first_side + index) % 2
        if index == count:
            share = 0.0
        elif index in (0, count - 1):
            share = 0.65
        else:
            share = 1.0
        stride = share * step_length
        length = stride * choreography.proportions.leg_length
        heading = base_pose[2] + share * turn
        x = base_pose[0] + length * np.cos(heading)
        y = base_pose[1] + length * np.sin(heading)
        base_pose = np.array([x, y, heading])
        choreography.move_arm(side, step_time, _swung_arm(choreography, -0.8 * stride))
        choreography.move_arm(1 - side, step_time, _swung_arm(choreography, 0.8 * stride))
        choreography.move(choreography.hips_twist, step_time, -0.22 * stride * side_sign(side))
        choreography.step(side, base_pose, step_time, _lift_offset(choreography, lift))
    choreography.relax(step_time)


def turn(
    choreography: Choreography, rng: Generator, angle: float, step_time: float, lift: float
) -> None:
    """Turn on the spot by `angle`."""
    count = max(int(np.ceil(abs(angle) / MAX_TURN_PER_STEP_RAD)), 1)
    for index in range(1, count + 1):
        _step_and_close(
            choreography, angle, np.array([0.0, 0.0, angle * index / count]), step_time, lift
        )
    choreography.relax(step_time)


def side_step(
    choreography: Choreography,
    rng: Generator,
    steps: float,
    step_length: float,
    step_time: float,
    lift: float,
) -> None:
    """Step sideways: to the left if `step_length` is positive."""
    for index in range(1, round(steps) + 1):
        base_pose = np.array([0.0, index * step_length * choreography.proportions.leg_length, 0.0])
        _step_and_close(choreography, step_length, base_pose, step_time, lift)
    choreography.relax(step_time)


def _step_and_close(
    choreography: Choreography, leftward: float, base_pose: Array, seconds: float, lift: float
) -> None:
    """Step to `base_pose` with both feet in turn, the left one first if `leftward` is positive."""
    order = (LEFT, RIGHT) if leftward > 0 else (RIGHT, LEFT)
    for side in order:
        choreography.step(side, base_pose, seconds, _lift_offset(choreography, lift))


def kick(
    choreography: Choreography,
    rng: Generator,
    side: float,
    reach: float,
    height: float,
    seconds: float,
) -> None:
    """Swing one foot forward by `reach` and up by `height`, and put it back."""
    leg = round(side)
    length = choreography.proportions.leg_length
    choreography.move(choreography.crouch, 0.6 * seconds, 0.03 * length)
    choreography.move(choreography.torso, 0.6 * seconds, np.array([0.0, -0.2 * height, 0.0]))
    choreography.move_arm(leg, 0.6 * seconds, OUT)
    choreography.move_arm(1 - leg, 0.6 * seconds, GUARD)
    choreography.step(leg, np.zeros(3), seconds, length * np.array([reach, 0.0, height]))
    choreography.relax(0.6 * seconds)


def dance(
    choreography: Choreography, rng: Generator, phrases: float, beat: float, size: float
) -> None:
    """Dance phrases of four beats, each of which ends where it began."""
    moves = [_sway, _step_touch, _march, _reach_up]
    order = rng.permutation(len(moves))
    for index in range(round(phrases)):
        moves[order[index % len(moves)]](choreography, beat, size)
    choreography.relax(1.5 * beat)


def _bounce(choreography: Choreography, beat: float, size: float) -> None:
    """Dip the hips on the next beat, after a rise before it."""
    depth = 0.07 * size * choreography.proportions.leg_length
    now = choreography.time
    choreography.crouch.move(now, now + 0.5 * beat, 0.4 * depth)
    choreography.crouch.move(now + 0.5 * beat, now + beat, depth)


def _sway(choreography: Choreography, beat: float, size: float) -> None:
    for side in (LEFT, RIGHT) * 2:
        sign = size * side_sign(side)
        choreography.shift_weight(0.5, 0.3 * beat)
        choreography.move(choreography.torso, beat, np.array([-0.12 * sign, 0.05, 0.35 * sign]))
        choreography.move(choreography.hips_twist, beat, -0.12 * sign)
        choreography.move_arm(side, beat, OUT)
        choreography.move_arm(1 - side, beat, GUARD)
        _bounce(choreography, beat, size)
        choreography.wait(beat)


def _reach_up(choreography: Choreography, beat: float, size: float) -> None:
    choreography.shift_weight(0.5, 0.3 * beat)
    for side in SIDES:
        sign = size * side_sign(side)
        choreography.move(
            choreography.torso, 1.6 * beat, np.array([0.18 * sign, 0.0, -0.15 * sign])
        )
        choreography.move(choreography.hips_twist, 1.6 * beat, 0.0)
        choreography.move_arm(side, 1.6 * beat, HIGH)
        choreography.move_arm(1 - side, 1.6 * beat, OPEN)
        for _ in range(2):
            _bounce(choreography, beat, size)
            choreography.wait(beat)


def _step_touch(choreography: Choreography, beat: float, size: float) -> None:
    aside = np.array([0.0, 0.2 * size * choreography.proportions.leg_length, 0.0])
    choreography.move(choreography.torso, beat, np.array([0.0, 0.05, 0.0]))
    choreography.move(choreography.hips_twist, beat, 0.0)
    home = np.zeros(3)
    steps = [(LEFT, aside, OUT), (RIGHT, aside, GUARD), (RIGHT, home, OUT), (LEFT, home, GUARD)]
    for side, base_pose, pose in steps:
        for arm in SIDES:
            choreography.move_arm(arm, beat, pose)
        _bounce(choreography, beat, 0.7 * size)
        choreography.step(side, base_pose, beat, _lift_offset(choreography, 0.07))


def _march(choreography: Choreography, beat: float, size: float) -> None:
    for side in (RIGHT, LEFT) * 2:
        sign = size * side_sign(side)
        choreography.move(choreography.torso, beat, np.array([0.0, 0.03, 0.18 * sign]))
        choreography.move(choreography.hips_twist, beat, 0.0)
        choreography.move(choreography.crouch, beat, 0.02 * choreography.proportions.leg_length)
        choreography.move_arm(1 - side, beat, GUARD)
        choreography.move_arm(side, beat, _swung_arm(choreography, -0.2))
        choreography.step(side, np.zeros(3), beat, _lift_offset(choreography, 0.14 * size))


def wander(
    choreography: Choreography,
    rng: Generator,
    steps: float,
    step_length: float,
    step_time: float,
    lift: float,
    crouch: float,
    size: float,
) -> None:
    """Take steps that drift through every direction, under random poses of the upper body."""
    length = choreography.proportions.leg_length
    base_pose = np.zeros(3)
    side = int(rng.integers(2))
    ahead = 0.0
    for index in range(round(steps)):
        if index % 2 == 0:
            _move_to_random_pose(choreography, rng, 2.0 * step_time, crouch, size)
            turning, aside = rng.uniform(-1.0, 1.0, 2) * [0.4, 0.15]
        ahead += np.clip(step_length * rng.uniform(0.5, 1.0) - ahead, -0.2, 0.2)
        # Only the foot on that side steps aside or turns, so the legs never cross.
        leftward = aside if aside * side_sign(side) > 0.0 else 0.0
        base_pose = offset_pose(base_pose, length * np.array([ahead, leftward, 0.0]))
        if turning * side_sign(side) > 0.0:
            base_pose[2] += turning
        choreography.step(side, base_pose, step_time, _lift_offset(choreography, lift))
        side = 1 - side
    choreography.step(side, base_pose, step_time, _lift_offset(choreography, lift))
    choreography.relax(2.0 * step_time)


def _move_to_random_pose(
    choreography: Choreography, rng: Generator, seconds: float, crouch: float, size: float
) -> None:
    """Move the torso, the hips' height, the arms and the wrists to a pose that `size` scales."""
    robot = choreography.proportions.robot
    lean = size * rng.uniform([-0.15, -0.1, -0.5], [0.15, 0.4, 0.5])
    choreography.move(choreography.torso, seconds, lean)
    depth = choreography.proportions.leg_length * rng.uniform(min(crouch, 0.0), crouch)
    choreography.move(choreography.crouch, seconds, depth)
    offsets = size * (rng.uniform(robot.sweep[0], robot.sweep[1]) - robot.default_pos)
    choreography.move(choreography.posture, seconds, robot.default_pos + offsets)
    poses = [AHEAD, OUT, HIGH, GUARD, POINT, WAVE_OUT, OPEN]
    for side in SIDES:
        raised = poses[rng.integers(len(poses))] + rng.uniform(-0.15, 0.15, (2, 3))
        hanging = _swung_arm(choreography, rng.uniform(-0.5, 0.5))
        choreography.move_arm(side, seconds, raised if rng.random() < 0.6 * size else hanging)


CHOREOGRAPHED_KINDS: dict[str, Callable[..., None]] = {
    kind.__name__: kind
    for kind in (stand, gesture, squat, bow, walk, turn, side_step, kick, dance, wander)
}
