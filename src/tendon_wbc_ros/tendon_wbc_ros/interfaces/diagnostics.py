"""Publishes `supervisor_status`, and `/diagnostics` with every node's timing and memory."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.time import Time

from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.runtime.timing import TickTimer, resident_mb
from tendon_wbc.signals import PERIOD_S, PlantState, SupervisorStatus, Timing, ticks
from tendon_wbc.transport import topics
from tendon_wbc_ros.transport import wire

DEPTH = 10
REPORT_TICKS, STALE_TICKS = ticks(0.2), ticks(3.0)
"""The period of the reports, and how long a stage may send no timing before it is `STALE`."""


class Diagnostics:
    """Publishes the bridge's status, followed by each stage's timing over its last second."""

    def __init__(self, node: Node, calibration: Calibration, timer: TickTimer) -> None:
        self._node, self._calibration, self._timer = node, calibration, timer
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", DEPTH)
        self._status_publisher = wire.TickPublisher(node, topics.STATUS)
        self._stages: dict[str, tuple[int, DiagnosticStatus]] = {}
        self._last_reported = ("", "")
        wire.subscribe(node, topics.TIMING, self._on_timing, DEPTH)

    def publish(self, state: PlantState, supervisor: SupervisorStatus) -> None:
        """Report five times a second, and at once when the supervisor's state has changed."""
        summary = supervisor.summary()
        is_due = state.tick % REPORT_TICKS == 0
        if not is_due and (summary, supervisor.source) == self._last_reported:
            return
        self._last_reported = summary, supervisor.source
        self._status_publisher.publish(supervisor)
        bridge = self._status(
            self._node.get_name(), summary, self._bridge_values(state, supervisor)
        )
        if supervisor.mode == "fault":
            bridge.level = DiagnosticStatus.ERROR
        elif supervisor.fallback or supervisor.cause or supervisor.warnings:
            bridge.level = DiagnosticStatus.WARN
        for tick, status in self._stages.values():
            if state.tick > tick + STALE_TICKS:
                status.level, status.message = DiagnosticStatus.STALE, "silent"
        report = DiagnosticArray(status=[bridge, *(status for _, status in self._stages.values())])
        report.header.stamp = Time(nanoseconds=state.time_ns).to_msg()
        self._publisher.publish(report)

    def _bridge_values(self, state: PlantState, supervisor: SupervisorStatus) -> dict[str, Any]:
        commanded = self._calibration.joint_pos(state.last_command)
        errors = np.abs(state.sensors.joint_pos - commanded)
        return {
            "mode": supervisor.mode,
            "source": supervisor.source,
            "worst_joint": self._calibration.robot.joints[errors.argmax()],
            "worst_joint_rad": f"{errors.max():.3f}",
            "missed_deadlines": self._timer.missed_deadlines,
            **{f"latency_ms_{key}": value for key, value in self._timer.latency_ms().items()},
            "jitter_ms": self._timer.jitter_ms(),
            "memory_mb": resident_mb(),
        }

    def _on_timing(self, timing: Timing) -> None:
        if timing.node != self._node.get_name() and len(timing.latency_ms) > 1:
            values = {
                "latency_ms_p50": float(np.sort(timing.latency_ms)[len(timing.latency_ms) // 2]),
                "latency_ms_max": float(timing.latency_ms.max()),
                "jitter_ms": float(np.nanmean((timing.period_ms - 1e3 * PERIOD_S) ** 2) ** 0.5),
                "memory_mb": timing.memory_mb,
            }
            self._stages[timing.node] = timing.tick, self._status(timing.node, "running", values)

    def _status(self, node: str, message: str, values: Mapping[str, Any]) -> DiagnosticStatus:
        return DiagnosticStatus(
            name=f"{self._node.get_namespace().rstrip('/')}/{node}",
            hardware_id=self._calibration.robot.name,
            message=message,
            values=[
                KeyValue(key=key, value=str(round(value, 2) if isinstance(value, float) else value))
                for key, value in values.items()
            ],
        )
