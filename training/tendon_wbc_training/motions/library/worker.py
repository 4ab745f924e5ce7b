"""One process's share of the work: a job becomes a screened clip and its record."""

from dataclasses import asdict, dataclass
from importlib.metadata import version

from tendon_wbc.errors import InputError
from tendon_wbc.motion import clip
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc_training.motions.convert import Converted, Converter
from tendon_wbc_training.motions.generate.recipes import Recipe, perform
from tendon_wbc_training.motions.library.jobs import Job, Order, source_of
from tendon_wbc_training.motions.library.manifest import Record
from tendon_wbc_training.motions.library.shards import digest, rows_of
from tendon_wbc_training.motions.screening import screen


@dataclass(frozen=True)
class Work:
    job: Job
    source_sha256: str
    file: str


class _Worker:
    current: "_Worker"

    def __init__(self, order: Order) -> None:
        self._order, self._rules = order, order.rules()
        self._kinematics = Kinematics(order.robot)
        self._converter = Converter(self._kinematics, order.skeletons, order.fps, order.up)

    def make(self, work: Work) -> Record:
        order, robot, job = self._order, self._order.robot, work.job
        if isinstance(job, Recipe):
            made = Converted(perform(job, self._converter.solver))
        else:
            made = self._converter.convert(job)
        frames = made.clip.frames
        rejection = screen(made.clip, made.quality, self._kinematics, order.thresholds)
        if not rejection:
            clip.require_no_jumps(frames.joint_pos, robot, source_of(job))
        (order.out / work.file).unlink(missing_ok=True)  # An earlier version, or a stopped run's.
        clip.save(order.out / work.file, robot, frames, robot.links)
        return Record(
            source=source_of(job),
            source_sha256=work.source_sha256,
            options=order.options(job),
            made_by=f"tendon-wbc {version('tendon-wbc')}",
            group=order.group_of(job),
            licence=order.licence or "unknown",
            split=self._rules.split_of(work.source_sha256),
            file=work.file,
            sha256=digest(rows_of({name: getattr(frames, name) for name in clip.FIELDS})),
            frames=len(made.clip),
            accepted=rejection is None,
            quality=made.quality.summary() if made.quality else None,
            **(asdict(rejection) if rejection else {}),
        )


def begin(order: Order) -> None:
    _Worker.current = _Worker(order)


def make(work: Work) -> Record | str:
    """The record, or why there is none."""
    try:
        return _Worker.current.make(work)
    except InputError as error:
        return str(error)
    except Exception as error:  # Whatever one odd file does, the others go on.
        return f"{source_of(work.job)}: could not be converted: {error!r}"
