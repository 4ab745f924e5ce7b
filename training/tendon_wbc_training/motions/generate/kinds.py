"""The kinds of clip that are written as a score, and always keep a foot flat on the floor.

Their parameters are in `config/motions.yaml`; lengths are in leg lengths.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.generate.score import LEFT, RIGHT, Score

SIDES = (LEFT, RIGHT)
MAX_TURN_PER_STEP = 0.5
# Arm poses: the left upper arm's and forearm's direction, as forward, outward, up.
AHEAD = np.array([[0.9, 0.15, -0.4], [1.0, 0.0, 0.1]])
OUT = np.array([[0.2, 0.85, -0.5], [0.5, 0.85, -0.1]])
HIGH = np.array([[0.6, 0.45, 0.65], [0.2, 0.2, 0.95]])
GUARD = np.array([[0.35, 0.3, -0.9], [0.8, -0.1, 0.6]])
POINT = np.array([[0.8, 0.55, 0.0], [0.8, 0.5, 0.3]])
WAVE_IN = np.array([[0.6, 0.7, -0.3], [0.35, -0.15, 0.9]])
WAVE_OUT = np.array([[0.55, 0.75, -0.3], [0.3, 0.55, 0.8]])
OPEN = np.array([[0.15, 0.35, -0.9], [0.75, 0.65, 0.05]])


def _up(score: Score, lift: float) -> Array:
    return -lift * score.figure.leg_length * rotation.DOWN


def _swung(score: Score, angle: float) -> Array:
    """The hanging arm swung forward, with the forearm going further."""
    turns = rotation.from_vector(np.outer([angle, 1.3 * angle + 0.1], [0.0, -1.0, 0.0]))
    return rotation.rotate(turns, score.figure.directions[2])


def stand(score: Score, rng: Generator, seconds: float, sway: float) -> None:
    width = np.ptp(score.feet[:, 1]) / score.figure.leg_length
    for side in (1.0, -1.0):
        score.lean_on(0.5 + side * sway / width, seconds / 3)
        score.wait(seconds / 3)
    score.relax(seconds / 3)


def gesture(score: Score, rng: Generator, gestures: float, move_time: float, twist: float) -> None:
    repertoire: Sequence[tuple[list[Array], bool]] = [
        ([WAVE_IN, WAVE_OUT, WAVE_IN, WAVE_OUT], False),
        ([POINT, POINT], False),
        ([HIGH, HIGH], True),
        ([GUARD, OPEN], True),
        ([AHEAD, OUT], True),
    ]
    for choice in rng.permutation(len(repertoire))[: round(gestures)]:
        poses, both = repertoire[choice]
        side = int(rng.integers(2))
        look = 0.0 if both else twist * (1.0 if side == LEFT else -1.0)
        score.move(score.torso, move_time, np.array([0.0, 0.0, look]))
        for place, pose in enumerate(poses):
            seconds = 0.5 * move_time if place else move_time
            for arm in SIDES if both else (side,):
                score.arm(arm, seconds, pose + rng.uniform(-0.05, 0.05, pose.shape))
            score.wait(seconds)
        score.relax(move_time)


def squat(
    score: Score, rng: Generator, repeats: float, depth: float, move_time: float, arms: float
) -> None:
    for _ in range(round(repeats)):
        score.move(score.crouch, move_time, depth * score.figure.leg_length)
        score.move(score.torso, move_time, np.array([0.0, 1.5 * depth, 0.0]))
        for side in SIDES:
            score.arm(side, move_time, _swung(score, arms * (1.0 + 1.2 * depth)))
        score.wait(move_time + 0.3)
        score.relax(move_time)
        score.wait(0.3)


def bow(score: Score, rng: Generator, repeats: float, angle: float, move_time: float) -> None:
    for _ in range(round(repeats)):
        score.move(score.torso, move_time, np.array([0.0, angle, 0.0]))
        score.move(score.crouch, move_time, 0.02 * angle * score.figure.leg_length)
        for side in SIDES:
            score.arm(side, move_time, _swung(score, 0.5 * angle))
        score.wait(move_time + 0.5)
        score.relax(move_time)
        score.wait(0.4)


def walk(
    score: Score,
    rng: Generator,
    steps: float,
    step_length: float,
    step_time: float,
    turn: float,
    lift: float,
) -> None:
    """The first and last steps are shorter, and one more brings the feet together."""
    body, count, first = np.zeros(3), round(steps), int(rng.integers(2))
    score.move(score.torso, step_time, np.array([0.0, 0.12 * step_length, 0.0]))
    for index in range(count + 1):
        side = (first + index) % 2
        share = 0.0 if index == count else 0.65 if index in (0, count - 1) else 1.0
        length, heading = share * step_length * score.figure.leg_length, body[2] + share * turn
        body = np.array(
            [body[0] + length * np.cos(heading), body[1] + length * np.sin(heading), heading]
        )
        swing = share * step_length
        score.arm(side, step_time, _swung(score, -0.8 * swing))
        score.arm(1 - side, step_time, _swung(score, 0.8 * swing))
        score.move(score.hips_twist, step_time, 0.22 * swing * (-1.0 if side == LEFT else 1.0))
        score.step(side, body, step_time, _up(score, lift))
    score.relax(step_time)


def turn(score: Score, rng: Generator, angle: float, step_time: float, lift: float) -> None:
    count = max(int(np.ceil(abs(angle) / MAX_TURN_PER_STEP)), 1)
    for index in range(1, count + 1):
        _step_and_close(score, angle, np.array([0.0, 0.0, angle * index / count]), step_time, lift)
    score.relax(step_time)


def side_step(
    score: Score, rng: Generator, steps: float, step_length: float, step_time: float, lift: float
) -> None:
    for index in range(1, round(steps) + 1):
        body = np.array([0.0, index * step_length * score.figure.leg_length, 0.0])
        _step_and_close(score, step_length, body, step_time, lift)
    score.relax(step_time)


def _step_and_close(
    score: Score, leftward: float, body: Array, seconds: float, lift: float
) -> None:
    for side in SIDES if leftward > 0 else SIDES[::-1]:
        score.step(side, body, seconds, _up(score, lift))


def kick(
    score: Score, rng: Generator, side: float, reach: float, height: float, seconds: float
) -> None:
    leg, length = round(side), score.figure.leg_length
    score.move(score.crouch, 0.6 * seconds, 0.03 * length)
    score.move(score.torso, 0.6 * seconds, np.array([0.0, -0.2 * height, 0.0]))
    score.arm(leg, 0.6 * seconds, OUT)
    score.arm(1 - leg, 0.6 * seconds, GUARD)
    score.step(leg, np.zeros(3), seconds, length * np.array([reach, 0.0, height]))
    score.relax(0.6 * seconds)


def dance(score: Score, rng: Generator, phrases: float, beat: float, size: float) -> None:
    """Phrases of four beats, each of which ends where it began."""
    moves = [_sway, _step_touch, _march, _reach]
    order = rng.permutation(len(moves))
    for index in range(round(phrases)):
        moves[order[index % len(moves)]](score, beat, size)
    score.relax(1.5 * beat)


def _bounce(score: Score, beat: float, size: float) -> None:
    """Down on the beat, and up between."""
    depth, now = 0.07 * size * score.figure.leg_length, score.time
    score.crouch.move(now, now + 0.5 * beat, 0.4 * depth)
    score.crouch.move(now + 0.5 * beat, now + beat, depth)


def _sway(score: Score, beat: float, size: float) -> None:
    for side in (LEFT, RIGHT) * 2:
        sign = size * (1.0 if side == LEFT else -1.0)
        score.lean_on(0.5, 0.3 * beat)
        score.move(score.torso, beat, np.array([-0.12 * sign, 0.05, 0.35 * sign]))
        score.move(score.hips_twist, beat, -0.12 * sign)
        score.arm(side, beat, OUT)
        score.arm(1 - side, beat, GUARD)
        _bounce(score, beat, size)
        score.wait(beat)


def _reach(score: Score, beat: float, size: float) -> None:
    score.lean_on(0.5, 0.3 * beat)
    for side in SIDES:
        sign = size * (1.0 if side == LEFT else -1.0)
        score.move(score.torso, 1.6 * beat, np.array([0.18 * sign, 0.0, -0.15 * sign]))
        score.move(score.hips_twist, 1.6 * beat, 0.0)
        score.arm(side, 1.6 * beat, HIGH)
        score.arm(1 - side, 1.6 * beat, OPEN)
        for _ in range(2):
            _bounce(score, beat, size)
            score.wait(beat)


def _step_touch(score: Score, beat: float, size: float) -> None:
    aside = np.array([0.0, 0.2 * size * score.figure.leg_length, 0.0])
    score.move(score.torso, beat, np.array([0.0, 0.05, 0.0]))
    score.move(score.hips_twist, beat, 0.0)
    for side, body, pose in zip(
        (LEFT, RIGHT, RIGHT, LEFT),
        (aside, aside, 0 * aside, 0 * aside),
        (OUT, GUARD) * 2,
        strict=True,
    ):
        for arm in SIDES:
            score.arm(arm, beat, pose)
        _bounce(score, beat, 0.7 * size)
        score.step(side, body, beat, _up(score, 0.07))


def _march(score: Score, beat: float, size: float) -> None:
    for side in (RIGHT, LEFT) * 2:
        sign = size * (1.0 if side == LEFT else -1.0)
        score.move(score.torso, beat, np.array([0.0, 0.03, 0.18 * sign]))
        score.move(score.hips_twist, beat, 0.0)
        score.move(score.crouch, beat, 0.02 * score.figure.leg_length)
        score.arm(1 - side, beat, GUARD)
        score.arm(side, beat, _swung(score, -0.2))
        score.step(side, np.zeros(3), beat, _up(score, 0.14 * size))


def wander(
    score: Score,
    rng: Generator,
    steps: float,
    step_length: float,
    step_time: float,
    lift: float,
    crouch: float,
    size: float,
) -> None:
    """Steps that drift through every direction, while arms, wrists and torso do as they like."""
    robot, length = score.figure.robot, score.figure.leg_length
    body, side = np.zeros(3), int(rng.integers(2))
    ahead = 0.0
    for index in range(round(steps)):
        if index % 2 == 0:
            seconds = 2.0 * step_time
            lean = size * rng.uniform([-0.15, -0.1, -0.5], [0.15, 0.4, 0.5])
            score.move(score.torso, seconds, lean)
            score.move(score.crouch, seconds, length * rng.uniform(min(crouch, 0.0), crouch))
            offsets = size * (rng.uniform(robot.sweep[0], robot.sweep[1]) - robot.default_pos)
            score.move(score.posture, seconds, robot.default_pos + offsets)
            for arm in SIDES:
                poses = [AHEAD, OUT, HIGH, GUARD, POINT, WAVE_OUT, OPEN]
                pose = poses[rng.integers(len(poses))] + rng.uniform(-0.15, 0.15, (2, 3))
                hanging = _swung(score, rng.uniform(-0.5, 0.5))
                score.arm(arm, seconds, pose if rng.random() < 0.6 * size else hanging)
            turning, aside = rng.uniform(-1.0, 1.0, 2) * [0.4, 0.15]
        ahead += np.clip(step_length * rng.uniform(0.5, 1.0) - ahead, -0.2, 0.2)
        leads = 1.0 if side == LEFT else -1.0
        # Only the foot on that side steps aside or turns, so the legs never cross.
        move = length * np.array([ahead, aside * (aside * leads > 0.0), 0.0])
        body = body + rotation.rotate(rotation.about_z(body[2]), move)
        body[2] += turning * (turning * leads > 0.0)
        score.step(side, body, step_time, _up(score, lift))
        side = 1 - side
    score.step(side, body, step_time, _up(score, lift))
    score.relax(2.0 * step_time)


SCORED_KINDS: dict[str, Callable[..., None]] = {
    kind.__name__: kind
    for kind in (stand, gesture, squat, bow, walk, turn, side_step, kick, dance, wander)
}
