"""Follows streams and plays clips on the simulated robot, in the plain loop."""

from dataclasses import dataclass, field

import numpy as np

from tendon_wbc.evaluation.playback import PlaybackMonitor
from tendon_wbc.math import rotation
from tendon_wbc.motion.clip_sender import ClipSender
from tendon_wbc.motion.walking import WalkingGenerator
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import PERIOD_NS, PERIOD_S, StreamSample, ticks

FOLLOW_TICK, PLAY_TICK = ticks(0.6), ticks(1.6)


class StreamedRun:
    """A standing robot, which is asked to follow its stream at `FOLLOW_TICK`."""

    def __init__(self, **options):
        config = resolve(Settings(motion=["none"], seconds=3600, **options))
        self.kinematics, self.commands = config.kinematics, []
        self.loop = Loop(config, on_reference=self.commands.append)
        self.stage = self.loop.controller.reference
        self.monitor = PlaybackMonitor(config.kinematics)

    @property
    def time_s(self):
        return len(self.commands) * PERIOD_S

    def tick(self, samples=(), is_over=False):
        """Run one tick. Once the motion `is_over`, the monitor waits for the robot to stand."""
        for sample in samples:
            self.stage.receive(sample)
        if len(self.commands) == FOLLOW_TICK and not self.stage.follow_refusal():
            self.stage.follow()
        self.loop.tick()
        self.monitor.update(self.commands[-1], is_over)

    @property
    def is_decided(self):
        return self.monitor.completed or self.monitor.failure


def play_file(motion, **options):
    """Play a clip from standing, and return the finished run."""
    run = StreamedRun(**options)
    while not run.is_decided:
        if len(run.commands) == PLAY_TICK:
            run.stage.play(motion)
        run.tick(is_over=len(run.commands) > PLAY_TICK and run.stage.is_standing)
    return run


def play_stream(motion, conditions, **options):
    """Stream a clip. Return the finished run, and the problem that ended following, if any."""
    run = StreamedRun(**options)
    sender = ClipSender(run.kinematics, motion, conditions)
    sender.play(PLAY_TICK * PERIOD_S)
    problem = None
    while not run.is_decided:
        run.tick(sender.arrivals(run.time_s), run.time_s > sender.start_s + sender.duration_s)
        if len(run.commands) > FOLLOW_TICK + 1 and not run.stage.is_following:
            problem = problem or run.stage.stream.problem
    return run, problem


@dataclass
class CutResult:
    failure: str | None
    moved_again: bool
    run: StreamedRun = field(repr=False)


def cut_stream(motion, conditions, cut_share, gap_s=1.0, **options):
    """Cut a stream at a share of its length, and let it return after `gap_s`."""
    run = StreamedRun(**options)
    sender = ClipSender(run.kinematics, motion, conditions)
    sender.play(PLAY_TICK * PERIOD_S)
    cut_s = sender.start_s + cut_share * sender.duration_s
    moved_again = False
    while not run.is_decided:
        samples, is_over = sender.arrivals(run.time_s), run.time_s > cut_s and run.stage.is_standing
        run.tick([] if cut_s < run.time_s < cut_s + gap_s else samples, is_over)
        command = run.commands[-1]
        moved_again |= is_over and bool(command.playing or command.frame.joint_vel.any())
    return CutResult(run.monitor.failure, moved_again, run)


def walk(velocities, **options):
    """Walk at one velocity command per tick, and then stand. Return the finished run."""
    run = StreamedRun(**options)
    generator = WalkingGenerator(run.kinematics)
    commands = iter([*np.zeros((PLAY_TICK, 3)), *velocities])
    while not run.is_decided:
        velocity = next(commands, None)
        pose = generator.step(np.zeros(3) if velocity is None else velocity)
        sample = StreamSample(len(run.commands) * PERIOD_NS, 0, *pose)
        run.tick([sample], is_over=velocity is None and generator.is_standing)
    return run


def mean_velocity(commands):
    """Return the robot's mean forward, leftward and turning velocity over these ticks."""
    sensors = [command.state.sensors for command in commands]
    heading = np.unwrap([rotation.heading(each.imu_quat_w) for each in sensors])
    steps_w = np.diff([complex(*each.root_pos_w[:2]) for each in sensors])
    step_b = np.mean(steps_w * np.exp(-1j * heading[1:]))
    return np.array([step_b.real, step_b.imag, np.diff(heading).mean()]) / PERIOD_S


def random_sticks(seconds, seed):
    """Return a command per tick from sticks that are flung about, often to their ends."""
    random, velocities = np.random.default_rng(seed), []
    while len(velocities) < ticks(seconds):
        velocity = np.clip(random.uniform(-1.5, 1.5, 3), -1, 1) * (random.random(3) < 0.7)
        velocities += [velocity] * ticks(random.uniform(0.1, 3.0))
    return velocities[: ticks(seconds)]
