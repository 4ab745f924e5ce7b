"""The Makefile refuses a .venv or a ROS that does not fit, and keeps the board's install small."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]


@pytest.fixture
def make(tmp_path):
    """Return a function that runs make in a copy of the checkout's build files."""
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(CHECKOUT / name, tmp_path)
    (tmp_path / "src").symlink_to(CHECKOUT / "src")

    def run(*words, **variables):
        path = os.pathsep.join([str(Path(sys._base_executable).parent), os.defpath])
        environment = {"PATH": path, "PIP_NO_INDEX": "1"} | variables
        return subprocess.run(
            ["make", *words], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


def sourced_ros(folder, distribution):
    """Return the variables of a sourced ROS, which here holds only an empty rclpy."""
    rclpy = folder / distribution / "rclpy"
    (rclpy / "experimental").mkdir(parents=True)
    (rclpy / "__init__.py").touch()
    if distribution != "humble":
        (rclpy / "experimental" / "events_executor.py").touch()
    return {"ROS_DISTRO": distribution, "PYTHONPATH": str(rclpy.parent)}


def assert_refused(done, cause):
    assert (done.returncode, cause in done.stderr, done.stdout) == (2, True, ""), done


@pytest.mark.parametrize("target", ["setup", "board", "demo", "test"])
def test_a_venv_made_before_ros_was_sourced_is_refused(make, tmp_path, target):
    venv.create(tmp_path / ".venv", symlinks=True)
    assert make("check-venv").returncode == 0
    assert_refused(make(target, **sourced_ros(tmp_path, "jazzy")), "before ROS 2 was sourced")


def test_a_venv_serves_only_the_ros_and_the_python_that_it_was_made_for(make, tmp_path):
    venv.create(tmp_path / ".venv", symlinks=True, system_site_packages=True)
    jazzy = sourced_ros(tmp_path, "jazzy")
    (tmp_path / ".venv" / ".sourced").write_text(f"{jazzy['PYTHONPATH']}/rclpy\n")
    assert make("check-venv", **jazzy).returncode == 0
    assert_refused(make("board", **sourced_ros(tmp_path, "kilted")), "made for the ROS 2 in")
    assert_refused(make("setup", "ROS=wheels"), "made for a sourced ROS 2")
    assert_refused(make("setup", "ROS=none", "PYTHON=echo"), "and not from echo")
    (tmp_path / ".venv" / "bin" / "python").unlink()
    assert_refused(make("board", **jazzy), "has lost its interpreter")


def test_an_unusable_ros_is_refused_before_a_venv_is_made(make, tmp_path):
    assert_refused(make("board", **sourced_ros(tmp_path, "humble")), "Humble is not supported")
    assert_refused(make("board", "PYTHON=false", ROS_DISTRO="jazzy"), "cannot import rclpy")
    assert_refused(make("board", "ROS=none"), "needs ROS 2 Jazzy")
    assert not (tmp_path / ".venv").exists()


def test_the_board_gets_the_npu_and_the_driver_but_nothing_for_training(make, tmp_path):
    commands = make("--dry-run", "board", **sourced_ros(tmp_path, "jazzy")).stdout
    extras = ",".join(re.findall(r'--editable "\.\[(.*)\]"', commands)).split(",")
    assert sorted(extras) == ["colcon", "droidup", "rknn"]
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    requirements = [text for extra in extras for text in project["optional-dependencies"][extra]]
    unwanted = re.compile("torch|warp|playwright|tendon-wbc")
    assert list(filter(unwanted.search, [*project["dependencies"], *requirements])) == []
