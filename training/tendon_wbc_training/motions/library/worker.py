"""What a worker process does: it turns a source into a screened clip and that clip's record."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import TypeVar

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_replace
from tendon_wbc.motion import clip
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc_training.motions.convert import ConvertedClip, MotionConverter
from tendon_wbc_training.motions.formats.takes import MotionFile
from tendon_wbc_training.motions.generate.recipes import ClipRecipe, generate_clip
from tendon_wbc_training.motions.library.manifest import ClipRecord, Split
from tendon_wbc_training.motions.library.options import BuildOptions
from tendon_wbc_training.motions.library.shards import rows_from_arrays, rows_sha256
from tendon_wbc_training.motions.library.sources import ClipSource, source_label
from tendon_wbc_training.motions.reading import ReadOptions
from tendon_wbc_training.motions.screening import screen
from tendon_wbc_training.motions.source_frames import SourceFrames

ClipOutcome = ClipRecord | str
"""A clip's record, or the message that says why there is none."""
Result = TypeVar("Result")


@dataclass(frozen=True)
class ClipJob:
    """A clip to make, and the file in the library to save it to."""

    source: ClipSource
    source_sha256: str
    file: str
    split: Split
    source_frames: SourceFrames | None


class _ClipMaker:
    """Holds the robot's model and the solver, which all the jobs of a process share."""

    current: "_ClipMaker"
    """This process's instance, which `initialise` sets."""

    def __init__(self, options: BuildOptions) -> None:
        self._options = options
        self._kinematics = Kinematics(options.robot)
        self._converter = MotionConverter(self._kinematics, options.skeletons, options.reading)

    def parse(self, source: MotionFile, reading: ReadOptions) -> SourceFrames:
        converter = MotionConverter(self._kinematics, self._options.skeletons, reading)
        return converter.read(source).frames

    def make(self, job: ClipJob) -> tuple[ClipRecord, clip.Clip]:
        """Make and screen a clip."""
        options, source = self._options, job.source
        robot = options.robot
        if isinstance(source, ClipRecipe):
            converted = ConvertedClip(generate_clip(source, self._converter.solver))
        else:
            converted = self._converter.convert(source)
        frames = converted.clip.frames
        rejection = screen(converted.clip, converted.quality, self._kinematics, options.thresholds)
        if rejection is None:
            clip.require_no_jumps(frames.joint_pos, robot, source_label(source))
        record = ClipRecord(
            source=source_label(source),
            source_sha256=job.source_sha256,
            options=options.recorded_options(source),
            made_by=f"tendon-wbc {version('tendon-wbc')}",
            group=options.group_of(source),
            licence=options.licence or "unknown",
            split=job.split,
            file=job.file,
            sha256=rows_sha256(
                rows_from_arrays({name: getattr(frames, name) for name in clip.FIELDS})
            ),
            frames=len(converted.clip),
            accepted=rejection is None,
            reason=rejection.reason if rejection else None,
            frame=rejection.frame if rejection else None,
            quality=converted.quality.summary() if converted.quality else None,
            source_frames=job.source_frames,
            warnings=converted.warnings,
        )
        return record, converted.clip

    def save(self, made_clip: clip.Clip, file: str) -> None:
        """Save a clip. Any earlier version stays until the new one is whole."""
        robot = self._options.robot
        with atomic_replace(self._options.out / file) as scratch:
            scratch.unlink(missing_ok=True)  # A stopped run may have left one.
            clip.save(scratch, robot, made_clip.frames, robot.links)


def initialise(options: BuildOptions) -> None:
    """Prepare this process for `parse_source` and `run_job`."""
    _ClipMaker.current = _ClipMaker(options)


def parse_source(source: MotionFile, reading: ReadOptions) -> SourceFrames | str:
    """Return what identifies a file's motion, or the message that says why it cannot be read."""
    return _or_message(source, lambda: _ClipMaker.current.parse(source, reading))


def run_job(job: ClipJob) -> ClipOutcome:
    """Make and save one clip. A rejected one is saved too, so that it can be viewed.

    Only a failure to save is raised, since the other jobs would fail in the same way.
    """
    result = _or_message(job.source, lambda: _ClipMaker.current.make(job))
    if isinstance(result, str):
        return result
    record, made_clip = result
    _ClipMaker.current.save(made_clip, job.file)
    return record


def _or_message(source: ClipSource, work: Callable[[], Result]) -> Result | str:
    """Return the work's result. A failure is returned as a message, so that other jobs go on."""
    try:
        return work()
    except InputError as error:
        return str(error)
    except Exception as error:  # An odd file can raise anything.
        return f"{source_label(source)}: could not be converted: {error!r}"
