"""`tendon-train policy eval`: its figures, its trials from either start, and its report."""

import subprocess
import sys
from dataclasses import replace

import mujoco
import numpy as np
import pytest

from examples import linear_policy, refusal, reported, run
from tendon_wbc import shipped
from tendon_wbc.files import read_yaml
from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import PERIOD_S
from tendon_wbc.sim.simulated_robot import SimulatedRobot
from tendon_wbc_training.cli.main import main
from tendon_wbc_training.motions.generate.recipes import ParameterRanges
from tendon_wbc_training.motions.library.manifest import read_manifest
from tendon_wbc_training.tracking.evaluation import (
    EvaluationClip,
    TrialFailure,
    TrialOutcome,
    breakdown,
    run_trial,
    select_clips,
)
from tendon_wbc_training.tracking.evaluation.metrics import FIGURES, errors, gait, path_length
from tendon_wbc_training.tracking.evaluation.state_log import StateLog

RIGID = Settings(plant="rigid")
SHORT_FRAMES = 40


@pytest.fixture(scope="module")
def walk(kinematics):
    return clip.load(shipped.MOTIONS.locate("walk"), kinematics).frames


@pytest.fixture(scope="module")
def short_case(x3, kinematics, tmp_path_factory):
    """A case whose clip is the beginning of the squat."""
    path = tmp_path_factory.mktemp("clips") / "short.npz"
    squat = clip.load(shipped.MOTIONS.locate("squat"), kinematics)
    clip.save(path, x3, squat[np.arange(SHORT_FRAMES)], x3.links)
    return EvaluationClip("short", "short", path)


@pytest.fixture(scope="module")
def timeline(short_case, kinematics):
    """The clip's first tick, and the first of standing after it, when it is requested at 0.5 s."""
    config = resolve(RIGID.changed(motion=["none"], seconds=20))
    in_clip = []
    loop = Loop(config, on_reference=lambda command: in_clip.append(command.in_clip))
    for _ in range(25):
        loop.tick()
    loop.controller.reference.play(clip.load(short_case.path, kinematics))
    while not loop.controller.reference.is_standing:
        loop.tick()
    return in_clip.index(True), len(in_clip) - 1


def run_evaluation(capsys, *words):
    return reported(main, capsys, "policy", "eval", "--jobs", 1, *words)


def falling_policy(folder):
    """Write a policy that adds nothing to the reference, so that the robot topples."""
    return linear_policy(folder, np.zeros((3, 28)), [{"name": "imu_gyro"}], balances=True).folder


def test_the_errors_of_a_robot_that_is_elsewhere_turned_and_low(x3, walk):
    turn, anchor = rotation.about_z(-0.3), walk.link_pos_w[:, [x3.anchor]]
    measured = replace(
        walk,
        link_pos_w=anchor + rotation.rotate(turn, walk.link_pos_w - anchor) + [0.12, 0, -0.05],
        link_quat_w=-rotation.multiply(turn, walk.link_quat_w),
        link_lin_vel_w=walk.link_lin_vel_w + np.array([0.3, 0.4, 0]),
    )
    actions = np.array([[0.0, 0], [1, 2], [1, 2], [1, 1]])
    assert errors(x3, measured, walk, actions) == pytest.approx(
        {
            "anchor_position_error": 0.13,
            "anchor_yaw_error": 0.3,
            "link_position_error": 0.05,
            "link_velocity_error": 0.5,
            "action_rate": 6 / 4,
        }
    )


