"""A series under an operator, as a state machine: waiting, blending, playing, judging.

A real robot cannot measure its height, so the operator says how each trial ended.
"""

from pathlib import Path
from typing import Any, Literal

from tendon_wbc.errors import InputError, RefusedError
from tendon_wbc.evaluation.tracking import TrackingEvaluator
from tendon_wbc.files import sha256
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.signals import AppliedCommand, Mapping, ticks
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic
from tendon_wbc.trials.plan import TrialCondition, read_plan, require_unchanged
from tendon_wbc.trials.results import BAG, VERDICT, VERDICTS, Verdict, save, set_aside, trial_folder

VOID = "void"


class OperatorSession:
    def __init__(self, out: Path, assembly: Assembly) -> None:
        self._out, self._assembly, self._plan = out, assembly, read_plan(out)
        numbers = range(1, len(self._plan.order) + 1)
        self._left = [n for n in numbers if not (trial_folder(out, n) / VERDICT).exists()]
        self._phase: Literal["waiting", "blending", "playing", "judging"] = "waiting"
        self._info: bytes | None = None
        self._applied: AppliedCommand | None = None
        self._bag: BagWriter | None = None
        self._referee = TrackingEvaluator(assembly.kinematics)
        self._blending = self._ticks = 0
        self._failure: str | None = None
        self._remark, self._switched = "", False

    def prompt(self) -> str:
        """It does not name the arm, so that an operator who looks no further judges blind."""
        if not self._left:
            return f"all {len(self._plan.order)} are done: hoist, hold, limp, and `tendon report`"
        motion = self._plan.blocks[self._plan.order[self._left[0] - 1].block].motion
        doing = {
            "waiting": f"balance the robot, then start it{self._remark}",
            "judging": f"give the verdict{f' ({self._failure})' if self._failure else ''}",
        }.get(self._phase, "under way")
        return f"{self._left[0]} of {len(self._plan.order)}, {motion}: {doing}"

    def begin(self) -> Mapping:
        """Gives the mapping to switch to."""
        if not self._left or self._phase != "waiting":
            raise RefusedError(self.prompt())
        if not (self._info and self._applied and self._applied.mode == "active"):
            raise RefusedError("the robot is not balancing")
        arm, motion = self._arm(), self._motion()
        clip = self._assembly.motion_path(motion)
        require_unchanged(arm, self._assembly.hashes | {"motion 1": sha256(clip)})
        self._phase, self._remark, self._switched = "blending", "", False
        self._blending = 2 * ticks(self._assembly.robot.description.supervisor.blend_seconds)
        assert arm.settings.mapping
        return arm.settings.mapping

    def abandon(self, reason: str) -> None:
        """The trial never began, and so counts for nothing."""
        self._phase, self._remark = "waiting", f" (it did not start: {reason})"

    def hear(self, topic: Topic[Any], time_ns: int, data: bytes) -> str | None:
        """Each message of the graph. Gives the motion, when it is time to play it."""
        if self._bag:
            self._bag.write(topic, time_ns, data)
        if topic == topics.RUN_INFO:
            self._info = data
        elif topic == topics.REFERENCE and self._phase == "playing":
            self._referee.watch(cdr.decode(data, topics.REFERENCE.signal))
        elif topic == topics.APPLIED:
            self._applied = applied = cdr.decode(data, topics.APPLIED.signal)
            return self._follow(applied, time_ns)
        return None

    def played(self, failure: str | None) -> None:
        """Take the action's result, which covers the clip and the way back to standing."""
        if self._phase == "playing":
            self._phase, self._failure = "judging", self._failure or failure

    def judge(self, word: str) -> None:
        """A void trial is kept aside, counted, and run again."""
        if word not in VERDICTS:
            raise InputError(f"{word}: give next, or one of {', '.join(VERDICTS)}")
        if self._phase not in ("playing", "judging"):
            raise RefusedError("no trial is waiting for a verdict")
        if word == "completed" and (self._phase == "playing" or self._failure):
            raise RefusedError(f"it did not complete: {self._failure or 'it is still playing'}")
        self.close()
        folder, self._phase = trial_folder(self._out, self._left[0]), "waiting"
        if word == VOID:
            set_aside(folder / BAG, VOID)
            return
        verdict = {
            "completed": word == "completed",
            "reason": None
            if word == "completed"
            else ": ".join(filter(None, [word, self._failure])),
            "ticks": self._ticks,
            "operator": word,
            "voided": sum(len(list(folder.glob(f"{why}-*"))) for why in (VOID, "cut")),
        }
        save(folder, Verdict.model_validate(verdict), self._referee.clip_frames)
        self._left.pop(0)

    def close(self) -> None:
        bag, self._bag = self._bag, None
        if bag:
            bag.close()

    def _follow(self, applied: AppliedCommand, time_ns: int) -> str | None:
        if self._phase in ("waiting", "judging"):
            return None
        own = applied.source == self._arm().settings.mapping
        if self._phase == "playing":
            self._ticks += 1
            if not own:
                self._failure = self._failure or f"the source became {applied.source}"
            return None
        # Once its mapping is in force, a trip counts against the arm, even before the motion.
        self._switched |= own
        self._blending -= self._switched
        if self._blending > 0 and applied.mode == "active" and own == self._switched:
            return None
        folder = trial_folder(self._out, self._left[0])
        set_aside(folder / BAG, "cut")
        assert self._info
        self._bag = BagWriter(folder / BAG, topics.recorded(self._assembly.sources), counted=False)
        self._bag.write(topics.RUN_INFO, time_ns, self._info)
        self._referee = TrackingEvaluator(self._assembly.kinematics, keep_frames=True)
        self._phase, self._ticks, self._failure = "playing", 0, None
        return self._motion()

    def _arm(self) -> TrialCondition:
        slot = self._plan.order[self._left[0] - 1]
        return self._plan.blocks[slot.block].arms[slot.arm]

    def _motion(self) -> str:
        """Empty for the policy's own."""
        return "".join(self._arm().settings.motion)
