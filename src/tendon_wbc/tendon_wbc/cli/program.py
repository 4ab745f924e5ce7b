"""What every command shares: help with an example, errors as one message, and text or JSON."""

import argparse
import json
import os
import sys
import textwrap
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

from tendon_wbc.errors import TendonError

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
"""Exit statuses."""
DISTRIBUTION = "tendon-wbc"
"""colcon installs it as `tendon_wbc`, which `importlib.metadata` takes for the same name."""
EXTRAS = {
    "droidup": ["grpc", "grpc_tools"],
    "import": ["mink", "onnx"],
    "train": ["mjbatch", "onnxscript", "rsl_rl", "tensorboard", "tensordict", "torch"],
    "view": ["trimesh", "viser"],
    "warp": ["mujoco_warp", "warp"],
}
"""The modules that each optional extra of the distribution installs."""
ROS_MODULE_ENDINGS = ("rclpy", "_interfaces", "_msgs", "_srvs")
RESUME_HINT = "To go on, give the same command with --resume."

Handler = Callable[[argparse.Namespace], int | None]
"""Carries out a command, and may return an exit status.

It imports what is heavy itself, so that `--help` stays quick.
"""
Subcommands: TypeAlias = "argparse._SubParsersAction[Parser]"


class Parser(argparse.ArgumentParser):
    """A parser that reports bad input in one line, and ends its help with its example, if any."""

    def __init__(self, example: str | None = None, **kwargs: Any) -> None:
        super().__init__(allow_abbrev=False, **kwargs)
        self._example = example

    def format_help(self) -> str:
        if self._example is None:
            return super().format_help()
        # An epilog would be re-wrapped, and could then not be pasted into a shell.
        return f"{super().format_help()}\nexample:\n{textwrap.indent(self._example, '  ')}\n"

    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: {message}\n")


class _PrintVersion(argparse.Action):
    """Prints the version. Unlike argparse's own action, it looks that up only when asked."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import PackageNotFoundError, version

        try:
            print(parser.prog, version(DISTRIBUTION))
        except PackageNotFoundError:
            parser.error(f"{DISTRIBUTION} is not installed, so it has no version")
        parser.exit()


def program_parser(name: str, summary: str, *, example: str) -> Parser:
    """Return the parser of a program that users run. It has `--version`."""
    parser = Parser(prog=name, description=summary, example=example)
    parser.add_argument(
        "--version",
        action=_PrintVersion,
        nargs=0,
        default=argparse.SUPPRESS,
        help="show the installed version and exit",
    )
    return parser


def subcommands_of(parser: Parser) -> Subcommands:
    """Make the parser require a command, and return what `add_command` adds commands to."""
    return parser.add_subparsers(required=True, metavar="COMMAND")


def add_group(commands: Subcommands, name: str, summary: str, *, example: str) -> Subcommands:
    """Add a group of commands, such as `tendon bag`, and return its subcommands."""
    parser = commands.add_parser(name, help=summary, description=summary, example=example)
    return subcommands_of(parser)


def add_command(
    commands: Subcommands, name: str, summary: str, handler: Handler, *, example: str
) -> Parser:
    """Add a command, and return its parser. `example` is a whole command line."""
    parser = commands.add_parser(name, help=summary, description=summary, example=example)
    set_handler(parser, handler)
    return parser


def set_handler(parser: Parser, handler: Handler) -> None:
    """Make `execute` call this handler, and add the option `--json`, which `report` obeys."""
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    parser.set_defaults(handler=handler)


def user_path(text: str) -> Path:
    """Return the path with its `~` expanded, which a shell does not do in `--out=~/a`."""
    return Path(os.path.expanduser(text))


def execute(parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> int:
    """Run the handler of a command line, and return the exit status.

    An error that the user can mend is printed as one message, without a traceback.
    """
    arguments = parser.parse_args(argv)
    try:
        return arguments.handler(arguments) or 0
    except TendonError as error:
        message = str(error)
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        remedy = _how_to_install(module)
        if remedy is None:
            raise
        message = f"this command needs {module}: {remedy}"
    except ImportError as error:
        if not isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise
        return INTERRUPTED  # Ctrl-C came while an extension module was loading.
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes the output at exit, which would raise this error again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except OSError as error:
        cause = error.strerror or str(error)
        message = f"{error.filename}: {cause}" if error.filename else cause
    print(printable(f"{parser.prog}: {message}"), file=sys.stderr)
    return BAD_INPUT


def require_modules(*modules: str) -> None:
    """Raise now if a module is missing that is imported only late, or in another process.

    Its absence would otherwise cost all the work that is done until then.
    """
    for module in modules:
        if not find_spec(module):
            raise ModuleNotFoundError(f"No module named {module!r}", name=module)


def _how_to_install(module: str) -> str | None:
    if module.endswith(ROS_MODULE_ENDINGS):
        return "run `make setup` in a checkout, with ROS 2 Jazzy sourced or on Linux x86_64"
    for extra, modules in EXTRAS.items():
        if module in modules:
            return f"install tendon-wbc with its `{extra}` extra, or run `make setup` in a checkout"
    return None


def printable(text: str) -> str:
    """Replace control characters, so that a name from a file cannot command the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


def report(arguments: argparse.Namespace, content: dict[str, Any], text: str) -> None:
    """Print a command's result: `content` as JSON under `--json`, and else `text`."""
    print(json.dumps(content, allow_nan=False) if arguments.json else printable(text), flush=True)
