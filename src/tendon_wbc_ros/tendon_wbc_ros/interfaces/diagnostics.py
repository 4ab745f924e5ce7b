"""`/diagnostics`: the supervisor's state, and every node's timing and memory."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.runtime.timing import TickTimer, resident_mb
from tendon_wbc.safety.supervisor import Supervisor
from tendon_wbc.signals import PERIOD_S, PlantState, Timing, ticks
from tendon_wbc.transport import topics
from tendon_wbc_ros.transport import wire

DEPTH, REPORT_TICKS, STALE_TICKS = 10, ticks(0.2), ticks(3.0)


class Diagnostics:
    """The bridge's status comes first. A stage's covers its last second."""

    def __init__(
        self, node: Node, unit: Calibration, supervisor: Supervisor, stopwatch: TickTimer
    ) -> None:
        self._node, self._unit = node, unit
        self._supervisor, self._stopwatch = supervisor, stopwatch
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", DEPTH)
        self._stages: dict[str, tuple[int, DiagnosticStatus]] = {}
        self._reported = ""
        wire.subscribe(node, topics.TIMING, self._hear, DEPTH)

    def publish(self, state: PlantState) -> None:
        """Five times a second, and at once for a new mode or cause."""
        supervisor, warnings = self._supervisor.state, self._supervisor.warnings
        message = ": ".join(filter(None, [supervisor.mode, supervisor.cause]))
        message = "; ".join([message, *warnings])
        if state.tick % REPORT_TICKS and message == self._reported:
            return
        self._reported = message
        own = self._status(self._node.get_name(), message, self._own_values(state))
        if supervisor.mode == "fault":
            own.level = DiagnosticStatus.ERROR
        elif supervisor.fallback or supervisor.cause or warnings:
            own.level = DiagnosticStatus.WARN
        for tick, status in self._stages.values():
            if state.tick > tick + STALE_TICKS:
                status.level, status.message = DiagnosticStatus.STALE, "silent"
        report = DiagnosticArray(status=[own, *(status for _, status in self._stages.values())])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _own_values(self, state: PlantState) -> dict[str, Any]:
        stopwatch, measured = self._stopwatch, state.sensors.joint_pos
        astray = np.abs(measured - self._unit.joint_pos(state.last_command))
        return {
            "mode": self._supervisor.state.mode,
            "source": self._supervisor.state.source,
            "worst_joint": self._unit.robot.joints[astray.argmax()],
            "worst_joint_rad": f"{astray.max():.3f}",
            "missed_deadlines": stopwatch.missed_deadlines,
            **{f"latency_ms_{key}": value for key, value in stopwatch.latency_ms().items()},
            "jitter_ms": stopwatch.jitter_ms(),
            "memory_mb": resident_mb(),
        }

    def _hear(self, timing: Timing) -> None:
        if timing.node != self._node.get_name() and len(timing.latency_ms) > 1:
            values = {
                "latency_ms_p50": float(np.sort(timing.latency_ms)[len(timing.latency_ms) // 2]),
                "latency_ms_max": float(timing.latency_ms.max()),
                "jitter_ms": float(np.nanmean((timing.period_ms - 1e3 * PERIOD_S) ** 2) ** 0.5),
                "memory_mb": timing.memory_mb,
            }
            self._stages[timing.node] = timing.tick, self._status(timing.node, "running", values)

    def _status(self, node: str, message: str, values: Mapping[str, Any]) -> DiagnosticStatus:
        rounded = {key: round(v, 2) if isinstance(v, float) else v for key, v in values.items()}
        return DiagnosticStatus(
            name=f"{self._node.get_namespace().rstrip('/')}/{node}",
            hardware_id=self._unit.robot.name,
            message=message,
            values=[KeyValue(key=key, value=str(value)) for key, value in rounded.items()],
        )
