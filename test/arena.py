"""Inflicts the faults of the matrix on a real graph, and judges what reached the driver."""

import os
import resource
import signal
import subprocess
import sys
import time
import uuid
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Empty
from std_srvs.srv import Trigger

import faulty_node
from live_graph import LiveGraph
from tendon_wbc.recording.reader import Bag
from tendon_wbc.replay.report import replay
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import PERIOD_S, JointTarget, MotorCommand, PdCommand
from tendon_wbc.transport import topics
from tendon_wbc_ros.settings import BRIDGE, RECORDER
from tendon_wbc_ros.transport import wire

FAKETIME = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
KINDS = {"warning": ["warning"], "stand": ["fallback"], "damp": ["trip", "shutdown"]}
WATCH_TICKS, INTO_CLIP_TICKS = 75, 100
MARK = 1.25
"""A foreign publisher's kp, against the real one's."""


@dataclass
class Measured:
    ticks: int | None = None
    ms: float | None = None


class Arena(LiveGraph):
    def __init__(self, folder, slower=1, fake_clock=False, **options):
        super().__init__(f"/test_{uuid.uuid4().hex[:8]}", folder / "bag")
        self._folder, self._slower, self.spent = folder, slower, False
        self._config = resolve(Settings(mapping="on"))
        self._environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        self._environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        self.fake_clock, self._lasting = fake_clock, False
        if fake_clock:
            self.step_clock(0)
            self._environment |= {
                "LD_PRELOAD": str(FAKETIME),
                "FAKETIME_TIMESTAMP_FILE": str(folder / "clock"),
                "FAKETIME_CACHE_DURATION": "1",
                "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            }
        self._status, self._stamp_s = "", 0
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._diagnosed, 10)
        self._stop = self.node.create_client(Trigger, "stop")
        self._stop_topic = self.node.create_publisher(Empty, "stop", 1)
        self.start_process_per_node(mapping="on", motion=["none"], **options)
        self.wait_ticks(25)

    def start_node(self, name, arguments):
        command = [sys.executable, "-m", "faulty_node", name, self._slower, self._folder / "driver"]
        with (self._folder / f"{name}.log").open("w") as log:
            options = {"stdin": subprocess.PIPE, "stderr": log, "env": self._environment}
            self.start(name, [*command, *arguments], **options)

    def rows(self):
        data, row = (self._folder / "driver").read_bytes(), faulty_node.row_type(28)
        return np.frombuffer(data, row, len(data) // row.itemsize)

    def inflict(self, fault):
        """Raises AssertionError unless all is as the matrix says."""
        self.spent = True
        assert self.set_mapping("on").successful
        self.wait_ticks(30)
        self.play("dance")
        self.wait_ticks(INTO_CLIP_TICKS)
        seen, self._lasting, self._began = len(self.received_events), False, None
        assert self._status == "active", self._status
        end = fault.begin(self)
        began = self._began or time.monotonic()
        response, *source = fault.response.split()
        measured = Measured()
        if response == "none":
            self.wait_ticks(2 * WATCH_TICKS)
        else:
            measured = self._answer(fault, KINDS[response], seen, began)
        if end:
            end()
        if self.processes[BRIDGE].poll() is None:
            self.wait_ticks(WATCH_TICKS)
            self._require_latched(response, source, seen)
        self._require_limits()
        self.spent = self._lasting or response == "damp"
        return measured

    def _answer(self, fault, kinds, seen, began):
        grave = ["fallback", "trip", *kinds]
        event = self.wait(
            lambda: next((e for e in self.received_events[seen:] if e.kind in grave), None)
        )
        while event.kind == "fallback" and "cable" in event.detail and "trip" in kinds:
            seen += 1  # A cable may pass for slack on its way to broken.
            event = self.wait(
                lambda at=seen: next(
                    (e for e in self.received_events[at:] if e.kind in grave), None
                )
            )
        assert event.kind in kinds, event
        assert fault.cause in event.detail, event
        self.wait(lambda: event.detail in (self._folder / f"{BRIDGE}.log").read_text())
        if event.kind != "shutdown":
            self.wait(lambda: event.detail in self._status)
        if "recorder" not in fault.cause:
            self.wait(lambda: (event.kind, event.detail) in self.events())
        rows = self.rows()
        last = len(rows) - 1 if event.kind == "shutdown" else rows["tick"].searchsorted(event.tick)
        if "trip" in kinds:
            assert not rows["kp"][last:].any()
            assert rows["kd"][last:].all()
        ticks = int((rows["sensed"][: last + 1] > began).sum())
        slowed = self._slower if "recorder" in fault.cause else 1
        assert ticks <= slowed * fault.ticks, f"after {ticks} ticks"
        return Measured(ticks, 1e3 * (rows["written"][last] - began))

    def _require_latched(self, response, source, seen):
        """The fault is over, if it can be. Nothing has resumed, and nothing else has tripped."""
        kinds, now = [event.kind for event in self.received_events[seen:]], self.applied[-1]
        assert not {"play", "switch", "mode", "reset"} & {*kinds}, kinds
        if response == "damp":
            assert now.mode == "fault"
            assert not self.rows()["kp"][-WATCH_TICKS:].any()
        elif response == "stand":
            assert (now.mode, [now.source], "cancel" in kinds) == ("active", source, True)
        else:
            assert (now.mode, now.source, "fallback" in kinds) == ("active", "on", False), kinds

    def _require_limits(self):
        rows, unit = self.rows(), self._config.calibration
        robot, (low, high) = unit.robot, unit.motor_limits
        limits, ratio = robot.description.supervisor, np.abs(np.diag(unit.matrix))
        assert ((low <= rows["position"]) & (rows["position"] <= high)).all()
        for gain, own in (("kp", robot.kp), ("kd", robot.kd)):
            assert ((rows[gain] >= 0) & (rows[gain] <= 1.001 * unit.motor_gain(own))).all()
        stiff = rows[rows["kp"].any(axis=1)]
        steps = np.abs(np.diff(stiff["position"], axis=0))
        assert (steps <= limits.command_speed * robot.speed * ratio * PERIOD_S + 1e-9).all()
        torque = stiff["kp"] * np.abs(stiff["position"] - stiff["motor_pos"])
        assert (torque <= limits.command_torque * robot.torque / ratio + 1e-6).all()

    def _diagnosed(self, report):
        if report.status[0].name == f"{self.namespace}/{BRIDGE}":
            self._status, self._stamp_s = report.status[0].message, report.header.stamp.sec

    def tell(self, node, *words):
        def say(*words):
            self.processes[node].stdin.write(" ".join(map(str, words)).encode() + b"\n")
            self.processes[node].stdin.flush()

        say(*words)
        self._lasting |= words[0] == "robot"
        return lambda: say(words[0], "none")

    def heat(self, joint):
        for _ in range(2):
            self.tell(BRIDGE, "robot", "heat", joint)

    def kill(self, node):
        self.processes[node].kill()
        self._lasting = True

    def freeze(self, node):
        self.processes[node].send_signal(signal.SIGSTOP)

        def thaw():
            self.processes[node].send_signal(signal.SIGCONT)
            self.wait(lambda: "recorder" not in self._status)

        return thaw

    def stall(self):
        """The count begins when it wakes: until then it can do nothing."""
        self.processes[BRIDGE].send_signal(signal.SIGSTOP)
        time.sleep(0.5 * self._slower)
        self._began = time.monotonic()
        self.processes[BRIDGE].send_signal(signal.SIGCONT)

    def fill_disk(self):
        resource.prlimit(self.processes[RECORDER].pid, resource.RLIMIT_FSIZE, (10_000, 10_000))
        self._lasting = True

    def step_clock(self, seconds):
        """For the graph's processes alone."""
        (self._folder / "next").write_text(f"{seconds:+d}")
        (self._folder / "next").replace(self._folder / "clock")
        if self.processes:
            self.wait(lambda: abs(self._stamp_s - time.time() - seconds) < 60)

    def stop(self, how):
        self.wait(lambda: self._stop.service_is_ready())
        self.wait(lambda: self._stop_topic.get_subscription_count() == 2)
        self._began = time.monotonic()
        if how == "topic":
            self._stop_topic.publish(Empty())
        else:
            self._stop.call_async(Trigger.Request())

    def interrupt(self):
        self._began = time.monotonic()
        assert set(super().interrupt().values()) == {0}

    def intrude(self, name):
        """Answers each state at once, and so before the real node, with the right run and tick."""
        robot, unit = self._config.robot, self._config.calibration
        target = name == topics.TARGET.name
        topic = topics.TARGET if target else topics.COMMANDS["on"]
        intruder = wire.TickPublisher(self.node, topic)
        servo = PdCommand(unit.motor_pos(robot.default_pos), MARK * robot.kp, robot.kd)

        def answer(state):
            if target:
                intruder.publish(JointTarget(state, robot.default_pos, MARK * robot.kp, robot.kd))
            else:
                intruder.publish(MotorCommand(state.run_id, state.tick, servo))

        wire.subscribe(self.node, topics.STATE, answer)

        def leave():
            self.wait_ticks(WATCH_TICKS)
            self.node.destroy_subscription([*self.node.subscriptions][-1])
            self.node.destroy_publisher(intruder.publisher)
            self.wait(lambda: "foreign" not in self._status)

        return leave

    def stop_another_graph(self):
        """It has the same topics and another namespace, and runs until it is stopped and damps."""
        with closing(LiveGraph(f"{self.namespace}_other", self._folder / "other")) as other:
            other.start_in_one_process("--lockstep", "--motion", "none", "--seconds", 3600)
            other.wait_ticks(25)
            other.call(Trigger, "stop")
            other.wait(lambda: other.applied[-1].mode == "fault")
        self.spin()


def require_replayed(arena):
    """End the arena's graph. A replay of its bag must decide every response again."""
    if arena.processes[BRIDGE].poll() is None:
        LiveGraph.interrupt(arena)
    recorded = [
        {"tick": event.tick, "kind": event.kind, "detail": event.detail}
        for event in arena.received_events
        if event.kind in ("fallback", "trip")
    ]
    supervisor = replay(Bag(arena.bag))["supervisor"]
    assert (supervisor["responses"], supervisor["first_differing_tick"]) == (recorded, None)
    assert recorded


class Arenas:
    """Keeps a graph for the next fault, unless the last one has spent it."""

    def __init__(self, folder, slower):
        self._folder, self._slower, self.arena = folder, slower, None

    def inflict(self, fault):
        fake_clock = "wall clock" in fault.name
        if self.arena and (self.arena.spent or self.arena.fake_clock != fake_clock):
            self.close()
        if self.arena is None:
            (folder := self._folder / uuid.uuid4().hex[:8]).mkdir()
            self.arena = Arena(folder, self._slower, fake_clock)
        return self.arena.inflict(fault)

    def close(self):
        if self.arena:
            self.arena.close()
        self.arena = None
