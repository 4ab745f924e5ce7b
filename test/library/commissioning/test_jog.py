"""The choice of the next joint to jog. `test_first_week.py` runs whole jogs."""

from types import SimpleNamespace

import pytest

from tendon_wbc.commissioning.jog import MotorJog
from tendon_wbc.errors import InputError
from tendon_wbc.robot.self_collision import SelfCollisionCheck


def test_a_joint_without_room_is_not_blamed_for_another_joints_collision(x3, monkeypatch):
    colliding, past_its_limit = 0, 1
    pose = x3.limits.mean(axis=0)
    pose[past_its_limit] = x3.limits[1, past_its_limit] + 1.0
    connection = SimpleNamespace(read=lambda: SimpleNamespace(joint_pos=pose, motor_pos=pose))
    monkeypatch.setattr(SelfCollisionCheck, "first_collision", lambda *_: "two links would touch")
    jog = MotorJog(x3, connection, None, 0.15)

    with pytest.raises(InputError, match=f"{x3.joints[past_its_limit]} has no room.*a limit"):
        jog._next_joint([colliding, past_its_limit])
    with pytest.raises(InputError, match=f"{x3.joints[colliding]} has no room.*would touch"):
        jog._next_joint([past_its_limit, colliding])
