"""Steps made from a velocity command, and how well the robot follows them."""

import numpy as np
import pytest

from streams import PLAY_TICK, mean_velocity, random_sticks, walk
from tendon_wbc.motion import clip
from tendon_wbc.motion.walking import WalkingGenerator, limited


@pytest.mark.parametrize("command", [(0.5, 0, 0), (0, 0.2, 0), (0, 0, 0.6)])
def test_the_robot_walks_at_the_commanded_velocity_and_then_stands(command):
    run = walk([np.array(command)] * 300, mapping="on")
    assert run.monitor.completed
    axis = np.argmax(command)
    velocity = mean_velocity(run.commands[PLAY_TICK + 80 : PLAY_TICK + 300])
    assert velocity[axis] == pytest.approx(command[axis], rel=0.25)


def test_random_commands_never_slide_or_cross_the_feet_and_end_in_the_standing_pose(x3, kinematics):
    generator = WalkingGenerator(kinematics)
    poses = [generator.step(command) for command in [*random_sticks(30, 0), *np.zeros((200, 3))]]
    frames = clip.from_poses("walk", kinematics, *map(np.array, zip(*poses, strict=True))).frames
    clip.require_no_jumps(frames.joint_pos, x3, "the walk")
    feet = frames.link_pos_w[:, x3.feet]
    is_down = feet[..., 2] < feet[0, :, 2] + 0.001
    slip = np.linalg.norm(np.diff(feet[..., :2], axis=0), axis=-1)[is_down[1:] & is_down[:-1]]
    assert is_down.any(axis=1).all()
    assert not is_down.all()
    assert np.percentile(slip, 95) < 0.001
    assert np.linalg.norm(feet[:, 0] - feet[:, 1], axis=-1).min() > 0.12
    assert generator.is_standing
    assert np.allclose(frames.joint_pos[-1], x3.default_pos, atol=0.03)


def test_a_command_is_limited_and_one_that_is_tiny_or_not_a_number_means_standing():
    assert np.allclose(limited(np.array([50.0, 0.0, 0.0])), [0.8, 0.0, 0.0])
    assert np.allclose(limited(np.array([-50.0, 0.0, 0.0])), [-0.4, 0.0, 0.0])
    for command in ([0.01, 0.0, 0.0], [np.nan, 0.0, 0.0], [0.5, np.inf, 0.0]):
        assert not limited(np.array(command)).any()
