"""Drafts a description from a model, checks that it can be used, and writes it."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from tendon_wbc.drafting.actuators import stated_drives
from tendon_wbc.drafting.anatomy import Anatomy
from tendon_wbc.drafting.default_pose import default_pose
from tendon_wbc.drafting.drives import draft_drives
from tendon_wbc.drafting.findings import Findings
from tendon_wbc.drafting.joint_choice import choose_joints
from tendon_wbc.drafting.linkage import Linkage
from tendon_wbc.drafting.links import floating_links
from tendon_wbc.drafting.model_file import ModelFile, path_from
from tendon_wbc.drafting.sweeps import SweepSearch, widest_sweeps
from tendon_wbc.drafting.yaml_text import without_minus_zero, yaml_text
from tendon_wbc.errors import InputError
from tendon_wbc.excitation.trajectories import hanging_trajectories
from tendon_wbc.files import atomic_create, parse, require_new
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot, RobotDescription
from tendon_wbc.robot.geometry import are_neighbours
from tendon_wbc.robot.mjcf import ignored_parts
from tendon_wbc.robot.self_collision import SelfCollisionCheck
from tendon_wbc.signals import Array

Content = dict[str, Any]
"""The keys of a robot's YAML."""

MIN_WALKER_JOINTS = 8
"""A robot with fewer joints is never taken to have legs, unless its file lets it float."""
RUBBING_GAP_M = 0.005
"""Neighbouring links that are nearer than this at rest would rub as their joint turns."""


@dataclass(frozen=True)
class Draft:
    """A description that was written, and the MJCF that was written for it, if any."""

    content: Content
    findings: Findings
    written_model: Path | None


def write_draft(
    source: Path, out: Path, *, name: str, base: str | None = None, leave_out: Sequence[str] = ()
) -> Draft:
    """Describe the robot of an MJCF or a URDF in the new file `out`.

    Args:
        source: The model. If it needs any change, an MJCF is written beside `out`.
        out: The YAML to write.
        name: The robot's name, which its policies, mappers and clips will record.
        base: `fixed` or `floating`, or None to go by the model.
        leave_out: Patterns of the names of joints to fix in place.
    """
    require_new(out)
    findings = Findings()
    file = ModelFile(source, findings)
    content: Content = {"format": 1, "name": name, "model": path_from(out.parent, source)}
    content |= _describe(file, base, leave_out, findings)
    with TemporaryDirectory() as scratch:
        _avoid_collisions(content, file, Path(scratch), findings)
    model = out.with_suffix(".model.xml") if file.is_edited else None
    with ExitStack() as outputs:
        description = outputs.enter_context(atomic_create(out))
        if model:
            content["model"] = model.name
            new_model = outputs.enter_context(atomic_create(model))
            notes = file.write(new_model, content["joints"], out.parent)
            findings.notes += [note for note in notes if note not in findings.notes]
        description.write_text(yaml_text(content, findings, source), encoding="utf-8")
    return Draft(content, findings, model)


def _describe(
    file: ModelFile, base: str | None, leave_out: Sequence[str], findings: Findings
) -> Content:
    """Return all the keys that follow from the mechanism, with sweeps that may still collide."""
    joints = choose_joints(file.model, leave_out, file.path)
    linkage = Linkage(file.model, joints, findings)
    file.require_supported(linkage.names)
    is_fixed = (base or _base(file, joints, findings)) == "fixed"
    content: Content
    if is_fixed:
        anatomy, content = Anatomy(), {"base": "fixed", "on_fault": "hold"}
        findings.guess("on_fault", how="hold, since a damped arm sinks")
    else:
        _free_root(file, linkage)
        anatomy = Anatomy.of(linkage)
        content = floating_links(linkage, anatomy, file.link_name(linkage.root), findings)
    default = default_pose(linkage, anatomy, findings)
    stated = stated_drives(linkage, default, file.path, findings)
    content["drives"] = draft_drives(linkage, anatomy, stated, file.speeds, findings)
    speeds = np.array([drive["speed"] for drive in content["drives"].values()])
    sweeps = widest_sweeps(linkage.limits, default, speeds, is_fixed=is_fixed)
    content["joints"] = {}
    for joint, name in enumerate(linkage.names):
        entry = {"drive": name, "limits": linkage.limits[:, joint].tolist()}
        entry |= {"sweep": sweeps[:, joint].tolist(), "default": float(default[joint])}
        if stated.routing[joint, joint] != 1.0 or ("joints", name, "ratio") in findings.guesses:
            entry["ratio"] = float(stated.routing[joint, joint])
        content["joints"][name] = entry
    content["chains"] = _chains(linkage, anatomy, stated.routing)
    if not any("coupling" in chain for chain in content["chains"].values()):
        how = "one for each limb; add a `coupling` wherever a cable passes over another joint"
        findings.guess("chains", how=how)
    return content


