from dataclasses import replace

import numpy as np
import pytest

from examples import linear_policy, refusal, reported, run
from tendon_wbc import rotation, shipped
from tendon_wbc.files import read_yaml
from tendon_wbc.motion import clip
from tendon_wbc_training.cli.main import main
from tendon_wbc_training.motions.generate.recipes import Ranges
from tendon_wbc_training.motions.library.manifest import read_manifest
from tendon_wbc_training.tracking.evaluation import FIGURES, cases, errors, gait


@pytest.fixture(scope="module")
def walk(kinematics):
    return clip.load(shipped.MOTIONS.locate("walk"), kinematics).frames


def test_the_errors_of_a_robot_that_is_elsewhere_turned_and_low(x3, walk):
    turn, anchor = rotation.about_z(-0.3), walk.link_pos_w[:, [x3.anchor]]
    now = replace(
        walk,
        link_pos_w=anchor + rotation.rotate(turn, walk.link_pos_w - anchor) + [0.12, 0, -0.05],
        link_quat_w=-rotation.multiply(turn, walk.link_quat_w),
        link_lin_vel_w=walk.link_lin_vel_w + np.array([0.3, 0.4, 0]),
    )
    actions = np.array([[0.0, 0], [1, 2], [1, 2], [1, 1]])
    assert errors(x3, now, walk, actions) == pytest.approx(
        {
            "anchor_position_error": 0.13,
            "anchor_yaw_error": 0.3,
            "link_position_error": 0.05,
            "link_velocity_error": 0.5,
            "action_rate": 6 / 4,
        }
    )


def test_a_shuffle_is_told_from_a_walk(x3, walk):
    floor = np.array([0, 0, walk.link_pos_w[:, x3.feet, 2].min()])
    shuffle = replace(walk, link_pos_w=floor + (walk.link_pos_w - floor) * [0.5, 1, 0.25])
    assert gait(x3, shuffle, walk) == pytest.approx({"distance_share": 0.5, "lift_share": 0.25})
    standing = replace(walk, link_pos_w=walk.link_pos_w[:20])
    assert gait(x3, standing, standing) == {"distance_share": None, "lift_share": None}


def test_a_split_is_reported_by_clip_and_by_category(tmp_path, capsys):
    library = tmp_path / "library"
    reported(main, capsys, "motion", "generate", "--kind", "stand", "--count", 2, "--out", library)
    splits = {record.split for record in read_manifest(library).clips}
    absent = next(name for name in ("test", "validation") if name not in splits)
    assert "--split all" in refusal(
        main, capsys, "policy", "eval", "--motion", library, "--split", absent
    )
    result = reported(
        main, capsys, "policy", "eval", "--motion", library, "squat", "--split", "all"
    )
    assert (result["completion"], result["trials"]) == (1, 3)
    assert {name: row["trials"] for name, row in result["categories"].items()} == {
        "stand": 2,
        "squat": 1,
    }
    assert len({case.first_seed for case in cases([library], "all")}) == 2
    squat = result["clips"][-1]
    assert squat["joint_mae"] == pytest.approx(run(plant="rigid", motion=["squat"]).joint_mae)
    assert all(0 < squat[name] < 0.2 for name in list(FIGURES)[:6])


def test_a_fall_is_a_result_and_a_hanging_robot_is_none(tmp_path, capsys):
    still = np.zeros((3, 28)), [{"name": "imu_gyro"}]
    falls = linear_policy(tmp_path / "falls", *still, balances=True).folder
    assert (
        reported(main, capsys, "policy", "eval", "--policy", falls, "--motion", "walk")[
            "completion"
        ]
        == 0
    )
    hangs = linear_policy(tmp_path / "hangs", *still).folder
    assert "does not balance" in refusal(main, capsys, "policy", "eval", "--policy", hangs)


def test_every_unseen_kind_lies_outside_the_training_ranges():
    seen, unseen = (
        read_yaml(Ranges, shipped.SHARE / f"config/{name}.yaml").kinds
        for name in ("motions", "motions-unseen")
    )
    for kind, ranges in seen.items():
        other = unseen[kind]
        apart = [n for n, r in ranges.items() if other[n][0] > r[2] or other[n][2] < r[0]]
        assert len(apart) == 2, kind
