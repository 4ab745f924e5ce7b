"""What every command owes to someone who has installed no extra."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from examples import refusal
from tendon_wbc.cli.program import EXTRAS, Parser, execute
from tendon_wbc.parallel import worker_pool
from tendon_wbc_training.cli.main import main

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
HEAVY = {"matplotlib", "mcap", "mujoco", "onnxruntime", "rclpy", "rosbags", "scipy"}
HELP = """
import contextlib, pkgutil, sys
with contextlib.suppress(SystemExit):
    pkgutil.resolve_name(sys.argv[1])(["--help"])
print(*sys.modules, file=sys.stderr)
"""
WITHOUT = """
import pkgutil, sys
sys.modules.update(dict.fromkeys(sys.argv[2].split()))
sys.exit(pkgutil.resolve_name(sys.argv[1])(sys.argv[3:]))
"""
OPTIONAL = [module for modules in EXTRAS.values() for module in modules]


@pytest.mark.parametrize("program", PROJECT["scripts"])
def test_help_imports_nothing_heavy(program):
    """Every subcommand's parser is built on the way."""
    words = [sys.executable, "-c", HELP, PROJECT["scripts"][program]]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert f"usage: {program}" in done.stdout
    assert sorted({*HEAVY, *OPTIONAL}.intersection(done.stderr.split())) == []


def test_every_extra_that_a_message_names_exists():
    assert set(EXTRAS) <= set(PROJECT["optional-dependencies"])


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("tendon serve topics", "ROS 2 Jazzy"),
        ("tendon-train bench", "`train` extra"),
        ("tendon-train motion generate --out new", "`import` extra"),
    ],
)
def test_the_first_missing_module_names_the_right_remedy(tmp_path, command, remedy):
    program, *words = command.split()
    absent = " ".join([*OPTIONAL, "rclpy", "builtin_interfaces", "tendon_wbc_msgs"])
    line = [sys.executable, "-c", WITHOUT, PROJECT["scripts"][program], absent, *words]
    done = subprocess.run(line, capture_output=True, text=True, cwd=tmp_path, timeout=120)
    assert (done.returncode, done.stderr.count("\n"), remedy in done.stderr) == (2, 1, True)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["mapper fit bag", "policy train --motion absent", "reproduce"])
def test_what_only_the_export_needs_is_missed_before_the_work(
    capsys, monkeypatch, tmp_path, command
):
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    monkeypatch.setattr("tendon_wbc_training.study.run.minutes_left", None)
    assert "`train` extra" in refusal(main, capsys, *command.split(), "--out", tmp_path / "new")
    assert not any(tmp_path.iterdir())


def test_a_worker_that_misses_a_module_names_its_extra(capsys):
    def handler(_):
        with worker_pool(1) as pool:
            pool.submit(exec, "import sys; sys.modules['mink'] = None; import mink.tasks").result()

    parser = Parser(prog="tendon")
    parser.set_defaults(handler=handler)
    assert "`import` extra" in refusal(lambda words: execute(parser, words), capsys)
