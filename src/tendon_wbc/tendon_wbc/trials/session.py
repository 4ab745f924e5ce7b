"""A series of trials with an operator, as a state machine: waiting, blending, playing, judging.

A real robot cannot measure its height, so the operator says how each trial ended.
"""

from pathlib import Path
from typing import Any, Literal

from tendon_wbc.errors import InputError, RefusedError
from tendon_wbc.evaluation.tracking import TrackingEvaluator
from tendon_wbc.files import sha256
from tendon_wbc.inference.folders import Policy
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import AppliedCommand, Mapping, ticks
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.run_metadata import RunMetadata
from tendon_wbc.transport.topics import Topic
from tendon_wbc.trials.plan import TrialCondition, read_plan, require_unchanged
from tendon_wbc.trials.results import (
    BAG_FOLDER,
    CUT,
    VERDICT_FILE,
    VERDICTS,
    VOID,
    TrialVerdict,
    save,
    set_aside,
    trial_folder,
)


class OperatorSession:
    """Leads an operator through the trials that a series in `out` still lacks, and records each."""

    def __init__(self, out: Path, kinematics: Kinematics, policy: Policy) -> None:
        self._out, self._plan = out, read_plan(out)
        self._kinematics, self._policy = kinematics, policy
        numbers = range(1, len(self._plan.order) + 1)
        self._remaining = [n for n in numbers if not (trial_folder(out, n) / VERDICT_FILE).exists()]
        self._phase: Literal["waiting", "blending", "playing", "judging"] = "waiting"
        self._run: RunMetadata | None = None
        self._applied: AppliedCommand | None = None
        self._bag: BagWriter | None = None
        self._evaluator = TrackingEvaluator(kinematics)
        self._blend_ticks_left = self._ticks_played = 0
        self._has_switched = False
        self._failure: str | None = None
        self._remark = ""

    def prompt(self) -> str:
        """Return what the operator is to do. It does not name the mapping, so they judge blind."""
        total = len(self._plan.order)
        if not self._remaining:
            steps = "hold, limp" if self._plan.fixed_base else "hoist, hold, limp"
            return f"all {total} are done: {steps}, and `tendon report`"
        number = self._remaining[0]
        motion = self._plan.blocks[self._plan.order[number - 1].block].motion
        if self._phase == "waiting":
            verb = "activate" if self._plan.fixed_base else "balance"
            task = f"{verb} the robot, then start it{self._remark}"
        elif self._phase == "judging":
            task = f"give the verdict ({self._failure})" if self._failure else "give the verdict"
        else:
            task = "under way"
        return f"{number} of {total}, {motion}: {task}"

    def begin(self) -> Mapping:
        """Start the next trial, and return the mapping that the bridge must switch to."""
        if not self._remaining or self._phase != "waiting":
            raise RefusedError(self.prompt())
        if not (self._run and self._applied and self._applied.mode == "active"):
            raise RefusedError(
                f"the robot is not {'active' if self._plan.fixed_base else 'balancing'}"
            )
        condition, clip_path = self._condition(), self._policy.motion_path(self._motion())
        require_unchanged(condition, self._run.hashes | {"motion 1": sha256(clip_path)})
        self._phase, self._remark, self._has_switched = "blending", "", False
        blend_seconds = self._kinematics.robot.description.supervisor.blend_seconds
        self._blend_ticks_left = 2 * ticks(blend_seconds)
        assert condition.settings.mapping
        return condition.settings.mapping

    def abandon(self, reason: str) -> None:
        """Give up a trial that never began, and so counts for nothing."""
        self._phase, self._remark = "waiting", f" (it did not start: {reason})"

    def receive(self, topic: Topic[Any], time_ns: int, data: bytes) -> str | None:
        """Take in one message of the graph. Return the motion when it is time to play it."""
        if self._bag:
            self._bag.write(topic, time_ns, data)
        if topic == topics.RUN_INFO:
            self._run = RunMetadata(cdr.decode(data, topics.RUN_INFO.signal), "the bridge")
        elif topic == topics.REFERENCE and self._phase == "playing":
            self._evaluator.update(cdr.decode(data, topics.REFERENCE.signal))
        elif topic == topics.APPLIED:
            self._applied = applied = cdr.decode(data, topics.APPLIED.signal)
            return self._advance(applied, time_ns)
        return None

    def played(self, failure: str | None) -> None:
        """Take in the end of the playback, back at standing, with the reason if it failed."""
        if self._phase == "playing":
            self._phase, self._failure = "judging", self._failure or failure

    def judge(self, word: str) -> None:
        """Store the operator's verdict. A void trial is set aside, counted, and run again."""
        if word not in VERDICTS:
            raise InputError(f"{word}: give next, or one of {', '.join(VERDICTS)}")
        if self._phase not in ("playing", "judging"):
            raise RefusedError("no trial is waiting for a verdict")
        completed = word == "completed"
        if completed and self._failure:
            raise RefusedError(f"it did not complete: {self._failure}")
        if completed and self._phase == "playing":
            raise RefusedError("it is still playing; wait for its end")
        self.close()
        folder, self._phase = trial_folder(self._out, self._remaining[0]), "waiting"
        if word == VOID:
            set_aside(folder / BAG_FOLDER, VOID)
            return
        reason = f"{word}: {self._failure}" if self._failure else word
        verdict = {
            "completed": completed,
            "reason": None if completed else reason,
            "ticks": self._ticks_played,
            "operator": word,
            "voided": sum(len(list(folder.glob(f"{why}-*"))) for why in (VOID, CUT)),
        }
        save(folder, TrialVerdict.model_validate(verdict), self._evaluator.clip_frames)
        self._remaining.pop(0)

    def close(self) -> None:
        bag, self._bag = self._bag, None
        if bag:
            bag.close()

    def _advance(self, applied: AppliedCommand, time_ns: int) -> str | None:
        """Count one tick of a trial, and return the motion once the mapping has blended in."""
        if self._phase in ("waiting", "judging"):
            return None
        has_mapping = applied.source == self._condition().settings.mapping
        if self._phase == "playing":
            self._ticks_played += 1
            if not has_mapping:
                self._failure = self._failure or f"the source became {applied.source}"
            return None
        self._has_switched |= has_mapping
        if self._has_switched:
            self._blend_ticks_left -= 1
        # Once its mapping is in force, a fault counts against the trial, even before the motion.
        has_failed = applied.mode != "active" or (self._has_switched and not has_mapping)
        if self._blend_ticks_left > 0 and not has_failed:
            return None
        self._start_recording(time_ns)
        return self._motion()

    def _start_recording(self, time_ns: int) -> None:
        assert self._run
        folder, run_info = trial_folder(self._out, self._remaining[0]), self._run.info
        set_aside(folder / BAG_FOLDER, CUT)
        self._bag = BagWriter(folder / BAG_FOLDER, topics.recorded(run_info.sources), counted=False)
        self._bag.write(topics.RUN_INFO, time_ns, cdr.encode(run_info))
        self._evaluator = TrackingEvaluator(self._kinematics, keep_frames=True)
        self._phase, self._ticks_played, self._failure = "playing", 0, None

    def _condition(self) -> TrialCondition:
        trial = self._plan.order[self._remaining[0] - 1]
        return self._plan.blocks[trial.block].arms[trial.arm]

    def _motion(self) -> str:
        """Return the name of the trial's clip, which is empty for the policy's own."""
        motions = self._condition().settings.motion
        return motions[0] if motions else ""
