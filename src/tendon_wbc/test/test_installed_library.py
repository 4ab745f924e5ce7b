"""For `colcon test`: the installed library controls the simulated robot, and replays that run.

colcon's interpreter may lack our dependencies, so this runs the installed executable. The project's
full test suite is `make test`.
"""

import json
import subprocess


def tendon(*words):
    return json.loads(subprocess.check_output(["tendon", *map(str, words), "--json"]))


def test_a_walk_completes_and_its_bag_replays(tmp_path):
    result = tendon("run", "--motion", "walk", "--mapping", "on", "--record", tmp_path / "bag")
    assert result["completed"]
    assert result["joint_mae"] < 0.1
    assert tendon("bag", "replay", tmp_path / "bag")["verdict"] == "reproduced"
