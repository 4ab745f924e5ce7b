"""What a worker process does: it turns a source into a screened clip and that clip's record."""

from dataclasses import dataclass
from importlib.metadata import version

from tendon_wbc.errors import InputError
from tendon_wbc.motion import clip
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc_training.motions.convert import ConvertedClip, MotionConverter
from tendon_wbc_training.motions.generate.recipes import ClipRecipe, generate_clip
from tendon_wbc_training.motions.library.manifest import ClipRecord
from tendon_wbc_training.motions.library.options import BuildOptions
from tendon_wbc_training.motions.library.shards import rows_from_arrays, rows_sha256
from tendon_wbc_training.motions.library.sources import ClipSource, source_label
from tendon_wbc_training.motions.screening import screen

ClipOutcome = ClipRecord | str
"""A clip's record, or the message that says why there is none."""


@dataclass(frozen=True)
class ClipJob:
    """A clip to make, and the file in the library to save it to."""

    source: ClipSource
    source_sha256: str
    file: str


class _ClipMaker:
    """Holds the robot's model and the solver, which all the jobs of a process share."""

    current: "_ClipMaker"

    def __init__(self, options: BuildOptions) -> None:
        self._options = options
        self._rules = options.rules()
        self._kinematics = Kinematics(options.robot)
        self._converter = MotionConverter(
            self._kinematics, options.skeletons, options.fps, options.up
        )

    def make(self, job: ClipJob) -> ClipRecord:
        """Make, screen and save a clip. A rejected one is saved too, so that it can be viewed."""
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
        path = options.out / job.file
        path.unlink(missing_ok=True)  # An earlier version, or a stopped run's.
        clip.save(path, robot, frames, robot.links)
        return ClipRecord(
            source=source_label(source),
            source_sha256=job.source_sha256,
            options=options.recorded_options(source),
            made_by=f"tendon-wbc {version('tendon-wbc')}",
            group=options.group_of(source),
            licence=options.licence or "unknown",
            split=self._rules.split_of(job.source_sha256),
            file=job.file,
            sha256=rows_sha256(
                rows_from_arrays({name: getattr(frames, name) for name in clip.FIELDS})
            ),
            frames=len(converted.clip),
            accepted=rejection is None,
            reason=rejection.reason if rejection else None,
            frame=rejection.frame if rejection else None,
            quality=converted.quality.summary() if converted.quality else None,
        )


def initialise(options: BuildOptions) -> None:
    """Prepare this process for `run_job`."""
    _ClipMaker.current = _ClipMaker(options)


def run_job(job: ClipJob) -> ClipOutcome:
    """Make one clip. A failure is returned as a message, so that the other jobs go on."""
    try:
        return _ClipMaker.current.make(job)
    except InputError as error:
        return str(error)
    except Exception as error:  # An odd file can raise anything.
        return f"{source_label(job.source)}: could not be converted: {error!r}"
