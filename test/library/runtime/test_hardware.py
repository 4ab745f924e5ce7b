"""On hardware nothing is a default, and nothing simulated will do. No test opens a connection."""

import shutil

import pytest

from examples import edited_yaml, refusal
from lab import true_calibration
from tendon_wbc import shipped
from tendon_wbc.cli.main import main
from tendon_wbc.errors import InputError, LinkError
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.run import Run
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.supervisor import SetMode


@pytest.fixture
def on_robot(x3, tmp_path):
    true_calibration(x3, "hardware").save(tmp_path / "unit.yaml")
    return {"driver": "droidup", "policy": "x3", "calibration": str(tmp_path / "unit.yaml")}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"calibration": None}, "no default calibration"),
        ({"driver": "droid", "calibration": None}, "no such driver"),
        ({"policy": None}, "no default policy"),
        ({"mapping": "on"}, "no default mapper"),
        ({"calibration": "x3-unit1"}, "its origin is simulation"),
        ({"mapper": "x3"}, "its origin is simulation, and the calibration's is hardware"),
        ({"seconds": 5}, "`seconds` is the simulator's"),
        ({"cables": False}, "`cables` is the simulator's"),
    ],
)
def test_a_default_or_simulated_setting_is_refused(on_robot, changes, cause):
    with pytest.raises(InputError, match=cause):
        resolve(Settings(**on_robot | changes))


def test_the_shipped_mapper_is_not_loaded_unasked_nor_the_papers_if_asked(on_robot, tmp_path):
    assert resolve(Settings(**on_robot)).sources == ["off"]
    assert resolve(Settings(**on_robot)).first_source == "feedback"

    def edit(content):
        content["calibration"]["origin"]["kind"], content["objective"] = "hardware", "paper"

    manifest = shutil.copytree(shipped.MAPPERS.locate("x3"), tmp_path / "m") / "manifest.yaml"
    edited_yaml(manifest, manifest, edit)
    with pytest.raises(InputError, match="the paper's objective is for simulation only"):
        resolve(Settings(**on_robot, mapper=str(manifest.parent)))


@pytest.mark.parametrize("command", ["run", "trials"])
def test_the_plain_loop_drives_no_robot(capsys, on_robot, command):
    words = [word for name, value in on_robot.items() for word in (f"--{name}", value)]
    assert "through `ros2 launch`" in refusal(main, capsys, command, *words)


def test_a_run_writes_nothing_unasked_never_ends_itself_and_answers_a_lost_connection_with_damping(
    on_robot, x3
):
    class SilentDriver:
        def read(self):
            raise LinkError("no answer")

        def write(self, servo):
            self.last = servo

    run = Run(
        resolve(Settings(**on_robot, excite=True, loaded=True)), driver := SilentDriver(), 1, True
    )
    assert run.bridge.supervisor.state.mode == "limp"
    run.act()
    assert not hasattr(driver, "last")
    run.bridge.submit(SetMode("limp"))
    run.sense(0)
    run.act()
    assert (run.bridge.supervisor.state.cause, driver.last.kp.any()) == (
        "connection: no answer",
        False,
    )
    assert driver.last.kd == pytest.approx(x3.kd, rel=0.1)
    run.ticks = 10**9
    assert not run.is_over()
