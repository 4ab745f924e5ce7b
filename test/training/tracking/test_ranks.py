"""The documented `torchrun` command opens no port beyond the loopback address."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import psutil

DOCS = Path(__file__).parents[3] / "docs" / "training.md"
RANK = """
import sys
from tendon_wbc_training.tracking.learning.ranks import join_ranks

with join_ranks("cpu", 1) as ranks:
    everyone = ranks.gather(ranks.rank)
    if ranks.rank == 0:
        print(everyone, flush=True)
        sys.stdin.readline()
    ranks.gather(None)
"""


def test_the_documented_command_listens_on_loopback_only():
    text = DOCS.read_text().replace("\\\n", " ")
    ((variable, value, options),) = re.findall(
        r"^(\w+)=(\w+) torchrun (.*) --no-python", text, re.M
    )
    assert len(re.findall(r"torchrun +--", text)) == 1
    torchrun = [Path(sys.executable).with_name("torchrun"), *shlex.split(options), "--no-python"]
    with subprocess.Popen(
        [*torchrun, sys.executable, "-c", RANK],
        env=os.environ | {variable: value},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as launcher:
        assert launcher.stdout.readline() == "[0, 1]\n"
        processes = [psutil.Process(launcher.pid), *psutil.Process(launcher.pid).children(True)]
        sockets = [socket for process in processes for socket in process.net_connections("inet")]
        launcher.communicate("\n", timeout=120)
    assert launcher.returncode == 0
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
