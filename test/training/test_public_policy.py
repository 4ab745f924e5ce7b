"""A policy that others trained, on the G1 from its vendor's file."""

import pytest

from examples import run
from tendon_wbc_training.cli.main import main


@pytest.fixture(scope="module")
def g1(public_data, tmp_path_factory):
    out = str(tmp_path_factory.mktemp("g1") / "dance")
    folder = str(public_data / "policies" / "dance_102")
    span = ["--fps", "60", "--start", "2.8", "--end", "24"]
    assert main(["policy", "import", folder, *span, "--out", out]) == 0
    return {"robot": "g1", "model": str(public_data / "robots" / "g1.xml"), "policy": out}


def test_it_dances_on_the_rigid_plant(g1):
    result = run(plant="rigid", **g1)
    assert (result.completed, result.gantry, result.ticks) == (True, False, 1061)
    assert result.joint_mae <= 0.07


@pytest.mark.parametrize("heading", [123, -180])
def test_it_dances_the_same_at_any_heading(g1, heading):
    options = {"plant": "rigid", "push": 0.3, "seconds": 5} | g1
    expected = run(**options).joint_mae
    assert run(heading=heading, **options).joint_mae == pytest.approx(expected, abs=1e-4)
