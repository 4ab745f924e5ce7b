from types import SimpleNamespace

import numpy as np
import pytest

from tendon_wbc.runtime.settings import Settings
from tendon_wbc.trials.series import Outcome, arm_settings, compare, summarise


def outcome(completed, joint_errors):
    result = SimpleNamespace(completed=completed, reason=None, ticks=len(joint_errors))
    return Outcome("clip", result, np.array([(error, 10 * error) for error in joint_errors]))


def test_errors_cover_the_frames_before_either_arm_fell_and_each_trial_counts_once():
    trials = compare(0, {"off": outcome(False, [2, 4]), "on": outcome(True, [1, 1, 50, 50])})
    trials += compare(1, {"off": outcome(True, [5] * 4), "on": outcome(True, [3] * 4)})
    trials += compare(2, {"off": outcome(True, [9] * 4), "on": outcome(False, [])})
    assert summarise(trials) == {
        "off": {"trials": 3, "completed": 2, "joint_mae": 4, "torso_error_deg": 40},
        "on": {"trials": 3, "completed": 2, "joint_mae": 2, "torso_error_deg": 20},
    }


@pytest.mark.parametrize(("delay_ms", "expected"), [(None, 5), (20, 20)])
def test_the_rigid_arm_keeps_the_delay_and_drops_the_calibration(delay_ms, expected):
    rigid = arm_settings(Settings(calibration="x3-unit1", delay_ms=delay_ms), "rigid")
    assert (rigid.plant, rigid.calibration, rigid.delay_ms) == ("rigid", None, expected)
