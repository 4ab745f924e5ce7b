"""Compares stepping transitions with the blend: what they cost, how feet slip, and who follows.

    python test/benchmarks/transitions.py FOLDER [--pieces N] [--policy POLICY]

Pieces of half a second are cut at random frames of the X3 clips under FOLDER. Each is played from
standing back to standing, and the policy is run on it, on the rigid plant.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np

from tendon_wbc.control.reference import ReferenceStage
from tendon_wbc.motion import clip
from tendon_wbc.motion.tracks import PlacedClip
from tendon_wbc.motion.transitions import TransitionPlanner
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import PERIOD_S, ticks

PIECE_TICKS, SETTLE_TICKS = ticks(0.5), ticks(1.0)
ON_THE_FLOOR_M = 0.005


def cut_pieces(folder, count, kinematics):
    """Yield `count` clips of half a second, cut at random from the clips under the folder."""
    rng = np.random.default_rng(0)
    paths = sorted(folder.rglob("*.npz"))
    for index in rng.choice(len(paths), count, replace=count > len(paths)):
        whole = clip.load(paths[index], kinematics, playable=False)
        start = rng.integers(max(len(whole) - PIECE_TICKS, 1))
        yield clip.Clip(whole.name, whole[np.arange(start, min(start + PIECE_TICKS, len(whole)))])


def measure(planner, robot, first, second, floor):
    """Return a transition's seconds, slip in cm, planning time in ms, and time per frame in µs."""
    old = PlacedClip(first, 0, robot.anchor, 0.0, np.zeros(3))
    began = time.process_time()
    track = planner.after(old, second)
    planned = time.process_time()
    frames = [track.frame(tick) for tick in range(track.start, track.new.start)]
    per_frame = (time.process_time() - planned) / len(frames)
    feet = np.array([frame.link_pos_w[robot.feet] for frame in frames])
    down = feet[..., 2] < floor + ON_THE_FLOOR_M
    slip = np.linalg.norm(np.diff(feet[..., :2], axis=0), axis=-1)[down[1:] & down[:-1]].sum()
    return len(frames) * PERIOD_S, 100.0 * slip, 1e3 * (planned - began), 1e6 * per_frame


def follow(config, standing, piece, steps):
    """Return where the policy fails on the way from standing through the piece and back."""
    loop, stood = Loop(config), 0
    loop.controller.reference = stage = ReferenceStage(config.kinematics, standing, steps=steps)
    while stood < SETTLE_TICKS:
        if loop.run.ticks == 10:
            stage.play(piece)
        loop.tick()
        if loop.run.evaluator.failure:
            if stage.current is None:
                return "way out"
            return "way in" if loop.run.ticks <= stage.current.start else "piece"
        stood = stood + 1 if stage.is_standing else 0
    return "completed"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pieces", type=int, default=100)
    parser.add_argument("--policy")
    arguments = parser.parse_args()
    settings = Settings(policy=arguments.policy, plant="rigid", motion=["none"], seconds=60)
    kinematics = resolve(settings).kinematics
    robot, standing = kinematics.robot, clip.standing(kinematics, kinematics.robot.default_pos)
    floor = standing[0].link_pos_w[robot.feet[0], 2]
    pieces = list(cut_pieces(arguments.folder, arguments.pieces, kinematics))
    for steps in (False, True):
        planner, outcomes = TransitionPlanner(kinematics, steps), Counter()
        pairs = [pair for piece in pieces for pair in [(standing, piece), (piece, standing)]]
        figures = [measure(planner, robot, *pair, floor) for pair in pairs]
        for piece in pieces:
            config = resolve(settings).without_idle_mapper()
            outcomes[follow(config, standing, piece, steps)] += 1
        print("steps" if steps else "blend", dict(outcomes))
        names = ["seconds", "slip, cm", "planning, ms", "per frame, µs"]
        for name, values in zip(names, np.percentile(figures, [50, 95], axis=0).T, strict=True):
            print(f"  {name}: median {values[0]:.2f}, 95th percentile {values[1]:.2f}")


if __name__ == "__main__":
    main()
