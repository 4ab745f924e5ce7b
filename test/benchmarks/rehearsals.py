"""How often a clip's rehearsal foretells what the robot behind a hardware protocol does.

    PYTHONPATH=test python test/benchmarks/rehearsals.py droidup|topics LIBRARY [EVERY]

Every clip of the library, or each EVERY-th, is requested from a standing robot under Mapping ON, in
lockstep, with a process for each node. One that is refused is then forced. The robot is a unit that
neither the rehearsals nor the mapper's fit have used.
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import rclpy

from hardware_faults import stand_up
from lab import Lab, mapper_relabelled_as_rehearsal, true_calibration
from live_graph import LiveGraph
from tendon_wbc import shipped
from tendon_wbc.robot.description import Robot
from tendon_wbc_ros.transport import network
from tendon_wbc_training.tracking.evaluation import select_clips


def play_all(graph, lab, paths):
    """Request each clip, and return the count of clips by (verdict, whether it completed)."""
    outcomes = Counter()
    stand_up(graph, lab)
    for path in paths:
        result = graph.result(path)
        refused = "fails in the simulator" in result.reason
        if refused:
            result = graph.result(path, force=True)
        outcomes["refused" if refused else "let through", result.completed] += 1
        if refused or not result.completed:
            print(Path(path).stem, f"refused: {refused};", result.reason or "stood", flush=True)
        if not result.completed:
            stand_up(graph, lab)
    return outcomes


def main(protocol, library, every=1):
    paths = [str(case.path.absolute()) for case in select_clips([Path(library)], "all")][
        :: int(every)
    ]
    os.environ.update(network.environment("loopback"))
    rclpy.init()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["XDG_CACHE_HOME"] = scratch
        rehearse = [sys.executable, "-m", "tendon_wbc", "rehearse", "--mapping", "on", *paths]
        subprocess.run(rehearse, stdout=subprocess.DEVNULL, check=False)
        true_calibration(Robot.load(shipped.ROBOTS.locate("x3"))).save(folder / "unit.yaml")
        files = {
            "calibration": str(folder / "unit.yaml"),
            "mapper": mapper_relabelled_as_rehearsal(folder),
        }
        with (
            closing(Lab(protocol, folder)) as lab,
            closing(LiveGraph("/rehearsals", folder / "bag")) as graph,
        ):
            graph.start_process_per_node(lockstep=True, policy="x3", **lab.settings, **files)
            graph.wait_ticks(1)
            outcomes = play_all(graph, lab, paths)
            graph.interrupt()
    for verdict in ("let through", "refused"):
        stood, fell = outcomes[verdict, True], outcomes[verdict, False]
        print(f"Of {stood + fell} clips that were {verdict}, {stood} ended standing.")


if __name__ == "__main__":
    main(*sys.argv[1:])
