"""The keys that name a floating robot's links: root, anchor, IMU, feet and limbs."""

from typing import Any

import mujoco
import numpy as np

from tendon_wbc.drafting.anatomy import Anatomy
from tendon_wbc.drafting.findings import Findings
from tendon_wbc.drafting.linkage import Linkage
from tendon_wbc.drafting.yaml_text import without_minus_zero
from tendon_wbc.math import rotation
from tendon_wbc.robot.geometry import joints_above
from tendon_wbc.signals import Array


def floating_links(
    linkage: Linkage, anatomy: Anatomy, root: str, findings: Findings
) -> dict[str, Any]:
    """Return the description's keys that name links. `root` is the name of the floating link."""
    link_of = [linkage.model.body(body).name for body in linkage.bodies]
    anchor = root
    if anatomy.arms and (waist := linkage.parents[anatomy.arms.left[0]]) >= 0:
        anchor = link_of[waist]
    tracked = [root, anchor]
    for pair in anatomy.pairs:
        for joints in pair.sides.values():
            tracked += [link_of[joints[index]] for index in (pair.upper, pair.middle, -1)]
    feet = [link_of[joints[-1]] for pair in anatomy.legs for joints in pair.sides.values()]
    findings.guess("anchor", how="the link that carries the arms, or else the root")
    findings.guess("tracked_links", how="the root, the anchor, and three links of each limb")
    findings.guess("feet", how="the ends of the mirrored limbs that reach lowest")
    findings.guess("end_effectors", how="the feet alone, since hands on cables may stray far")
    keys = {
        "root": root,
        "anchor": anchor,
        "imu": _imu(linkage, root, findings),
        "tracked_links": list(dict.fromkeys(tracked)),
        "feet": feet,
        "end_effectors": list(feet),
    }
    if anatomy.arms:
        keys["limbs"] = {
            f"{side}_{kind}": [link_of[joints[i]] for i in (pair.upper, pair.middle, pair.lower)]
            for kind, pair in (("leg", anatomy.legs[0]), ("arm", anatomy.arms))
            for side, joints in pair.sides.items()
        }
        findings.guess("limbs", how="from where each limb folds")
    elif anatomy.legs:
        findings.notes.append(
            f"{'two arms' if anatomy.is_biped else 'exactly two legs'} were not found, so clips "
            "cannot be generated or retargeted for it; `motion import` still reads motions that "
            "were made for this robot"
        )
    else:
        findings.notes.append(
            "no legs were found on this floating robot, which must stand upright and face +x with "
            "its joints at zero; if it is bolted down, give `--base fixed`"
        )
    return keys


def _imu(linkage: Linkage, root: str, findings: Findings) -> dict[str, Any]:
    """Return the link that carries the IMU, and the IMU's orientation in it.

    A body that is only the IMU's frame is passed over for the link that it is welded to. Otherwise
    a tilted mounting would be mistaken for a tilted robot.
    """
    model, data = linkage.model, linkage.data
    body, quat_in_body = _imu_frame(linkage, findings)
    carrier = int(model.body_weldid[body]) or linkage.root
    quat_w = rotation.multiply(data.xquat[body], quat_in_body)
    quat = rotation.multiply(rotation.inverse(data.xquat[carrier]), quat_w)
    quat = without_minus_zero(quat.round(6))
    imu = {"link": root if carrier == linkage.root else model.body(carrier).name}
    return imu if np.allclose(quat, rotation.IDENTITY) else imu | {"quat": quat.tolist()}


def _imu_frame(linkage: Linkage, findings: Findings) -> tuple[int, Array]:
    """Return the body and the orientation of the file's gyro, or of what is named like an IMU."""
    model = linkage.model
    bodies = np.flatnonzero(model.body_rootid == linkage.root).tolist()
    gyros = model.sensor_objid[model.sensor_type == mujoco.mjtSensor.mjSENS_GYRO].tolist()
    named = [site for site in range(model.nsite) if "imu" in model.site(site).name.lower()]
    if sites := [site for site in gyros or named if model.site_bodyid[site] in bodies]:
        if len(sites) > 1 or not gyros:
            findings.guess("imu", how=f"at the site {model.site(sites[0]).name}")
        return model.site_bodyid[sites[0]], model.site_quat[sites[0]]
    if links := [body for body in bodies if "imu" in model.body(body).name.lower()]:
        nearest = min(links, key=lambda body: len(joints_above(model, body)))
        findings.guess("imu", how=f"at the link {model.body(nearest).name}")
        return nearest, rotation.IDENTITY
    findings.guess("imu", how="in the root and aligned with it, since the file has none")
    return linkage.root, rotation.IDENTITY