def test_a_shuffle_is_told_from_a_walk(x3, walk):
    floor = np.array([0, 0, walk.link_pos_w[:, x3.feet, 2].min()])
    shuffle = replace(walk, link_pos_w=floor + (walk.link_pos_w - floor) * [0.5, 1, 0.25])
    figures = gait(x3, shuffle, walk)
    assert (figures["distance_share"], figures["lift_share"]) == pytest.approx((0.5, 0.25))
    forward = np.ptp(walk.link_pos_w[:, x3.root, 0])
    assert figures["reference_distance_m"] == pytest.approx(forward, rel=0.05)
    assert figures["distance_m"] == pytest.approx(forward / 2, rel=0.1)
    standing = replace(walk, link_pos_w=walk.link_pos_w[:20])
    figures = gait(x3, standing, standing)
    assert (figures["distance_share"], figures["lift_share"]) == (None, None)


def test_distance_counts_the_way_back_but_not_the_sway():
    seconds = np.arange(226) * PERIOD_S
    there_and_back = np.stack([2 - abs(seconds - 2), 0.1 * np.sin(2 * np.pi * seconds)], axis=1)
    assert path_length(there_and_back) == pytest.approx(4.5)


def test_the_logged_link_states_are_those_of_the_links_own_origins(x3):
    simulation = resolve(RIGID.changed(motion=["walk"])).build_simulated_robot()
    model, data = simulation.model, simulation.data
    log, velocities = StateLog(x3, model, data), np.zeros((2, len(x3.links), 6))
    positions = []
    for row, rng in zip(velocities, map(np.random.default_rng, (0, 1)), strict=True):
        data.qvel[:] = rng.normal(size=model.nv)
        mujoco.mj_integratePos(model, data.qpos, data.qvel, 0.3)
        mujoco.mj_forward(model, data)
        log.append()
        positions.append([data.body(name).xpos.copy() for name in x3.links])
        for name, velocity in zip(x3.links, row, strict=True):
            body = model.body(name).id
            mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, body, velocity, 0)
    frames = log.frames()
    assert frames.link_pos_w == pytest.approx(np.array(positions))
    assert frames.link_ang_vel_w == pytest.approx(velocities[..., :3])
    assert frames.link_lin_vel_w == pytest.approx(velocities[..., 3:])


def test_a_trial_from_the_first_state_plays_the_clip_and_no_more(short_case):
    trial = run_trial(short_case, RIGID)
    assert (trial.failure, trial.seconds) == (None, pytest.approx(SHORT_FRAMES * PERIOD_S))


def test_a_trial_from_standing_ends_after_standing_again_for_one_and_a_half_seconds(
    short_case, timeline
):
    _, standing_again = timeline
    trial = run_trial(short_case, RIGID, "standing")
    assert (trial.failure, trial.figures) == (None, {})
    assert trial.seconds == pytest.approx(standing_again * PERIOD_S + 1.5)


FAULTS = {
    "sunk": (lambda sensors: {"root_pos_w": sensors.root_pos_w - [0, 0, 0.4]}, "height"),
    "tripped": (lambda sensors: {"joint_pos": sensors.joint_pos * np.nan}, "joint_pos"),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    ("start", "mark", "offset", "phase", "clip_time_s"),
    [
        ("first-state", "beginning", 12, "clip", 0.24),
        ("standing", "beginning", 10, "standing", 0.0),
        ("standing", "beginning", 27, "way in", 0.0),
        ("standing", "clip", 12, "clip", 0.24),
        ("standing", "clip", SHORT_FRAMES + 2, "way out", 0.78),
        ("standing", "standing again", 74, "standing", 0.78),
    ],
)
def test_a_failure_has_its_cause_phase_and_time(
    monkeypatch, short_case, timeline, fault, start, mark, offset, phase, clip_time_s
):
    """A trip of the supervisor cancels the clip, which must not make the phase `standing`."""
    tick = offset + {"beginning": 0, "clip": timeline[0], "standing again": timeline[1]}[mark]
    corrupt, cause = FAULTS[fault]
    healthy_read = SimulatedRobot.read

    def read(simulation):
        sensors = healthy_read(simulation)
        is_due = round(simulation.data.time / PERIOD_S) == tick
        return replace(sensors, **corrupt(sensors)) if is_due else sensors

    monkeypatch.setattr(SimulatedRobot, "read", read)
    failure = run_trial(short_case, RIGID, start).failure
    assert cause in failure.cause
    assert (failure.phase, failure.clip_time_s) == (phase, pytest.approx(clip_time_s))
    assert failure.trial_time_s == pytest.approx(tick * PERIOD_S)


