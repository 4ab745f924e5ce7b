"""Starts the graph as users do, in other processes, and talks to it as a ROS client."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from tendon_wbc_msgs.action import PlayMotion
from tendon_wbc_msgs.srv import SetMode

from tendon_wbc.recording.reader import Bag
from tendon_wbc.transport import topics
from tendon_wbc_ros import settings
from tendon_wbc_ros.launching.plan import plan
from tendon_wbc_ros.transport import wire

PATIENCE_S = 120


class LiveGraph:
    """The processes of one graph, which records to `bag`, and a client node in its namespace.

    `applied` holds the applied commands that the client has received, and `heard` the events.
    """

    def __init__(self, namespace, bag):
        self.namespace, self.bag = namespace, bag
        self.node = rclpy.create_node("test", namespace=namespace)
        self.processes = {}
        self.applied = []
        self._player = ActionClient(self.node, PlayMotion, "play_motion")
        wire.subscribe(self.node, topics.APPLIED, self._hear)
        self.received_events = []
        wire.subscribe(self.node, topics.EVENTS, self.received_events.append, depth=100)

    def _hear(self, message):
        if message.tick >= 0:
            self.applied.append(message)

    def start(self, name, command, **options):
        """Start a child process that `interrupt` and `close` will end, and return it."""
        self.processes[name] = subprocess.Popen(list(map(str, command)), **options)
        return self.processes[name]

    def start_in_one_process(self, *words):
        program = Path(sys.executable).with_name("tendon-graph")
        options = ["--namespace", self.namespace, "--record", self.bag, "--json"]
        self.start("graph", [program, *words, *options], stdout=subprocess.PIPE)

    def start_process_per_node(self, recorder_last=False, **options):
        """Start one process per node, with `options` as the `GraphSettings`."""
        planned = plan(settings.GraphSettings(record=str(self.bag), **options))
        for name in planned.nodes:
            if name == settings.RECORDER and recorder_last:
                continue
            self.start_node(name, self.ros_arguments(planned, name))
        if recorder_last:
            self.wait(lambda: self.node.count_publishers(topics.STATE.name))
            self.start_node(settings.RECORDER, self.ros_arguments(planned, settings.RECORDER))

    def ros_arguments(self, planned, node):
        arguments = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        for name, value in settings.parameter_values(planned.settings, node).items():
            arguments += ["-p", f"{name}:={json.dumps(value)}"]
        return arguments

    def start_node(self, name, arguments):
        code = f"from tendon_wbc_ros.nodes.{name} import main; raise SystemExit(main())"
        self.start(name, [sys.executable, "-X", "faulthandler", "-c", code, *arguments])

    def wait(self, condition):
        """Spin until `condition()` is true, and return its value."""
        deadline = time.monotonic() + PATIENCE_S
        while not (value := condition()):
            assert time.monotonic() < deadline, "the graph did not get there"
            self.spin()
        return value

    def spin(self):
        rclpy.spin_once(self.node, timeout_sec=0.02)

    def wait_ticks(self, count):
        self.wait(lambda: self.applied)
        goal = self.applied[-1].tick + count
        self.wait(lambda: self.applied[-1].tick >= goal)

    def wait_for(self, kind, count=1):
        """Wait for `count` events of a kind in all. A trip that comes instead fails the test."""
        for k in range(count):
            self.wait(
                lambda k=k: sum(e.kind == kind for e in self.received_events) > k or self.trips()
            )
        assert kind == "trip" or not self.trips()

    def trips(self):
        """Return the cause of each trip so far."""
        return [event.detail for event in self.received_events if event.kind == "trip"]

    def enter(self, mode):
        reply = self.call(SetMode, "set_mode", mode=mode)
        assert reply.success, reply.message

    def answer(self, future):
        self.wait(future.done)
        return future.result()

    def call(self, kind, name, **request):
        """Call the service `name` of type `kind`, and return its response."""
        client = self.node.create_client(kind, name)
        self.wait(client.service_is_ready)
        return self.answer(client.call_async(kind.Request(**request)))

    def set_mapping(self, value):
        parameters = [Parameter("mapping", value=value).to_parameter_msg()]
        reply = self.call(SetParameters, "motor_bridge/set_parameters", parameters=parameters)
        return reply.results[0]

    def play(self, motion, feedback=None, force=False):
        """Send a goal to play a motion, and return its handle."""
        self.wait(self._player.server_is_ready)
        goal = PlayMotion.Goal(motion=motion, force=force)
        return self.answer(self._player.send_goal_async(goal, feedback))

    def result(self, motion, force=False):
        """Play a motion to its end, and return the result."""
        return self.answer(self.play(motion, force=force).get_result_async()).result

    def summary(self):
        """Wait for a graph in one process to end, and return its `--json` output."""
        out, _ = self.processes["graph"].communicate(timeout=PATIENCE_S)
        return json.loads(out)

    def interrupt(self):
        """Send Ctrl-C to every process at once, and return their exit statuses by name."""
        for process in self.processes.values():
            process.send_signal(signal.SIGINT)
        return {name: _exit_status(process) for name, process in self.processes.items()}

    def events(self):
        """Return the kind and the detail of each event in the bag."""
        return [(event.kind, event.detail) for event in Bag(self.bag).read(topics.EVENTS)]

    def close(self):
        for process in self.processes.values():
            process.kill()
            process.communicate()
        self._player.destroy()
        self.node.destroy_node()


def _exit_status(process):
    """Wait for a process to end. One that hangs is made to print where it is stuck."""
    try:
        return process.wait(PATIENCE_S)
    except subprocess.TimeoutExpired:
        process.send_signal(signal.SIGABRT)
        process.wait(PATIENCE_S)
        raise