def _base(file: ModelFile, joints: list[int], findings: Findings) -> str:
    """Return the base that the file states. A URDF that states none floats if it has legs."""
    linkage = Linkage(file.model, joints, Findings())
    if linkage.has_free_joint:
        return "floating"
    has_legs = len(joints) >= MIN_WALKER_JOINTS and bool(Anatomy.of(linkage).legs)
    if file.states_base:
        if has_legs:
            findings.notes.append("it seems to have legs; to let it walk, give `--base floating`")
        return "fixed"
    if has_legs:
        findings.guess("root", how="it floats, since it has legs; otherwise give `--base fixed`")
        return "floating"
    findings.guess("base", how="fixed, since it has no legs; otherwise give `--base floating`")
    return "fixed"


def _free_root(file: ModelFile, linkage: Linkage) -> None:
    """Let the robot float, and stand it upright."""
    model = linkage.model
    is_one_tree = (model.body_rootid[linkage.bodies] == linkage.root).all()
    if not is_one_tree or linkage.root in linkage.bodies:
        raise InputError(
            f"{file.path}: a floating robot needs one link that carries all its joints, and this "
            "model has none; give `--base fixed`, or `--leave-out` the joints of other mechanisms"
        )
    if not linkage.has_free_joint:
        file.add_free_joint(linkage.root)
    linkage.stand_upright()


def _chains(linkage: Linkage, anatomy: Anatomy, routing: Array) -> Content:
    """Return a chain for each branch of the tree. Branches that share a cable are one chain."""
    linked = routing != 0.0
    for branch in linkage.branches():
        linked[branch[0], branch] = True
    count, chain_of = connected_components(linked, directed=False)
    limbs = {"leg": anatomy.legs[0] if anatomy.is_biped else None, "arm": anatomy.arms}
    limb_names = {
        joints[0]: f"{side}_{kind}"
        for kind, pair in limbs.items()
        if pair
        for side, joints in pair.sides.items()
    }
    names, chains = linkage.names, {}
    for number in range(count):
        joints = np.flatnonzero(chain_of == number).tolist()
        chain: Content = {"joints": [names[joint] for joint in joints]}
        for motor in joints:
            crossed = [joint for joint in joints if joint != motor and routing[motor, joint]]
            if ratios := {names[joint]: float(routing[motor, joint]) for joint in crossed}:
                chain.setdefault("coupling", {})[names[motor]] = ratios
        chains[limb_names.get(joints[0], f"from_{names[joints[0]]}")] = chain
    return chains


def _avoid_collisions(content: Content, file: ModelFile, scratch: Path, findings: Findings) -> None:
    """Exempt links that touch at rest, narrow the sweeps, and plan an excitation as a check."""

    def load() -> Robot:
        description = parse(RobotDescription, content, file.path)
        if not file.is_edited:
            return Robot(description, file.path)
        file.write(scratch / "model.xml", content["joints"], scratch)
        return Robot(description, scratch / "model.xml")

    robot = load()
    findings.notes += ignored_parts(robot)
    if overlapping := _overlapping_links(robot):
        for first, second in overlapping:
            file.exclude_contact(first, second)
        findings.notes.append(
            "these links touch in the default pose and would jam, so they no longer collide: "
            + ", ".join(" with ".join(pair) for pair in overlapping)
        )
        robot = load()
    search = SweepSearch(robot)
    search.narrow()
    clear_of = "itself and the plane of its base" if search.tabletop else "itself"
    for name, sweep in zip(robot.joints, search.sweep.T, strict=True):
        entry = content["joints"][name]
        entry["sweep"] = without_minus_zero(np.clip(sweep.round(3), *entry["limits"])).tolist()
        how = f"clear of {clear_of}; narrow it for whatever else is in reach"
        findings.guess("joints", name, "sweep", how=how)
    if search.may_touch:
        content["may_touch"] = [list(pair) for pair in search.may_touch]
        findings.guess("may_touch", how="neighbouring links that no sweep keeps apart")
    calibration = Calibration.nominal(load())
    try:
        hanging_trajectories(calibration, seed=0)
    except InputError as error:
        findings.notes.append(str(error))


def _overlapping_links(robot: Robot) -> list[tuple[str, str]]:
    """Return the links that collide at rest, or that meet at a joint and would jam it.

    MuJoCo lets a link pass through its parent. It does not if that parent is fixed to the world, or
    if a link without a shape lies between them, as it may between a thigh and its shin.
    """
    check = SelfCollisionCheck(robot)
    if not check.has_self_collisions:
        return []
    return [
        check.names(pair)
        for pair, gap in check.gaps(robot.default_pos).items()
        if gap < (RUBBING_GAP_M if are_neighbours(check.model, *pair) else 0.0)
    ]