def test_the_summary_keeps_the_two_starts_apart(tmp_path):
    hop, stroll = (
        EvaluationClip("hop", "jump", tmp_path),
        EvaluationClip("stroll", "walk", tmp_path),
    )
    fall, stumble = (
        TrialFailure("fell", "clip", 5.0, 5.0),
        TrialFailure("stumbled", "way in", 0.0, 0.7),
    )
    result = breakdown(
        [
            TrialOutcome(hop, 0, "first-state", 5.0, fall, {"joint_mae": 0.1}),
            TrialOutcome(hop, 0, "standing", 0.7, stumble),
            TrialOutcome(stroll, 7, "first-state", 25.0, None, {"joint_mae": 0.02}),
            TrialOutcome(stroll, 7, "standing", 0.7, stumble),
        ]
    )
    keys = ["trials", "completion", "completion_from_standing", "falls_per_minute", "joint_mae"]
    assert [result[key] for key in keys] == pytest.approx([2, 0.5, 0, 2, 0.06])
    assert [result["categories"]["jump"][key] for key in keys] == pytest.approx([1, 0, 0, 12, 0.1])
    assert [result["clips"][1][key] for key in keys] == pytest.approx([1, 1, 0, 0, 0.02])
    assert len(result["failures"]) == 3
    assert result["clips"][1]["failures"] == [
        {"clip": "stroll", "seed": 7, "start": "standing"}
        | {"cause": "stumbled", "phase": "way in", "clip_time_s": 0.0, "trial_time_s": 0.7}
    ]


def test_a_split_is_reported_by_clip_and_by_category(tmp_path, capsys):
    library = tmp_path / "library"
    reported(main, capsys, "motion", "generate", "--kind", "stand", "--count", 2, "--out", library)
    splits = {record.split for record in read_manifest(library).clips}
    absent = next(name for name in ("test", "validation") if name not in splits)
    assert "--split all" in refusal(
        main, capsys, "policy", "eval", "--motion", library, "--split", absent
    )
    result = run_evaluation(capsys, "--motion", library, "squat", "--split", "all")
    assert (result["completion"], result["completion_from_standing"], result["trials"]) == (1, 1, 3)
    assert (result["falls_per_minute"], result["failures"], result["plant"]) == (0, [], "rigid")
    assert {name: row["trials"] for name, row in result["categories"].items()} == {
        "stand": 2,
        "squat": 1,
    }
    assert len({case.first_seed for case in select_clips([library], "all")}) == 2
    squat = result["clips"][-1]
    assert squat["joint_mae"] == run(plant="rigid", motion=["squat"]).joint_mae
    assert all(0 < squat[name] < 1 for name in FIGURES[:6])


@pytest.mark.parametrize(
    "options",
    [
        {"mapping": "on"},
        {"mapping": "off", "unit": 2},
        {"mapping": "feedback", "unit": 2, "calibration": "x3-unit1"},
    ],
    ids=["on", "off", "feedback"],
)
def test_trials_on_cables_equal_separate_runs_although_they_share_a_controller(
    capsys, short_case, options
):
    options = {"plant": "tendon", **options}
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    result = run_evaluation(
        capsys, "--motion", short_case.path, "--repeats", 2, "--randomise", *flags
    )
    runs = [run(motion=[str(short_case.path)], seed=s, randomise=True, **options) for s in (0, 1)]
    assert result["joint_mae"] == np.mean([separate.joint_mae for separate in runs])
    assert {name: result[name] for name in ("plant", "unit", "mapping", "calibration")} == {
        "plant": "tendon",
        "unit": runs[0].unit,
        "mapping": options["mapping"],
        "calibration": runs[0].calibration,
    }
    assert result["mapper"] == ("x3" if options["mapping"] == "on" else None)


