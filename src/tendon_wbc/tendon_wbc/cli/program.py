"""What every command shares: errors as one message, and reports as text or JSON."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

from tendon_wbc.errors import TendonError

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
EXTRAS = {
    "droidup": ["grpc", "grpc_tools"],
    "import": ["mink", "onnx"],
    "train": ["mjbatch", "onnxscript", "rsl_rl", "tensorboard", "tensordict", "torch"],
    "view": ["trimesh", "viser"],
    "warp": ["mujoco_warp", "warp"],
}
"""The modules that each brings."""
ROS_ENDINGS = ("rclpy", "_interfaces", "_msgs", "_srvs")


class Parser(argparse.ArgumentParser):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(allow_abbrev=False, **kwargs)

    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: {message}\n")


def user_path(text: str) -> Path:
    """A shell leaves the `~` in `--out=~/a` alone."""
    return Path(os.path.expanduser(text))


def add_command(commands: Any, name: str, summary: str, handler: Any) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    return set_handler(parser, handler)


def set_handler(parser: argparse.ArgumentParser, handler: Any) -> argparse.ArgumentParser:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(handler=handler)
    return parser


def execute(parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> int:
    """A handler may return an exit status. It imports what it needs, so `--help` is quick."""
    arguments = parser.parse_args(argv)
    try:
        return arguments.handler(arguments) or 0
    except TendonError as error:
        message = str(error)
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if not (remedy := _remedy(module)):
            raise
        message = f"this command needs {module}: {remedy}"
    except ImportError as error:
        if not isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise
        return INTERRUPTED  # Ctrl-C while an extension module was loading.
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        message = ": ".join(map(str, filter(None, [error.filename, error.strerror or error])))
    print(printable(f"{parser.prog}: {message}"), file=sys.stderr)
    return BAD_INPUT


def require(*modules: str) -> None:
    """For what is imported only late or in another process: its lack must not cost the work."""
    for module in modules:
        if not find_spec(module):
            raise ModuleNotFoundError(f"No module named {module!r}", name=module)


def _remedy(module: str) -> str | None:
    if module.endswith(ROS_ENDINGS):
        return "run `make setup` in a checkout, with ROS 2 Jazzy sourced or on Linux x86_64"
    for extra, modules in EXTRAS.items():
        if module in modules:
            return f"install tendon-wbc with its `{extra}` extra, or run `make setup` in a checkout"
    return None


def printable(text: str) -> str:
    """A name from a file must not be able to command the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


def report(arguments: argparse.Namespace, content: dict[str, Any], text: str) -> None:
    print(json.dumps(content, allow_nan=False) if arguments.json else printable(text), flush=True)
