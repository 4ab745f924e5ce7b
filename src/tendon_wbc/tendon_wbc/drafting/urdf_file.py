"""Reads a URDF with MuJoCo's parser, and adds what that parser leaves out.

Visual shapes are dropped, so the viewer shows a URDF's collision shapes.
"""

import math
import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

import mujoco
import numpy as np

from tendon_wbc.drafting.findings import Findings
from tendon_wbc.errors import InputError
from tendon_wbc.robot.geometry import inertia_tensor

XACRO_REMEDY = "expand it first, as in `xacro robot.urdf.xacro > robot.urdf`"
MIN_MASS_KG = 1e-4
MIN_INERTIA_KG_M2 = 1e-9
"""Lower bounds for each link, since URDFs often have massless links, which MuJoCo would refuse."""


class UrdfFile(NamedTuple):
    """A URDF's mechanism and collision shapes, and each joint's stated speed limit in rad/s."""

    spec: mujoco.MjSpec
    speeds: dict[str, float]
    has_world_link: bool


def read_urdf(text: bytes, path: Path, findings: Findings) -> UrdfFile:
    """Parse the text of a URDF. Its visual shapes are left out, and no mesh is read yet."""
    document = _parse(text, path)
    links, joints = document.findall("link"), document.findall("joint")
    if any(element.tag.startswith("xacro:") for element in document.iter()):
        raise InputError(f"{path}: is a xacro template, and not yet a URDF; {XACRO_REMEDY}")
    for link in links:
        link[:] = [child for child in link if child.tag != "visual"]
    compiler = document.find("mujoco/compiler")
    document[:] = [*links, *joints]
    mechanism = ElementTree.tostring(document, encoding="unicode")
    if "${" in mechanism:
        raise InputError(f"{path}: holds xacro expressions such as ${{...}}; {XACRO_REMEDY}")
    spec = mujoco.MjSpec.from_string(mechanism)
    spec.meshdir = "" if compiler is None else compiler.get("meshdir", "")
    spec.compiler.balanceinertia = True
    spec.compiler.discardvisual = False
    spec.compiler.boundmass, spec.compiler.boundinertia = MIN_MASS_KG, MIN_INERTIA_KG_M2
    _mend_inertias(spec, findings)
    speeds = {
        joint.get("name", ""): speed
        for joint in joints
        for limit in joint.findall("limit")
        if 0.0 < (speed := float(limit.get("velocity") or 0.0)) < math.inf
    }
    return UrdfFile(spec, speeds, any(link.get("name") == "world" for link in links))


def _mend_inertias(spec: mujoco.MjSpec, findings: Findings) -> None:
    """Raise the inertias that no body can have, such as a point mass's, which MuJoCo refuses."""
    mended = []
    for body in spec.bodies:
        if np.isfinite(body.fullinertia).all():
            least, _, greatest = np.linalg.eigvalsh(inertia_tensor(body))
            if least < MIN_INERTIA_KG_M2:
                body.fullinertia[:3] += MIN_INERTIA_KG_M2 + 1e-3 * abs(greatest) - least
                if least < -MIN_INERTIA_KG_M2:  # An inertia of zero is too common to report.
                    mended.append(body.name)
    if mended:
        findings.notes.append(f"the impossible inertias of {', '.join(mended)} were raised")
    if not any(body.explicitinertial for body in spec.bodies):
        findings.notes.append("the file states no masses, so each shape is as dense as water")


def _parse(text: bytes, path: Path) -> Element:
    """Parse XML without namespaces, whose prefixes Gazebo's tags often leave undeclared."""
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    # ROS accepts comments that hold `--`. Their lines are kept, for the numbers in messages.
    text = re.sub(rb"(?s)<!--.*?-->", lambda comment: b"\n" * comment[0].count(b"\n"), text)
    # ROS also accepts blank lines before the XML declaration, so those are moved behind it.
    text = re.sub(rb"(?s)\A(\s+)(<\?xml.*?\?>)", rb"\2\1", text)
    try:
        parser.Parse(text, True)
    except (expat.ExpatError, LookupError) as error:
        raise InputError(f"{path}: not valid XML: {error}") from None
    return builder.close()
