"""Joint trajectories as CSV files."""

import numpy as np
import pytest

from tendon_wbc import shipped
from tendon_wbc.errors import TendonError
from tendon_wbc.motion import clip
from tendon_wbc.robot.description import Robot

HEADER = "time,turret,lift,reach\n"


def load(tmp_path, text):
    path = tmp_path / "path.csv"
    path.write_text(text, "utf-8")
    return clip.load_trajectory(path, Robot.load(shipped.ROBOTS.locate("arm"))).frames


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "0,0,0.2,1\n1,0.5,0.2,0\n",
        "reach,note,lift,time,turret\n1,a,0.2,0,0\n0.87,b,0.2,0.13,0.065\n0,c,0.2,1,0.5\n",
        "\ufeffMy path\r\nTime;Turret;Lift;Reach\r\n0;0;0,2;1\r\n0;0;0,2;1\r\n1;0,5;0,2;0\r\n",
        HEADER + "1790000000.25,0,0.2,1\n1790000001.25,0.5,0.2,0\n",
        HEADER + "".join(f"{t},{t / 2},0.2,{1 - t}\n" for t in np.linspace(0, 1, 1001)),
    ],
    ids=["two rows", "uneven and reordered", "spreadsheet", "epoch", "1 kHz"],
)
def test_any_rate_and_layout_give_the_same_frames(tmp_path, text):
    frames, time = load(tmp_path, text), np.linspace(0, 1, 51)
    np.testing.assert_allclose(
        frames.joint_pos, np.c_[time / 2, 0.2 + 0 * time, 1 - time], atol=1e-9
    )
    np.testing.assert_allclose(frames.joint_vel, np.tile([0.5, 0, -1], (51, 1)), atol=1e-6)


def test_the_last_row_is_reached_between_two_ticks(tmp_path):
    frames = load(tmp_path, HEADER + "0,0,0,1\n0.05,0.1,0,1\n")
    np.testing.assert_allclose(frames.joint_pos[:, 0], [0, 0.04, 0.08, 0.1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,turret,lift\n0,0,0\n", "no column for reach"),
        ("turret,lift,reach\n0,0,1\n", "column named time"),
        (HEADER + "0,0,0,1\n1,0,,1\n", "line 3 has no finite value for lift"),
        (HEADER + "0,0,0,1\n1,0,0,1\n0.5,0,0,1\n", "line 4: the time must be later"),
        (HEADER + "0,0,0,1\n0,0.1,0,1\n", "line 3: the time must be later"),
        (HEADER + "".join(f"{20 * k},0,0,1\n" for k in range(100)), "in seconds"),
        (HEADER + "0,0,0,1\n1e12,0,0,1\n", "in seconds"),
        (HEADER + "0,0,10,57\n", "check the units"),
        (HEADER + "0,0,0,1\n0.02,1,0,1\n", "turret jumps"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(TendonError, match=cause):
        load(tmp_path, text)
