"""The `play_motion` action. It never blocks: clips load on a thread, and ticks advance goals."""

import math
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.node import Node
from std_srvs.srv import Trigger
from tendon_wbc_msgs.action import PlayMotion

from tendon_wbc.control.referee import Referee
from tendon_wbc.motion import clip
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.signals import PERIOD_S, ReferenceCommand

FEEDBACK_TICKS = 5
ANSWER_S = 0.3


@dataclass
class _Goal:
    handle: Any
    loading: Future[clip.Clip]
    referee: Referee
    clip_ended: bool = False


class PlayMotionServer:
    def __init__(self, node: Node, assembly: Assembly) -> None:
        self._assembly = assembly
        self._stage = assembly.reference
        self._loader = ThreadPoolExecutor(max_workers=1)
        self._loader_kinematics = Kinematics(assembly.robot)
        self._waiting: list[_Goal] = []
        self._playing: _Goal | None = None
        self._results: dict[int, Any] = {}
        self._answered = -math.inf
        self._stopped = False
        self._server = ActionServer(
            node,
            PlayMotion,
            "play_motion",
            execute_callback=self._answer,
            goal_callback=lambda _: GoalResponse.REJECT if self._stopped else GoalResponse.ACCEPT,
            handle_accepted_callback=self._accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        node.create_service(Trigger, "cancel", self._cancel_all)

    def _cancel_all(self, _: Any, response: Any) -> Any:
        """Whoever asked for them."""
        self._end_all("cancelled")
        response.success = True
        return response

    def follow(self, command: ReferenceCommand) -> None:
        """Called after each tick of the stage."""
        if self._playing:
            self._advance(self._playing, command)
        while self._waiting and self._waiting[0].loading.done() and command.state.tick >= 0:
            self._begin(self._waiting.pop(0), command)

    def stop(self) -> None:
        self._end_all("the graph shut down")
        self._stopped = True
        self._loader.shutdown(wait=False, cancel_futures=True)

    def answering(self) -> bool:
        """Whether a result may still be on its way out."""
        return time.monotonic() < self._answered + ANSWER_S

    def _accept(self, handle: Any) -> None:
        loading = self._loader.submit(self._load, handle.request.motion)
        self._waiting.append(_Goal(handle, loading, Referee(self._assembly.kinematics)))

    def _load(self, name: str) -> clip.Clip:
        return clip.load(self._assembly.motion_path(name), self._loader_kinematics)

    def _begin(self, goal: _Goal, command: ReferenceCommand) -> None:
        """A goal that cannot start leaves the one that is playing alone."""
        try:
            loaded = goal.loading.result()
        except Exception as error:  # If this node died of a bad goal, the robot would fall.
            return self._end(goal, str(error))
        if goal.handle.is_cancel_requested:
            return self._end(goal, "cancelled")
        if command.state.mode != "active":
            return self._end(goal, f"the mode is {command.state.mode}, not active")
        if command.state.fallback:
            return self._end(goal, "the supervisor has fallen back; choose a mapping again first")
        if before := self._playing:
            reason = before.referee.failure if before.clip_ended else "another goal took over"
            self._end(before, reason)
        self._stage.play(loaded)
        self._playing = goal
        return None

    def _advance(self, goal: _Goal, command: ReferenceCommand) -> None:
        """Follow a goal through its clip and its way out, until the reference is standing."""
        goal.referee.watch(command)
        current, tick = self._stage.current, command.state.tick
        goal.clip_ended |= current is None or not command.playing
        if goal.handle.is_cancel_requested:
            self._stage.cancel()
            self._end(goal, "cancelled")
        elif goal.clip_ended:
            if goal.referee.failure or self._stage.is_standing:
                self._end(goal, goal.referee.failure)
        elif current and tick % FEEDBACK_TICKS == 0:
            played = max(tick - current.start, 0)
            goal.handle.publish_feedback(
                PlayMotion.Feedback(progress=played / len(current.clip), seconds=played * PERIOD_S)
            )

    def _end_all(self, reason: str) -> None:
        for goal in [*self._waiting, *filter(None, [self._playing])]:
            self._end(goal, reason)
        self._waiting.clear()
        self._stage.cancel()

    def _end(self, goal: _Goal, reason: str | None) -> None:
        """rclpy sends a result only from an execute callback, so one is run now for that alone."""
        errors = goal.referee.errors()
        result = PlayMotion.Result(
            completed=reason is None,
            reason=reason or "",
            joint_mae=math.nan if errors.joint_mae is None else errors.joint_mae,
            torso_error_deg=math.nan if errors.torso_error_deg is None else errors.torso_error_deg,
        )
        self._results[id(goal.handle)] = result
        goal.handle.execute()
        self._answered = time.monotonic()
        if goal is self._playing:
            self._playing = None

    def _answer(self, handle: Any) -> Any:
        result = self._results.pop(id(handle))
        if handle.is_cancel_requested:
            handle.canceled()
        elif result.completed:
            handle.succeed()
        else:
            handle.abort()
        return result
