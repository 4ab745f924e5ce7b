"""A rehearsal in real time, at the shipped limits, and how soon the stop key reaches the robot.

    PYTHONPATH=test python test/benchmarks/real_time.py droidup|topics

The robot holds, balances and dances under Mapping ON, driven from the console. Then it hangs, and
is stopped ten times. Ticks are counted at the simulated robot, from the key to its damping.
"""

import os
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path
from pkgutil import resolve_name
from shutil import copytree

import rclpy

from examples import edited_yaml
from lab import true_calibration
from live_graph import LiveGraph
from tendon_wbc import shipped
from tendon_wbc.cli.hardware import SERVERS
from tendon_wbc.files import write_yaml
from tendon_wbc.plant.rehearsal import Rehearsal
from tendon_wbc.plant.rig import Rig
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_ros import network
from terminal import Console

STOPS = 10


class Watched(Rehearsal):
    damped_at = None

    def command(self, servo):
        if servo.kd.any() and not servo.kp.any() and self.damped_at is None:
            self.damped_at = time.monotonic()
        super().command(servo)


def keep_time(robot):
    while True:
        robot.keep_time()
        time.sleep(0.002)


def operate(graph, robot, said):
    def do(action):
        robot.begin(action)
        graph.wait(lambda: f"done: {action}" in said)

    console = Console(graph, "--motion", "dance")
    console.shows("mode     limp")
    console.press("h", then="checked: every joint answers")
    do("lower")
    console.press("b", then="mode     active")
    do("slack")
    graph.wait_ticks(100)
    console.press("p", then="joint MAE")
    print("\n".join(line.rstrip() for line in console.text().splitlines() if line.strip()))
    robot.begin("hoist")
    console.press("h", then="mode     hold")
    graph.wait(lambda: "done: hoist" in said)
    ticks = []
    for _ in range(STOPS):
        graph.wait_ticks(25)
        robot.damped_at, pressed = None, time.monotonic()
        console.press(" ", then="fault: emergency stop")
        graph.wait(lambda: robot.damped_at)
        ticks.append((robot.damped_at - pressed) / PERIOD_S)
        console.press("r", then="mode     limp")
        console.press("h", then="mode     hold")
    print(f"Key to damping, in ticks: {min(ticks):.1f} to {max(ticks):.1f}")


def main(protocol):
    os.environ.update(network.environment("loopback"))
    rclpy.init()
    assembly, said = Assembly(Settings(excite=True, unit=4)), []
    unit, rig = true_calibration(assembly.robot), Rig(assembly.robot, *assembly.scene())
    robot = Watched(assembly.robot, rig, unit.wiring, "real time", None, said.append)
    threading.Thread(target=keep_time, args=[robot], daemon=True).start()
    where = 0 if protocol == "droidup" else "/benchmark_robot"
    with (
        tempfile.TemporaryDirectory() as scratch,
        resolve_name(SERVERS[protocol])(robot, where) as own,
    ):
        folder = Path(scratch)
        write_yaml({"format": 1, **own}, folder / "driver.yaml")
        unit.save(folder / "unit.yaml")
        # The shipped mapper, passed off as this unit's.
        manifest = copytree(shipped.MAPPERS.locate("x3"), folder / "mapper") / "manifest.yaml"
        edited_yaml(
            manifest, manifest, lambda m: m["calibration"]["origin"].update(kind="rehearsal")
        )
        files = {"driver_config": "driver.yaml", "calibration": "unit.yaml", "mapper": "mapper"}
        with closing(LiveGraph("/benchmark", folder / "bag")) as graph:
            paths = {name: str(folder / file) for name, file in files.items()}
            graph.start_a_process_a_node(driver=protocol, policy="x3", mapping="on", **paths)
            operate(graph, robot, said)


if __name__ == "__main__":
    main(sys.argv[1])
