"""The `play_motion` action. It never blocks: ticks advance its goals.

A thread loads each clip and, on hardware, waits until it has passed a rehearsal in simulation.
"""

import math
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.node import Node
from std_srvs.srv import Trigger
from tendon_wbc_msgs.action import PlayMotion

from tendon_wbc.control.reference import ReferenceStage, motion_refusal
from tendon_wbc.evaluation.playback import PlaybackMonitor
from tendon_wbc.motion import clip
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime.reference import ReferenceConfig
from tendon_wbc.runtime.rehearsal_gate import RehearsalGate
from tendon_wbc.runtime.settings import ReferenceSettings
from tendon_wbc.signals import PERIOD_S, Event, EventKind, Mapping, ReferenceCommand

FEEDBACK_TICKS = 5
RESULT_DELIVERY_S = 0.3
"""How long a node that is stopping keeps running after a goal ends, to deliver its result."""


@dataclass
class _Goal:
    handle: Any
    monitor: PlaybackMonitor
    loading: Future[clip.Clip] | None = None
    mapping: Mapping = "off"
    """The mapping that the clip is rehearsed with."""


class _TickedActionServer(ActionServer):
    """An action server whose goals can be `executing` with no callback running.

    A callback that waited for its goal's end would make the executor spin, at real-time priority.
    """

    def notify_execute(self, goal_handle: Any, execute_callback: Any) -> None:
        """Run the callback, if one is given, and send what it returns as the goal's result."""
        if execute_callback is not None:
            super().notify_execute(goal_handle, execute_callback)


