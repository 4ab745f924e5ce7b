"""A few seeds of what docs/results.md measures over many."""

import numpy as np
import pytest

from examples import run
from tendon_wbc import shipped
from tendon_wbc.files import read_yaml
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc_training.tracking.evaluation import EvaluationClip, run_trial
from tendon_wbc_training.tracking.learning.checkpoint import Checkpoint
from tendon_wbc_training.tracking.recipe import Recipe

MOTIONS = ["walk", "squat", "dance"]


def test_it_plays_the_three_in_a_row_standing_free():
    result = run(plant="rigid", motion=MOTIONS)
    assert (result.completed, result.gantry) == (True, False)
    assert result.joint_mae < 0.05


@pytest.mark.parametrize("plant", ["rigid", "tendon"])
def test_it_stands_for_a_minute_without_shuffling(x3, plant):
    feet = []

    def log_feet(_):
        feet.append([loop.driver.data.body(name).xpos.copy() for name in x3.description.feet])

    loop = Loop(resolve(Settings(plant=plant, motion=["none"], seconds=60)), on_reference=log_feet)
    assert loop.run_to_end().completed
    forwards, sideways, upwards = np.ptp(feet, axis=0).max(axis=0)
    assert max(forwards, sideways) < 0.02
    assert upwards < 0.005


def test_its_walk_lifts_the_feet_and_goes_the_way():
    case = EvaluationClip("walk", "walk", shipped.MOTIONS.locate("walk"))
    figures = run_trial(case, Settings(plant="rigid", motion=["walk"])).figures
    assert figures["distance_share"] == pytest.approx(1, abs=0.15)
    assert figures["lift_share"] > 0.7


def test_it_withstands_table_2():
    trials = [
        run(plant="rigid", motion=[m], seed=s, randomise=True) for m in MOTIONS for s in range(3)
    ]
    assert sum(trial.completed for trial in trials) >= 8


def test_the_cpu_recipe_is_the_one_that_trained_it(x3):
    folder, recipe = shipped.POLICIES.locate("x3"), read_yaml(Recipe, shipped.RECIPES.locate("cpu"))
    checkpoint = Checkpoint.load(folder)
    checkpoint.require_compatible(recipe, x3, folder)
    first, second = (stage.recipe for stage in checkpoint.record.stages)
    assert (first, second) == (recipe, read_yaml(Recipe, folder / "recipe.yaml"))
