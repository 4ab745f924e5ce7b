"""The console's side of the graph. It never waits for an answer, so the stop is never held up."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import Joy
from std_srvs.srv import Trigger
from tendon_wbc_msgs.action import PlayMotion
from tendon_wbc_msgs.srv import SetMode, TrialStep

from tendon_wbc.signals import Event, EventKind, StreamStatus, SupervisorStatus
from tendon_wbc.transport import topics
from tendon_wbc_ros.console.bindings import STOP, TRIAL_KEYS, Gamepad
from tendon_wbc_ros.settings import BRIDGE, TRIALS
from tendon_wbc_ros.transport import wire

MODES = {"hold": "hold", "balance": "active", "limp": "limp"}
"""The supervisor's mode that each of these actions asks for."""
SERVICES = {
    "stop": Trigger,
    "reset": Trigger,
    "cancel": Trigger,
    "follow": Trigger,
    "set_mode": SetMode,
    "trial": TrialStep,
    f"{BRIDGE}/set_parameters": SetParameters,
}
LOG_LINES = 8
SILENT_S = 1.0
"""A node that has not been heard for this long has gone silent."""


class GraphClient:
    """Sends an operator's actions to a graph, and keeps what the console shows of it."""

    def __init__(self, node: Node, motions: list[str]) -> None:
        self.motions, self.log = deque(motions), deque[str](maxlen=LOG_LINES)
        self._prefix = node.get_namespace().rstrip("/")
        self._reports: dict[str, tuple[float, dict[str, str]]] = {}
        self._status: tuple[float, SupervisorStatus | None] = (0.0, None)
        self._stream: tuple[float, StreamStatus | None] = (0.0, None)
        self._clients = {name: node.create_client(kind, name) for name, kind in SERVICES.items()}
        self._player = ActionClient(node, PlayMotion, "play_motion")
        self.gamepad = pad = Gamepad()
        self._gamepad_was_lost = False
        node.create_subscription(Joy, "joy", lambda joy: self.do(pad.pressed(joy.buttons)), 10)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        wire.subscribe(node, topics.EVENTS, self._on_event, depth=LOG_LINES)
        wire.subscribe(node, topics.STATUS, self._on_status)
        wire.subscribe(node, topics.STREAM_STATUS, self._on_stream_status)

    def status(self) -> SupervisorStatus | None:
        """Return the supervisor's state, or None if the bridge has gone silent."""
        heard_at, status = self._status
        return status if time.monotonic() < heard_at + SILENT_S else None

    def stream(self) -> StreamStatus | None:
        """Return the state of the live reference, or None if its node has gone silent."""
        heard_at, status = self._stream
        return status if time.monotonic() < heard_at + SILENT_S else None

    def report(self, name: str) -> dict[str, str] | None:
        """Return a node's diagnostic values, or None if it has gone silent."""
        heard_at, values = self._reports.get(f"{self._prefix}/{name}", (0.0, None))
        return values if time.monotonic() < heard_at + SILENT_S else None

    def ready(self) -> bool:
        """Return whether a stop would reach the bridge."""
        return bool(self._clients["stop"].service_is_ready())

    def watch_gamepad(self) -> None:
        """Cancel the motion once when the gamepad is lost. A stop would drop the robot."""
        lost = self.gamepad.lost
        if lost and not self._gamepad_was_lost and self._clients["cancel"].service_is_ready():
            self._call("gamepad lost, so cancel", "cancel")
        self._gamepad_was_lost = lost

    def do(self, action: str | None) -> None:
        """Carry out the action of a key or a button."""
        if action in (STOP, "reset", "cancel"):
            self._call(action, action.lower())
        elif action in MODES:
            self._call(action, "set_mode", mode=MODES[action])
        elif action in ("off", "on", "feedback"):
            change = Parameter("mapping", value=action).to_parameter_msg()
            self._call(action, f"{BRIDGE}/set_parameters", parameters=[change])
        elif action and action in TRIAL_KEYS.values():
            self._call(action, "trial", word=action)
        elif action == "other motion" and len(self.motions) < 2:
            self.log.append(f"{action}: there is none; start the console with several --motion")
        elif action == "other motion":
            self.motions.rotate(-1)
        elif action in ("play", "force play", "follow") and self.report(TRIALS):
            self.log.append(f"{action}: the trials choose the motions")
        elif action == "follow":
            self._call(action, action)
        elif action in ("play", "force play"):
            self._play(self.motions[0], force=action == "force play")

    def _call(self, action: str, service: str, **request: Any) -> None:
        """Call a service only if it is ready. A queued request would act when nobody expects it."""

        def answered(reply: Any) -> None:
            if hasattr(reply, "results"):
                succeeded, reason = reply.results[0].successful, reply.results[0].reason
            else:
                succeeded, reason = reply.success, reply.message
            self.log.append(f"{action}: {'done' if succeeded else f'refused: {reason}'}")

        client = self._clients[service]
        if client.service_is_ready():
            _then(client.call_async(client.srv_type.Request(**request)), answered)
        else:
            self.log.append(f"{action}: NOT SENT, since nothing serves {self._prefix}/{service}")

    def _play(self, motion: str, force: bool) -> None:
        def ended(reply: Any) -> None:
            outcome, joint_mae = reply.result.reason or "completed", reply.result.joint_mae
            error = "" if math.isnan(joint_mae) else f", joint MAE {joint_mae:.3f} rad"
            self.log.append(f"play: {outcome}{error}")

        def accepted(goal: Any) -> None:
            if goal.accepted:
                _then(goal.get_result_async(), ended)

        if self._player.server_is_ready():
            goal = PlayMotion.Goal(motion=motion, force=force)
            _then(self._player.send_goal_async(goal), accepted)
        else:
            self.log.append("play: NOT SENT, since no policy is running")

    def _on_diagnostics(self, array: DiagnosticArray) -> None:
        for status in array.status:
            values = {pair.key: pair.value for pair in status.values} | {"message": status.message}
            self._reports[status.name] = time.monotonic(), values

    def _on_status(self, status: SupervisorStatus) -> None:
        self._status = time.monotonic(), status

    def _on_stream_status(self, status: StreamStatus) -> None:
        self._stream = time.monotonic(), status

    def _on_event(self, event: Event) -> None:
        if event.kind not in (EventKind.MODE, EventKind.SWITCH, EventKind.EXCITED):
            self.log.append(f"{event.kind}: {event.detail}")


def _then(future: Any, callback: Callable[[Any], None]) -> None:
    """Call back with the future's result once it is done."""
    future.add_done_callback(lambda done: callback(done.result()))