class PlayMotionServer:
    """Serves `play_motion` and `cancel`. A goal is `accepted` while it loads, then `executing`."""

    def __init__(
        self,
        node: Node,
        settings: ReferenceSettings,
        config: ReferenceConfig,
        stage: ReferenceStage,
    ) -> None:
        self._config, self._stage = config, stage
        self._on_hardware, self._gate = settings.hardware, RehearsalGate(settings, config)
        self._loader = ThreadPoolExecutor(max_workers=1)
        self._loader_kinematics = Kinematics(config.kinematics.robot)
        self._waiting: list[_Goal] = []
        self._playing: _Goal | None = None
        self._last_result_s = -math.inf
        self._stopped = False
        self._rehearsal_names: SimpleQueue[str] = SimpleQueue()
        self._server = _TickedActionServer(
            node,
            PlayMotion,
            "play_motion",
            execute_callback=lambda _: None,  # It never runs, but rclpy requires one.
            goal_callback=lambda _: GoalResponse.REJECT if self._stopped else GoalResponse.ACCEPT,
            handle_accepted_callback=self._accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        node.create_service(Trigger, "cancel", self._cancel_all)

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting or self._playing)

    def update(self, command: ReferenceCommand) -> None:
        """Advance the goals by one tick, after the stage has given this command."""
        if self._playing:
            self._advance(self._playing, command)
        state = command.state
        if state.tick < 0:  # This is a start-up probe, and the run has not begun.
            return
        while not self._rehearsal_names.empty():
            name = self._rehearsal_names.get()
            self._stage.events.append(Event(state.run_id, state.tick + 1, EventKind.REHEARSE, name))
        for goal in list(self._waiting):
            if reason := self._refusal(goal, command):
                self._waiting.remove(goal)
                self._end(goal, reason)
            elif goal.loading is None:
                self._start_loading(goal, command)
        while self._waiting and (loading := self._waiting[0].loading) and loading.done():
            self._begin(self._waiting.pop(0), loading, command)

    def stop(self) -> None:
        """End every goal, and accept no more."""
        self._end_all("the graph shut down")
        self._stopped = True
        self._loader.shutdown(wait=False, cancel_futures=True)

    def is_sending_result(self) -> bool:
        return time.monotonic() < self._last_result_s + RESULT_DELIVERY_S

    def _cancel_all(self, _: Any, response: Any) -> Any:
        """Cancel every goal, whoever sent it, and stop following a stream."""
        self._end_all("cancelled")
        response.success = True
        return response

    def _accept(self, handle: Any) -> None:
        monitor = PlaybackMonitor(self._config.kinematics, self._config.can_fall)
        self._waiting.append(_Goal(handle, monitor))

    def _refusal(self, goal: _Goal, command: ReferenceCommand) -> str | None:
        """Return the reason to end a waiting goal, or None if it may go on waiting.

        A fault ends it, so that it does not start by itself once the fault is cleared.
        """
        if goal.handle.is_cancel_requested:
            return "cancelled"
        return motion_refusal(command.state)

    def _start_loading(self, goal: _Goal, command: ReferenceCommand) -> None:
        goal.mapping = _mapping(command)
        goal.loading = self._loader.submit(self._load, goal)

    def _load(self, goal: _Goal) -> clip.Clip:
        path = self._config.motion_path(goal.handle.request.motion)
        loaded = clip.load(path, self._loader_kinematics)
        if not goal.handle.request.force:
            self._gate.require_passed([path], goal.mapping, self._rehearsal_names.put)
        return loaded

    def _begin(self, goal: _Goal, loading: Future[clip.Clip], command: ReferenceCommand) -> None:
        """Play a goal's clip. A goal that cannot start leaves the one that is playing alone."""
        if self._on_hardware and goal.mapping != _mapping(command):
            self._start_loading(goal, command)  # The mapping has changed, so rehearse again.
            self._waiting.insert(0, goal)
            return
        try:
            loaded = loading.result()
        except Exception as error:  # If this node died of a bad goal, the robot would fall.
            self._end(goal, str(error))
            return
        if self._playing:
            self._end(self._playing, self._playing.monitor.failure or "another goal took over")
        self._stage.play(loaded)
        self._playing = goal
        goal.handle.execute()

    def _advance(self, goal: _Goal, command: ReferenceCommand) -> None:
        """Score one tick of the playing goal, which ends once the robot is back to standing."""
        monitor, current, tick = goal.monitor, self._stage.current, command.state.tick
        monitor.update(command, self._stage.is_standing)
        if goal.handle.is_cancel_requested:
            self._stage.cancel()
            self._end(goal, "cancelled")
        elif current is None or not command.playing:
            if monitor.failure or monitor.completed:
                self._end(goal, monitor.failure)
        elif tick % FEEDBACK_TICKS == 0:
            played_ticks = max(tick - current.start, 0)
            goal.handle.publish_feedback(
                PlayMotion.Feedback(
                    progress=played_ticks / len(current.clip), seconds=played_ticks * PERIOD_S
                )
            )

    def _end_all(self, reason: str) -> None:
        for goal in self._waiting:
            self._end(goal, reason)
        if self._playing:
            self._end(self._playing, reason)
        self._waiting.clear()
        self._stage.cancel()

    def _end(self, goal: _Goal, reason: str | None) -> None:
        """Send a goal's result. With no `reason`, it has completed."""
        errors = goal.monitor.evaluator.errors()
        result = PlayMotion.Result(
            completed=reason is None,
            reason=reason or "",
            joint_mae=math.nan if errors.joint_mae is None else errors.joint_mae,
            torso_error_deg=math.nan if errors.torso_error_deg is None else errors.torso_error_deg,
        )
        self._last_result_s = time.monotonic()
        if goal is self._playing:
            self._playing = None
        else:  # rclpy sends a result only from a goal that it executes.
            goal.handle.execute()
        self._server.notify_execute(goal.handle, partial(_set_final_status, result))


def _set_final_status(result: Any, handle: Any) -> Any:
    if handle.is_cancel_requested:
        handle.canceled()
    elif result.completed:
        handle.succeed()
    else:
        handle.abort()
    return result


def _mapping(command: ReferenceCommand) -> Mapping:
    """Return the mapping in use. Loaded excitation adds its sines to `feedback`."""
    source = command.state.source
    return "feedback" if source == "excitation" else source