def test_the_number_of_processes_changes_nothing(capsys, short_case):
    words = ["--motion", short_case.path, "--repeats", 2, "--randomise"]
    assert run_evaluation(capsys, *words, "--jobs", 2) == run_evaluation(capsys, *words)


def test_either_start_can_be_left_out(capsys, short_case):
    keys = ["trials", "completion", "completion_from_standing", "falls_per_minute"]
    result = run_evaluation(capsys, "--motion", short_case.path, "--start", "first-state")
    assert [result[key] for key in keys] == [1, 1, None, 0]
    result = run_evaluation(capsys, "--motion", short_case.path, "--start", "standing")
    assert [result[key] for key in [*keys, "joint_mae"]] == [1, None, 1, None, None]


def test_a_fall_is_a_result(tmp_path, capsys):
    policy = falling_policy(tmp_path / "falls")
    result = run_evaluation(capsys, "--policy", policy, "--motion", "walk", "--seed", 3)
    alone = run(plant="rigid", policy=str(policy), motion=["walk"], seed=3)
    assert (result["completion"], result["completion_from_standing"]) == (0, 0)
    assert result["falls_per_minute"] == pytest.approx(60 / (alone.ticks * PERIOD_S))
    first, second = result["failures"]
    assert (first["start"], first["seed"], first["cause"]) == ("first-state", 3, alone.reason)
    assert (second["start"], second["seed"]) == ("standing", 3)


def test_the_text_lists_only_ten_failures_unless_it_lists_the_clips(tmp_path, capsys):
    policy = str(falling_policy(tmp_path / "falls"))
    words = ["policy", "eval", "--policy", policy, "--motion", "walk", "--repeats", "6"]
    for options, listed in (([], 10), (["--clips"], 12)):
        assert main([*words, "--jobs", "1", *options]) == 0
        table, failures = capsys.readouterr().out.split("\n\n")
        assert "plant rigid" in table
        assert "Mapping off" in table
        assert table.splitlines()[-1].split()[:3] == ["all", "0/6", "0/6"]
        assert sum(line.startswith("walk") for line in failures.splitlines()) == listed
        assert ("10 of 12 failures" in failures) == (listed == 10)


def test_what_cannot_be_evaluated_is_refused(tmp_path, capsys):
    hangs = linear_policy(tmp_path / "hangs", np.zeros((3, 28)), [{"name": "imu_gyro"}]).folder
    for words, message in [
        (["--policy", hangs], "does not balance"),
        (["--jobs", 0], "1 or more"),
        (["--plant", "absent"], "absent"),
        (["--seed", 2**32 - 1, "--repeats", 2], "seed"),
    ]:
        assert message in refusal(main, capsys, "policy", "eval", *words)


def test_it_needs_neither_torch_nor_the_training_task(short_case):
    script = (
        "import sys; from tendon_wbc_training.cli.main import main;"
        "status = main(sys.argv[1:]); print(*sys.modules); sys.exit(status)"
    )
    words = ["policy", "eval", "--motion", short_case.path, "--jobs", "1"]
    done = subprocess.run(
        [sys.executable, "-c", script, *words], capture_output=True, text=True, check=True
    )
    assert not {"torch", "numba", "tendon_wbc_training.tracking.task"} & {*done.stdout.split()}


def test_every_unseen_kind_lies_outside_the_training_ranges():
    seen, unseen = (
        read_yaml(ParameterRanges, shipped.SHARE / f"config/{name}.yaml").kinds
        for name in ("motions", "motions-unseen")
    )
    for kind, ranges in seen.items():
        other = unseen[kind]
        apart = [n for n, r in ranges.items() if other[n][0] > r[2] or other[n][2] < r[0]]
        assert len(apart) == 2, kind
