"""When the action answers. The server is ticked by hand, with a stub in place of the transport."""

import shutil
from unittest.mock import Mock

import numpy as np
import pytest

from examples import edited_yaml, state
from moving_clips import walk
from tendon_wbc import shipped
from tendon_wbc.motion import clip
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings

play_motion = pytest.importorskip("tendon_wbc_ros.interfaces.play_motion")


class Player:
    """A server whose robot is always as its last reference."""

    def __init__(self, config, motion, transport):
        self.stage, self.robot, self.motion = config.reference.build_stage(), config.robot, motion
        self.server = play_motion.PlayMotionServer(
            Mock(), config.settings, config.reference, self.stage
        )
        self.callbacks = transport.call_args.kwargs
        self.tick, self.pose, self.results = 0, {}, []
        transport.return_value.notify_execute = self.receive_result

    def send_goal(self):
        handle = Mock(is_cancel_requested=False, request=Mock(motion=self.motion))
        self.callbacks["handle_accepted_callback"](handle)

    def receive_result(self, handle, callback):
        self.results.append(callback(handle))

    def step(self, **trouble):
        command = self.stage.step(state(self.robot, self.tick, **self.pose, **trouble))
        self.server.update(command)
        quat_w = command.frame.link_quat_w[self.robot.root]
        self.pose = {"joint_pos": command.frame.joint_pos, "imu_quat_w": quat_w}
        self.tick += 1

    def play_to_the_way_out(self):
        self.send_goal()
        while not any(event.kind == "finish" for event in self.stage.events):
            self.step()
        for _ in range(10):
            self.step()


@pytest.fixture(params=["blend", "steps"])
def player(request, x3, kinematics, tmp_path, monkeypatch):
    policy = shutil.copytree(shipped.POLICIES.locate("x3"), tmp_path / "policy")
    manifest = policy / "manifest.yaml"
    edited_yaml(manifest, manifest, lambda content: content.update(transitions=request.param))
    clip.save(tmp_path / "stride.npz", x3, walk(kinematics, 0.8)[np.arange(20)], x3.links)
    monkeypatch.setattr(play_motion, "_TickedActionServer", transport := Mock())
    config = resolve(Settings(policy=str(policy), motion=["none"]))
    player = Player(config, str(tmp_path / "stride.npz"), transport)
    yield player
    player.server.stop()


def test_the_result_comes_when_the_robot_has_stood_still_for_a_second(player):
    player.play_to_the_way_out()
    while not player.stage.is_standing:
        player.step()
    for _ in range(75):
        player.step(imu_gyro_b=np.array([0.0, 1.0, 0.0]))
    for _ in range(50):
        assert not player.results
        player.step()
    assert [result.completed for result in player.results] == [True]


def test_a_robot_that_trembles_but_stays_up_has_completed(player):
    player.play_to_the_way_out()
    while not player.results:
        player.step(imu_gyro_b=np.array([0.0, 1.0, 0.0]))
    assert player.results[0].completed


def test_a_robot_that_ends_sitting_upright_has_not_completed(player, x3):
    player.play_to_the_way_out()
    while not player.results:
        player.pose["joint_pos"] = x3.default_pos - np.eye(28)[0]
        player.step()
    assert "was not standing" in player.results[0].reason


def test_a_goal_that_is_still_loading_does_not_outlast_a_fallback(player):
    player.send_goal()
    player.step(fallback=True)
    for _ in range(50):
        player.step()
    assert "fallen back" in player.results[0].reason
    assert not player.stage.events


def test_a_failure_on_the_way_out_counts(player):
    player.play_to_the_way_out()
    player.step(fallback=True)
    assert [result.reason for result in player.results] == ["the supervisor fell back to standing"]


def test_a_goal_that_is_taken_over_before_the_robot_stands_has_not_completed(player):
    player.play_to_the_way_out()
    player.send_goal()
    player.step()
    for goal in player.server._waiting:
        goal.loading.result()
    player.step()
    assert [result.reason for result in player.results] == ["another goal took over"]
