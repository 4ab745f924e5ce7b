"""Every `--help` explains each option and ends with an example, and each program has a version."""

import argparse
import os
import shlex
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

import tendon_wbc

PROJECT = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
PROGRAMS = {
    name: import_module(entry_point.partition(":")[0])
    for name, entry_point in PROJECT["scripts"].items()
}


def with_subcommands(parser):
    """Yield the parser, and those of all the groups and commands below it."""
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for subparser in action.choices.values():
                yield from with_subcommands(subparser)


PARSERS = {
    parser.prog: parser
    for module in PROGRAMS.values()
    for parser in with_subcommands(module.make_parser())
}


def printed_example(command, columns, capsys, monkeypatch):
    """Return what follows the heading `example:` in the command's help."""
    monkeypatch.setenv("COLUMNS", str(columns))
    program, *words = command.split()
    with pytest.raises(SystemExit, match="0"):
        PROGRAMS[program].main([*words, "--help"])
    _, example = capsys.readouterr().out.split("\nexample:\n")
    return example


def test_the_walk_reaches_programs_groups_and_commands():
    assert {"tendon-console", "tendon bag", "tendon-train policy eval"} <= PARSERS.keys()


@pytest.mark.parametrize("command", PARSERS)
def test_help_ends_with_an_example_of_that_command_which_parses(command, capsys, monkeypatch):
    example = printed_example(command, 200, capsys, monkeypatch)
    assert printed_example(command, 40, capsys, monkeypatch) == example
    assert example.lstrip().startswith(f"{command} ")
    program, *words = shlex.split(example.replace("\\\n", ""))
    assert callable(PARSERS[program].parse_args(words).handler)


@pytest.mark.parametrize("command", PARSERS)
def test_every_option_is_explained(command):
    unexplained = [
        action.dest
        for action in PARSERS[command]._actions
        if not action.help and not isinstance(action, argparse._SubParsersAction)
    ]
    assert unexplained == []
    assert PARSERS[command].description


@pytest.mark.parametrize("program", PROGRAMS)
def test_each_program_prints_the_installed_version(program, capsys):
    with pytest.raises(SystemExit, match="0"):
        PROGRAMS[program].main(["--version"])
    assert capsys.readouterr().out == f"{program} {PROJECT['version']}\n"


def test_the_version_is_found_under_the_name_that_colcon_installs(tmp_path):
    metadata = tmp_path / "tendon_wbc-9.8.7-py3.12.egg-info"
    metadata.mkdir()
    (metadata / "PKG-INFO").write_text("Metadata-Version: 2.1\nName: tendon_wbc\nVersion: 9.8.7\n")
    search_path = os.pathsep.join([str(tmp_path), str(Path(tendon_wbc.__file__).parents[1])])
    output = subprocess.check_output(
        [sys.executable, "-m", "tendon_wbc", "--version"],
        env=os.environ | {"PYTHONPATH": search_path},
        text=True,
    )
    assert output == "tendon 9.8.7\n"
