"""Targets that follow a body: the robot's own limbs in the body's directions, its feet planted."""

import numpy as np

from tendon_wbc import rotation
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.retarget import stance
from tendon_wbc_training.motions.retarget.body import Body, smoothed
from tendon_wbc_training.motions.retarget.figure import Figure
from tendon_wbc_training.motions.retarget.ik import Targets
from tendon_wbc_training.motions.retarget.stance import Mask
from tendon_wbc_training.motions.trajectory import continuous, normalised

RELEASE_FRAMES = 6
"""Over which a foot goes from planted to following the source."""
SHIFT_FRAMES = 5
DRIFT_M, DRIFT_RAD = 0.12, 0.6
"""A planted foot that creeps this far from where it landed is put down anew."""


def targets_for(body: Body, down: Mask, figure: Figure, posture: Array) -> Targets:
    directions = body.directions()
    foot_quat = continuous(stance.sole_orientations(body, down))
    hips = figure.leg_length * body.legs[:, :, 0].mean(axis=1)
    hips[:, :2] -= hips[0, :2]
    legs = (figure.lengths[:2, :, None] * directions[:, :2]).sum(axis=2)
    feet = hips[:, None] + rotation.rotate(body.pelvis_quat[:, None], figure.hip_offsets) + legs
    feet -= rotation.rotate(foot_quat, figure.ankle_offsets)

    shift = _body_shift(feet, figure.sole_height(feet, foot_quat), down)
    hips, feet = hips + shift, feet + shift[:, None]
    sides = [
        _plant(feet[:, side], foot_quat[:, side], down[:, side], figure.foot_pos[side, 2])
        for side in range(2)
    ]
    feet, foot_quat, grip = (np.stack(values, axis=1) for values in zip(*sides, strict=True))
    feet[..., 2] -= np.minimum(figure.sole_height(feet, foot_quat), 0.0)
    hips, feet = figure.within_reach(hips, body.pelvis_quat, feet, foot_quat, grip)
    return Targets(
        hips=hips,
        pelvis_quat=body.pelvis_quat,
        chest_quat=body.chest_quat,
        foot_pos=feet,
        foot_quat=foot_quat,
        grip=grip,
        directions=directions,
        posture=posture,
    )


def _body_shift(feet: Array, sole_height: Array, down: Mask) -> Array:
    """Moves the whole body so that its planted feet neither slide together nor float."""
    held = down[1:] & down[:-1]
    slide = (np.diff(feet, axis=0) * held[..., None]).sum(axis=1)
    shift = np.zeros((len(feet), 3))
    shift[1:] = -np.cumsum(slide / np.maximum(held.sum(axis=1), 1)[:, None], axis=0)
    standing = np.flatnonzero(down.any(axis=1))
    shift[:, 2] = -sole_height.min()
    if len(standing):
        floor = np.where(down, sole_height, np.inf).min(axis=1)[standing]
        shift[:, 2] = -np.interp(np.arange(len(feet)), standing, floor)
    return smoothed(shift, SHIFT_FRAMES)


def _plant(pos: Array, quat: Array, down: Mask, height: float) -> tuple[Array, Array, Array]:
    """One foot, flat and still in each stance. One that only turns pivots where it is."""
    heading = np.unwrap(rotation.heading(quat))
    stays = [stay for span in stance.spans(down) for stay in _steady(span, pos[:, :2], DRIFT_M)]
    aims = [aim for stay in stays for aim in _steady(stay, heading[:, None], DRIFT_RAD)]
    spots = [np.r_[pos[stay, :2].mean(axis=0), height] for stay in stays]
    aimed, _ = _held(heading[:, None], aims, [heading[aim].mean(keepdims=True) for aim in aims])
    flat = rotation.about_z(aimed[:, 0])
    flat *= np.copysign(1.0, (flat * quat).sum(axis=1, keepdims=True))
    held, grip = _held(pos, stays, spots)
    return held, normalised(_held(quat, stays, [flat] * len(stays))[0]), grip


def _held(values: Array, spans: list[slice], anchors: list[Array]) -> tuple[Array, Array]:
    """Each anchor throughout its span, eased into `values` on both sides; and how firmly."""
    total, weights, grip = values.copy(), np.ones(len(values)), np.zeros(len(values))
    for span, anchor in zip(spans, anchors, strict=True):
        near = np.arange(span.start - RELEASE_FRAMES, span.stop + RELEASE_FRAMES)
        near = near[(near >= 0) & (near < len(values))]
        away = np.abs(near - near.clip(span.start, span.stop - 1))
        closeness = 0.5 + 0.5 * np.cos(np.pi * away / (RELEASE_FRAMES + 1))
        # Against the source's weight of 1: a span wins outright, and two share the gap between.
        weight = closeness / (1.0 - closeness + 1e-9)
        total[near] += weight[:, None] * np.broadcast_to(anchor, values.shape)[near]
        weights[near] += weight
        grip[near] = np.maximum(grip[near], closeness)
    return total / weights[:, None], grip


def _steady(span: slice, values: Array, drift: float) -> list[slice]:
    parts, start = [], span.start
    while start < span.stop:
        crept = np.linalg.norm(values[start : span.stop] - values[start], axis=1) > drift
        stop = start + int(crept.argmax()) if crept.any() else span.stop
        parts.append(slice(start, stop))
        start = stop + RELEASE_FRAMES
    return parts
