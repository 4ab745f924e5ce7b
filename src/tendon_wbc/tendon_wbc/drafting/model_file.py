"""A vendor's MJCF or URDF, and the MJCF that is written if it cannot be used as it is."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import mujoco

from tendon_wbc.drafting import meshes
from tendon_wbc.drafting.findings import Findings
from tendon_wbc.drafting.urdf_file import XACRO_REMEDY, read_urdf
from tendon_wbc.errors import InputError
from tendon_wbc.files import require_size
from tendon_wbc.robot.mjcf import read_mjcf
from tendon_wbc.robot.mjcf_mechanism import ActuatorTargets, Mechanism
from tendon_wbc.robot.mjcf_scene import remove_scenery

MAX_MODEL_BYTES = 2**26


class ModelFile:
    """A model as its file states it.

    Attributes:
        model: The compiled model with its actuators, keyframes and scenery. Edits do not reach it.
        speeds: The speed limits that the file states, by joint, in rad/s.
        states_base: Whether a root without a free joint is known to be bolted down. A URDF says
            so only by a link named `world`.
        is_edited: Whether the description needs an MJCF of its own in place of the file.
    """

    def __init__(self, path: Path, findings: Findings) -> None:
        self.path = path
        self.speeds: dict[str, float] = {}
        self.states_base, self.is_edited = True, False
        with _mujoco_errors(path):
            self._spec = self._read(findings)
            self._spec.compiler.fusestatic = False
            self.is_edited |= meshes.replace_absent_meshes(self._spec, path, findings)
            self.is_edited |= meshes.add_shapes_if_none(self._spec, findings)
            self._name_moving_parts()
            self.model = self._without_pairs().compile()

    def _read(self, findings: Findings) -> mujoco.MjSpec:
        require_size(self.path, self.path.stat().st_size, MAX_MODEL_BYTES)
        text = self.path.read_bytes()
        first_tag = re.search(rb"<([\w:]+)", re.sub(rb"(?s)<!--.*?-->", b"", text))
        kind = first_tag[1] if first_tag else b""
        if kind == b"mujoco":
            return read_mjcf(self.path)
        if kind.startswith(b"xacro:"):
            raise InputError(f"{self.path}: is a xacro template; {XACRO_REMEDY}")
        if kind != b"robot":
            raise InputError(
                f"{self.path}: neither an MJCF nor a URDF, which are UTF-8 text and begin with "
                "<mujoco> or <robot>"
            )
        spec, self.speeds, self.states_base = read_urdf(text, self.path, findings)
        meshes.locate_urdf_meshes(spec, self.path)
        self.is_edited = True
        return spec

    def _name_moving_parts(self) -> None:
        """Name the hinges and the moving links that have no names. A description needs them."""
        for number, body in enumerate(self._spec.bodies):
            unnamed = [joint for joint in body.joints if not joint.name]
            hinges = [joint for joint in unnamed if joint.type == mujoco.mjtJoint.mjJNT_HINGE]
            if body.joints and not body.name:
                body.name = f"link_{number}"
                self.is_edited = True
            for count, joint in enumerate(hinges, start=1):
                joint.name = f"{body.name}_joint_{count}"
                self.is_edited = True

    def _without_pairs(self) -> mujoco.MjSpec:
        """Return a copy without contact pairs, which may name a floor that the file lacks."""
        spec = self._spec.copy()
        for pair in list(spec.pairs):
            spec.delete(pair)
        return spec

    def require_supported(self, joints: list[str]) -> None:
        """Refuse a mechanism that cannot be reduced to these joints, each with one motor."""
        spec = self._without_pairs()
        Mechanism(spec, spec.compile(), joints, str(self.path)).reduce(ActuatorTargets.of(spec))

    def add_free_joint(self, root: int) -> None:
        """Let this child of the world float."""
        for key in list(self._spec.keys):
            self._spec.delete(key)
        body = self._spec.bodies[root]
        body.name = body.name or "root"
        body.add_freejoint()
        self.is_edited = True

    def link_name(self, body: int) -> str:
        return self._spec.bodies[body].name

    def exclude_contact(self, first: str, second: str) -> None:
        """Let two links pass through each other in simulation."""
        self._spec.add_exclude(bodyname1=first, bodyname2=second)
        self.is_edited = True

    def write(self, path: Path, joints: list[str], folder: Path) -> list[str]:
        """Write the edited robot as an MJCF that finds its meshes once it lies in `folder`.

        Return notes on the scenery that it lacks.
        """
        spec = self._spec.copy()
        links = [joint.parent for joint in spec.joints if joint.name in joints]
        with _mujoco_errors(self.path):
            notes = remove_scenery(spec, links)
            spec.compile()
            document = ElementTree.fromstring(spec.to_xml())
        for compiler in document.findall("compiler"):
            for key, assets in (("meshdir", spec.meshes), ("texturedir", spec.textures)):
                compiler.attrib.pop(key, None)
                if assets:
                    compiler.set(key, path_from(folder, self.path.parent / getattr(spec, key)))
        ElementTree.ElementTree(document).write(path, encoding="utf-8")
        return notes


@contextmanager
def _mujoco_errors(path: Path) -> Iterator[None]:
    """Report what MuJoCo finds wrong with a model as bad input."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path}: not a usable model: {' '.join(str(error).split())}") from None


def path_from(folder: Path, target: Path) -> str:
    """Return the target's path relative to the folder, or absolute if they share only the root."""
    folder, target = folder.resolve(), target.parent.resolve() / target.name
    are_apart = os.path.commonpath([folder, target]) == target.anchor
    return str(target) if are_apart else os.path.relpath(target, folder)
