"""Bags of unreliable runs reproduce, and no loss or tampering passes."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from examples import edited_x3, edited_yaml, refusal, reported, run
from lab import UNIT, true_calibration
from moving_clips import walk
from replays import (
    OFF,
    ON,
    assert_reproduced,
    event_kinds,
    losing,
    record,
    rewritten,
    shifted,
    spans,
    submitting,
    with_run_info,
)
from tendon_wbc import shipped
from tendon_wbc.cli.main import main
from tendon_wbc.errors import RefusedError
from tendon_wbc.motion import clip
from tendon_wbc.recording.reader import Bag
from tendon_wbc.replay.recorded_run import Overrides
from tendon_wbc.replay.report import replay
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.faults import EMERGENCY_STOP
from tendon_wbc.safety.supervisor import Reset, SetMapping, SetMode
from tendon_wbc.transport import topics

SAMPLE = Path(__file__).parents[3] / "bags" / "sample"
OTHER_CPU_RAD = 1e-4


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay") / "run"
    run(mapping="on", seconds=2, record=str(folder))
    return folder


def test_the_sample_still_replays(capsys):
    result = reported(main, capsys, "bag", "replay", SAMPLE, "--tolerance", OTHER_CPU_RAD)
    assert (result["verdict"], result["ticks_compared"], result["notes"]) == ("reproduced", 61, [])
    assert event_kinds(SAMPLE) == {"play", "switch", "shutdown"}


def test_the_sample_cut_anywhere_is_read_repaired_and_replayed(capsys, tmp_path):
    content, rng = (SAMPLE / "sample_0.mcap").read_bytes(), np.random.default_rng(0)
    compared = []
    for cut in sorted({0, *rng.integers(0, 40_000, 8), *rng.integers(0, len(content), 12)}):
        (file := tmp_path / f"{cut}.mcap").write_bytes(content[:cut])
        assert main(["bag", "info", str(file)]) in (0, 2)
        assert main(["bag", "repair", str(file)]) in (0, 2)
        capsys.readouterr()
        if main(["bag", "replay", str(file), "--json", "--tolerance", str(OTHER_CPU_RAD)]) == 2:
            assert not compared
            continue
        result = json.loads(capsys.readouterr().out)
        assert result["verdict"] != "differs"
        assert result["ticks_compared"] == len(list(Bag(file).read(topics.APPLIED)))
        compared.append(result["ticks_compared"])
    assert compared[-1] > 40


def test_a_run_with_slow_stages_an_operator_a_tilted_imu_and_a_frozen_encoder(tmp_path):
    def edit(robot):
        robot["imu"]["quat"] = [0.8, 0.0, 0.6, 0.0]
        robot["supervisor"] = {"late_ticks": 4}

    config = resolve(Settings(robot=edited_x3(tmp_path, edit), gantry=True, mapping="on"))
    swing, held = clip.load(shipped.MOTIONS.locate("swing"), config.kinematics), []

    def freeze(tick, sensors):
        held[:] = held if tick > 20 else [sensors.joint_pos[3]]
        joint_pos = sensors.joint_pos.copy()
        joint_pos[3] = held[0] if tick < 90 else joint_pos[3]
        return replace(sensors, joint_pos=joint_pos * (np.nan if tick == 260 else 1.0))

    script = {
        10: submitting(SetMapping("off")),
        15: submitting(SetMapping("feedback")),
        100: submitting(SetMapping("on")),
        105: lambda _, reference: reference.play(swing),
        130: lambda _, reference: reference.cancel(),
        150: submitting(EMERGENCY_STOP),
        155: submitting(Reset()),
        160: submitting(SetMode("hold")),
        200: submitting(SetMode("active")),
    }
    folder = record(tmp_path / "bag", config, 270, script, slow_share=0.08, distort=freeze)
    assert event_kinds(folder) >= {"play", "cancel", "switch", "fallback", "trip", "reset", "mode"}
    assert sum(each.late for each in Bag(folder).read(topics.APPLIED)) > 30
    assert_reproduced(folder)


def test_a_run_whose_stages_are_lost_again_and_again(tmp_path):
    def recover(bridge, _):
        bridge.submit(SetMapping("on"))
        if bridge.supervisor.state.mode == "fault":
            bridge.submit(Reset())
            bridge.submit(SetMode("hold"))
        with suppress(RefusedError):  # While the policy is silent.
            bridge.submit(SetMode("active"))

    config = resolve(Settings(gantry=True, mapping="on", motion=["none"]))
    script = dict.fromkeys(range(0, 200, 7), recover)
    folder = record(tmp_path / "bag", config, 200, script, slow_share=0.25)
    details = {event.detail for event in Bag(folder).read(topics.EVENTS)}
    assert details >= {"policy: lost", "mapping on: lost"}
    assert_reproduced(folder)


def test_a_run_on_hardware_with_its_poses(x3, tmp_path):
    true_calibration(x3).save(unit := tmp_path / "unit.yaml")
    config = resolve(Settings(driver="droidup", policy="x3", calibration=str(unit)))
    robot = resolve(Settings(unit=UNIT, gantry=True, motion=["none"])).build_simulated_robot()
    modes = {2: "hold", 600: "active", 630: "hold"}
    script = {tick: submitting(SetMode(mode)) for tick, mode in modes.items()}
    folder = record(tmp_path / "bag", config, 660, script, robot)
    unit.unlink()
    assert "checked" in event_kinds(folder)
    assert_reproduced(folder)

    edit = losing(topics.recorded(["off"]), range(225, 229))
    result = replay(Bag(rewritten(folder, tmp_path / "gap", edit)))
    assert result["verdict"] == "partial"


@pytest.mark.parametrize("loaded", [False, True])
def test_an_excitation(tmp_path, loaded):
    run(excite=True, loaded=loaded, seconds=2, seed=3, skip=1, record=str(tmp_path / "bag"))
    assert_reproduced(tmp_path / "bag")


def test_a_foreign_publisher_and_another_run_are_ignored(bag, tmp_path):
    def edit(topic, tick, signal):
        if topic is not ON or tick < 5:
            return [signal]
        return [replace(shifted(signal), sender=9), replace(shifted(signal), run_id=3), signal]

    assert_reproduced(rewritten(bag, tmp_path / "bag", edit))


@pytest.mark.parametrize("topic", [OFF, ON, topics.APPLIED], ids=lambda each: each.name)
@pytest.mark.parametrize(
    ("name", "by", "largest"), [("position", 1e-5, 1e-5), ("position", np.nan, 1e9), ("kp", 1, 0)]
)
def test_a_tampered_command_shows(bag, tmp_path, capsys, x3, topic, name, by, largest):
    def edit(each, tick, signal):
        return [shifted(signal, name, by) if (each, tick) == (topic, 40) else signal]

    assert main(["bag", "replay", str(rewritten(bag, tmp_path / "bag", edit)), "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    differences = {each["topic"]: each["max_difference"] for each in result["topics"]}
    assert differences[topic.name] == pytest.approx(largest)
    differing = {each["topic"]: each["first_differing_tick"] for each in result["topics"]}
    # The bridge is given the recorded command, so one that it obeyed shows in its output too.
    showing = {topic.name, topics.APPLIED.name} if topic is ON else {topic.name}
    assert {key: tick for key, tick in differing.items() if tick} == dict.fromkeys(showing, 40)
    if largest:
        assert (result["largest_at"]["tick"], result["largest_at"]["motor"]) == (40, x3.motors[3])


@pytest.mark.parametrize("counted", [True, False])
def test_a_gap_is_listed_with_what_follows_from_it_and_later_tampering_shows(
    bag, tmp_path, counted
):
    def edit(topic, tick, signal):
        if 30 <= tick < 40:
            return None
        return [shifted(signal) if (topic, tick) == (ON, 80) else signal]

    result = replay(Bag(rewritten(bag, tmp_path / "bag", edit, counted)))
    listed = spans(result)
    assert listed["motor_command/off"] == (30, 39)
    assert {first for first, _ in listed.values()} == {30}
    assert 44 <= listed["joint_target"][1] < 60
    assert 43 <= listed["motor_command/on"][1] < 60
    assert (result["verdict"], result["largest_at"]["tick"]) == ("differs", 80)
    assert sum(each["ticks_differing"] for each in result["topics"]) == 1


@pytest.mark.parametrize("topic", [topics.REFERENCE, topics.TARGET, OFF, ON, topics.APPLIED])
def test_one_topics_loss_spreads_no_further(bag, tmp_path, topic):
    result = replay(Bag(rewritten(bag, tmp_path / "bag", losing([topic], [30]))))
    assert (result["verdict"], list(spans(result))) == ("partial", [topic.name])
    assert spans(result)[topic.name][0] == 30


def test_a_lost_state_is_taken_from_the_reference(bag, tmp_path):
    assert_reproduced(rewritten(bag, tmp_path / "bag", losing([topics.STATE], range(30, 40))))


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (losing([topics.EVENTS], [0]), "events may be missing from the bag"),
        (lambda _, tick, signal: [] if 0 <= tick < 30 else [signal], "the bag begins in mid-run"),
    ],
)
def test_without_its_play_the_commands_are_verified_on_the_recorded_reference(
    bag, tmp_path, edit, reason
):
    result = replay(Bag(rewritten(bag, tmp_path / "bag", edit)))
    assert (result["verdict"], spans(result)["reference_command"][1]) == ("partial", 99)
    assert {each["reason"] for each in result["unverifiable"]} == {reason}
    assert min(each["ticks_compared"] for each in result["topics"][1:]) > 55


def test_a_bag_with_nothing_to_compare_is_no_success(bag, tmp_path, capsys):
    edit = losing(topics.recorded(["off", "on"]), range(101))
    assert main(["bag", "replay", str(rewritten(bag, tmp_path / "bag", edit)), "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert (result["verdict"], result["max_command_difference"]) == ("unverified", None)


def test_another_mapping_is_what_that_source_proposed(bag, capsys):
    result = reported(main, capsys, "bag", "replay", bag, "--mapping", "off")
    off, on = ([each.servo.position for each in Bag(bag).read(topic)] for topic in (OFF, ON))
    assert (result["verdict"], result["largest_at"]["topic"]) == ("what-if", "applied_command")
    assert result["max_command_difference"] == pytest.approx(np.abs(np.subtract(off, on)).max())
    assert main(["bag", "replay", str(bag), "--mapping", "off"]) == 0
    assert "open loop" in capsys.readouterr().out


def test_a_mapper_is_tried_on_a_bag_that_had_none(tmp_path):
    config = resolve(Settings(mapping="off")).without_idle_mapper()
    result = replay(Bag(record(tmp_path / "bag", config, 20, {})), Overrides(mapping="on"))
    assert (result["ticks_compared"], result["unverifiable"]) == (21, [])
    assert result["max_command_difference"] > 0.01


def test_files_that_moved_or_changed(tmp_path, capsys):
    policy = shutil.copytree(
        shipped.POLICIES.locate("x3"), tmp_path / "policy", ignore=shutil.ignore_patterns("*.pt")
    )
    motion, folder = (
        shutil.copy(shipped.MOTIONS.locate("bow"), tmp_path / "own.npz"),
        tmp_path / "b",
    )
    run(policy=str(policy), motion=[str(motion)], seconds=0.5, record=str(folder))

    moved = policy.rename(tmp_path / "moved")
    assert "say where it is with --policy" in refusal(main, capsys, "bag", "replay", folder)
    (tmp_path / "clips").mkdir()
    motion = motion.rename(tmp_path / "clips" / motion.name)
    (span,) = replay(Bag(folder), Overrides(policy=str(moved)))["unverifiable"]
    assert span["reason"] == "give the clip 'own' with --motion"
    assert_reproduced(folder, Overrides(policy=str(moved), motion=[str(motion)]))

    manifest = moved.rename(policy) / "manifest.yaml"
    edited_yaml(manifest, manifest, lambda each: each["action"].update(clip=0.1))
    result = replay(Bag(folder), Overrides(motion=[str(motion)]))
    assert result["verdict"] == "differs"
    assert "the policy has changed" in result["notes"][0]
    result = replay(Bag(folder), Overrides(policy=str(policy), motion=[str(motion)]))
    assert (result["verdict"], result["changed"], result["notes"]) == ("what-if", ["policy"], [])
    assert result["max_command_difference"] > 0.01


def test_a_mapper_of_ones_own_is_listed_and_the_bridge_still_verified(bag, tmp_path):
    def edit(topic, _, signal):
        if topic is topics.RUN_INFO:
            hashes = {k: v for k, v in json.loads(signal.sha256_json).items() if k != "mapper"}
            signal = replace(signal, sha256_json=json.dumps(hashes))
        return [signal]

    result = replay(Bag(rewritten(bag, tmp_path / "bag", edit)))
    assert (spans(result), result["ticks_compared"]) == ({"motor_command/on": (0, 99)}, 101)


def test_no_driver_is_imported_whatever_the_bag_says(bag, tmp_path):
    (tmp_path / "named_by_the_bag.py").write_text("class Driver: ...\n")
    folder = with_run_info(
        bag,
        tmp_path / "bag",
        "settings_json",
        lambda settings: settings.update(driver="named_by_the_bag:Driver"),
    )
    program = (
        "import sys; from tendon_wbc.cli.main import main; "
        f"main(['bag', 'replay', {str(folder)!r}, '--json']); print(*sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    result, modules = said.splitlines()
    assert json.loads(result)["ticks_compared"] == 101
    forbidden = ("named_by_the_bag", "tendon_wbc.plant", "tendon_wbc_ros", "grpc")
    assert [name for name in modules.split() if name.startswith(forbidden)] == []


def test_arrays_of_another_robot_are_refused(bag, tmp_path, capsys):
    def edit(topic, tick, signal):
        return [
            replace(signal, last_command=np.zeros(2))
            if (topic, tick) == (topics.STATE, 9)
            else signal
        ]

    folder = rewritten(bag, tmp_path / "bag", edit)
    assert "tick 9 does not fit" in refusal(main, capsys, "bag", "replay", folder)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("name", ["talker", "cdr_test"])
def test_a_foreign_bag_is_told_its_missing_topics(public_data, capsys, storage, name):
    said = refusal(main, capsys, "bag", "replay", public_data / "bags" / storage / name)
    assert "lacks the topics run_info, events, plant_state, applied_command" in said


def test_a_mapper_that_never_agrees_after_a_gap_differs(tmp_path):
    def edit(topic, tick, signal):
        if topic == ON and tick >= 0:
            signal = replace(
                signal, servo=replace(signal.servo, position=signal.servo.position + 0.01)
            )
        return [] if 0 <= tick < 30 else [signal]

    run(mapping="on", seconds=5, record=str(tmp_path / "run"))
    assert replay(Bag(rewritten(tmp_path / "run", tmp_path / "bag", edit)))["verdict"] == "differs"


def test_a_bag_s_text_is_checked_and_cannot_command_the_terminal(bag, tmp_path, capsys):
    def edit(topic, _, signal):
        if topic == topics.EVENTS:
            return [replace(signal, kind="trip", detail="\x1b[2J")]
        return [replace(signal, settings_json="[]") if topic == topics.RUN_INFO else signal]

    folder = rewritten(bag, tmp_path / "bag", edit)
    assert main(["bag", "info", str(folder)]) == 0
    assert "trip: ?[2J" in capsys.readouterr().out
    assert "settings_json is not a JSON object" in refusal(main, capsys, "bag", "replay", folder)


@pytest.mark.parametrize(
    ("transitions", "gantry", "steps"),
    [("steps", False, True), ("blend", False, False), ("steps", True, False)],
)
def test_the_policy_s_transitions_are_played_and_replayed(
    x3, kinematics, tmp_path, transitions, gantry, steps
):
    policy = shutil.copytree(shipped.POLICIES.locate("x3"), tmp_path / "policy")
    manifest = policy / "manifest.yaml"
    edited_yaml(manifest, manifest, lambda content: content.update(transitions=transitions))
    motion = tmp_path / "jog.npz"
    clip.save(motion, x3, walk(kinematics, 0.8)[np.arange(18, 24)], x3.links)
    settings = Settings(policy=str(policy), motion=[str(motion)], plant="rigid", gantry=gantry)
    config = resolve(settings)
    script = {
        30: lambda _, reference: reference.play(config.reference.playlist[0]),
        45: lambda _, reference: reference.cancel(),
    }
    bag = record(tmp_path / "bag", config, 70, script)
    feet = [command.frame.link_pos_w[x3.feet, 2] for command in Bag(bag).read(topics.REFERENCE)]
    lifts_a_foot = np.ptp(feet[30:]) > 0.05
    assert lifts_a_foot == steps
    assert_reproduced(bag)
