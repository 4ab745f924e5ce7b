"""The JSON fields of `run_info`, written and parsed in one place."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel

from tendon_wbc.errors import InputError
from tendon_wbc.files import parse
from tendon_wbc.robot.calibration import Calibration, CalibrationFile, Origin
from tendon_wbc.robot.description import Robot, RobotDescription
from tendon_wbc.signals import MESSAGE_FORMAT, RunInfo, Source

SettingsModel = TypeVar("SettingsModel", bound=BaseModel)


def make_run_info(
    run_id: int,
    calibration: Calibration,
    origin: Origin,
    sources: Sequence[Source],
    settings: Mapping[str, Any],
    hashes: Mapping[str, str],
) -> RunInfo:
    """Return the message that describes a run of the calibration's robot."""
    robot = calibration.robot
    return RunInfo(
        run_id=run_id,
        format=MESSAGE_FORMAT,
        robot=robot.name,
        joint_names=robot.joints,
        motor_names=robot.motors,
        link_names=robot.links,
        description_json=robot.description.model_dump_json(),
        calibration_json=calibration.to_schema().model_dump_json(),
        origin_json=origin.model_dump_json(),
        settings_json=json.dumps(settings),
        sha256_json=json.dumps(hashes),
        sources=list(sources),
    )


class RunMetadata:
    """What a run was made with, parsed from its `run_info`. `source` is named in any error."""

    def __init__(self, info: RunInfo, source: object) -> None:
        self.info, self._source = info, source
        self.run_id = info.run_id
        self.raw_settings = self._json_object("settings_json")
        """Every setting by name, including those that only a graph has."""
        self.raw_origin = self._json_object("origin_json")
        self.hashes: dict[str, str] = self._json_object("sha256_json")
        """The SHA-256 of each file that the run used, by what the file is."""

    @cached_property
    def description(self) -> RobotDescription:
        return parse(RobotDescription, self._json_object("description_json"), self._source)

    @cached_property
    def origin(self) -> Origin:
        return parse(Origin, self.raw_origin, self._source)

    def calibration(self, robot: Robot | None = None) -> Calibration:
        """Return the run's calibration, by default for the run's own robot."""
        stored = parse(CalibrationFile, self._json_object("calibration_json"), self._source)
        return Calibration.from_schema(stored, robot or Robot(self.description), self._source)

    def settings(self, schema: type[SettingsModel]) -> SettingsModel:
        """Return those of the run's settings that the schema has."""
        known = {k: value for k, value in self.raw_settings.items() if k in schema.model_fields}
        return parse(schema, known, f"{self._source}'s settings")

    def _json_object(self, field: str) -> dict[str, Any]:
        try:
            content = json.loads(getattr(self.info, field))
            json.dumps(content, allow_nan=False)  # Refuses NaN and infinity, which `loads` allows.
        except (ValueError, RecursionError):
            content = None
        if not isinstance(content, dict):
            raise InputError(f"{self._source}: its run_info's {field} is not a JSON object")
        return content
