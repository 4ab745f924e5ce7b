"""Bags of unruly runs reproduce, and no loss or tampering passes."""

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
from tendon_wbc import shipped
from tendon_wbc.cli.main import main
from tendon_wbc.errors import RefusedError
from tendon_wbc.motion import clip
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.replay.controller import Overrides
from tendon_wbc.replay.report import replay
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.run import Run
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.faults import EMERGENCY_STOP
from tendon_wbc.safety.supervisor import Reset, SetMapping, SetMode
from tendon_wbc.transport import cdr, topics

SAMPLE = Path(__file__).parents[3] / "bags" / "sample"
OTHER_CPU_RAD = 1e-4
OFF, ON = topics.COMMANDS["off"], topics.COMMANDS["on"]


def record(folder, assembly, length, script, driver=None, unruly=0.0, measured=lambda _, it: it):
    """As a graph does. `script` acts within a tick, and `unruly` is how often a stage is slow."""
    own, rng = Run(assembly, driver or assembly.driver(), 7, False), np.random.default_rng(1)
    bridge, bag = own.bridge, BagWriter(folder, topics.recorded(assembly.sources))

    def write(topic, signal):
        bag.write(topic, 0, cdr.encode(signal))
        return signal

    def step(stage, topic, given):
        return given and rng.random() >= unruly and write(topic, stage.step(given))

    def drain():
        for stage in (assembly.reference, bridge):
            while stage.events:
                write(topics.EVENTS, stage.events.pop(0))

    write(topics.RUN_INFO, assembly.run_info(7))
    for tick in range(length):
        state = write(topics.STATE, bridge.sense(measured(tick, own.driver.read()), 0))
        reference = step(assembly.reference, topics.REFERENCE, state)
        if target := step(assembly.policy, topics.TARGET, reference):
            bridge.offer_target(target)
        for source, stage in zip(
            assembly.sources, (assembly.static, assembly.mapper), strict=False
        ):
            command = step(stage, topics.COMMANDS[source], target)
            if command and rng.random() >= unruly:
                bridge.offer(source, command)
        script.get(tick, lambda _: None)(bridge)
        write(topics.APPLIED, own.act())
        drain()
        own.driver.advance()
    write(topics.APPLIED, own.shut_down())
    drain()
    bag.close()
    return folder


def rewritten(source, folder, edit, counted=True):
    """`edit` gives the messages to write in place of one. None is a loss."""
    bag = Bag(source)
    sources = ["off", "on"] if any(bag.read(ON)) else ["off"]
    writer = BagWriter(folder, topics.recorded(sources), counted=counted)
    for own in bag.records():
        signal = bag.decode(own, own.topic)
        tick = -1 if own.topic is topics.RUN_INFO else cdr.stamp(own.data)[1]
        if (signals := edit(own.topic, tick, signal)) is None:
            writer.lose(own.topic, 1)
        for one in signals or []:
            writer.write(own.topic, own.time_ns, cdr.encode(one))
    writer.close()
    return folder


def with_settings(source, folder, **changes):
    def edit(topic, _, signal):
        if topic is topics.RUN_INFO:
            settings = json.loads(signal.settings_json) | changes
            signal = replace(signal, settings_json=json.dumps(settings))
        return [signal]

    return rewritten(source, folder, edit)


def losing(lost, ticks):
    return lambda topic, tick, it: None if topic in lost and tick in ticks else [it]


def shifted(command, name="position", by=0.01):
    values = getattr(command.servo, name).copy()
    values[3] += by
    return replace(command, servo=replace(command.servo, **{name: values}))


def spans(found):
    return {own["topic"]: (own["first_tick"], own["last_tick"]) for own in found["unverifiable"]}


def kinds(folder):
    return {event.kind for event in Bag(folder).read(topics.EVENTS)}


def assert_reproduced(folder, given=None):
    found = replay(Bag(folder), given)
    assert (found["verdict"], found["notes"]) == ("reproduced", []), found
    assert found["max_command_difference"] <= 1e-6
    assert found["ticks_compared"] == len(list(Bag(folder).read(topics.APPLIED)))


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay") / "run"
    run(mapping="on", seconds=2, record=str(folder))
    return folder


def test_the_sample_still_replays(capsys):
    found = reported(main, capsys, "bag", "replay", SAMPLE, "--tolerance", OTHER_CPU_RAD)
    assert (found["verdict"], found["ticks_compared"], found["notes"]) == ("reproduced", 61, [])
    assert kinds(SAMPLE) == {"play", "switch", "shutdown"}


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
        found = json.loads(capsys.readouterr().out)
        assert found["verdict"] != "differs"
        assert found["ticks_compared"] == len(list(Bag(file).read(topics.APPLIED)))
        compared.append(found["ticks_compared"])
    assert compared[-1] > 40


def test_a_run_with_slow_stages_an_operator_a_tilted_imu_and_a_frozen_encoder(tmp_path):
    def edit(robot):
        robot["imu"]["quat"] = [0.8, 0.0, 0.6, 0.0]
        robot["supervisor"] = {"late_ticks": 4}

    assembly = Assembly(Settings(robot=edited_x3(tmp_path, edit), gantry=True, mapping="on"))
    swing, held = clip.load(shipped.MOTIONS.locate("swing"), assembly.kinematics), []

    def freeze(tick, sensors):
        held[:] = held if tick > 20 else [sensors.joint_pos[3]]
        joint_pos = sensors.joint_pos.copy()
        joint_pos[3] = held[0] if tick < 90 else joint_pos[3]
        return replace(sensors, joint_pos=joint_pos * (np.nan if tick == 260 else 1.0))

    script = {
        10: lambda it: it.submit(SetMapping("off")),
        15: lambda it: it.submit(SetMapping("feedback")),
        100: lambda it: it.submit(SetMapping("on")),
        105: lambda _: assembly.reference.play(swing),
        130: lambda _: assembly.reference.cancel(),
        150: lambda it: it.submit(EMERGENCY_STOP),
        155: lambda it: it.submit(Reset()),
        160: lambda it: it.submit(SetMode("hold")),
        200: lambda it: it.submit(SetMode("active")),
    }
    folder = record(tmp_path / "bag", assembly, 270, script, unruly=0.08, measured=freeze)
    assert kinds(folder) >= {"play", "cancel", "switch", "fallback", "trip", "reset", "mode"}
    assert sum(own.late for own in Bag(folder).read(topics.APPLIED)) > 30
    assert_reproduced(folder)


def test_a_run_whose_stages_are_lost_again_and_again(tmp_path):
    def recover(bridge):
        bridge.submit(SetMapping("on"))
        if bridge.supervisor.state.mode == "fault":
            bridge.submit(Reset())
            bridge.submit(SetMode("hold"))
        with suppress(RefusedError):  # While the policy is silent.
            bridge.submit(SetMode("active"))

    assembly = Assembly(Settings(gantry=True, mapping="on", motion=["none"]))
    script = dict.fromkeys(range(0, 200, 7), recover)
    folder = record(tmp_path / "bag", assembly, 200, script, unruly=0.25)
    details = {event.detail for event in Bag(folder).read(topics.EVENTS)}
    assert details >= {"policy: lost", "mapping on: lost"}
    assert_reproduced(folder)


def test_a_run_on_hardware_with_its_poses(x3, tmp_path):
    true_calibration(x3).save(unit := tmp_path / "unit.yaml")
    assembly = Assembly(Settings(driver="droidup", policy="x3", calibration=str(unit)))
    robot = Assembly(Settings(unit=UNIT, gantry=True, motion=["none"])).driver()
    modes = {2: "hold", 600: "active", 630: "hold"}
    script = {tick: lambda it, mode=mode: it.submit(SetMode(mode)) for tick, mode in modes.items()}
    folder = record(tmp_path / "bag", assembly, 660, script, robot)
    unit.unlink()
    assert "checked" in kinds(folder)
    assert_reproduced(folder)

    edit = losing(topics.recorded(["off"]), range(225, 229))
    found = replay(Bag(rewritten(folder, tmp_path / "gap", edit)))
    assert found["verdict"] == "partial"


@pytest.mark.parametrize("loaded", [False, True])
def test_an_excitation(tmp_path, loaded):
    run(excite=True, loaded=loaded, seconds=2, seed=3, skip=1, record=str(tmp_path / "bag"))
    assert_reproduced(tmp_path / "bag")


def test_a_foreign_publisher_and_another_run_are_ignored(bag, tmp_path):
    def edit(topic, tick, it):
        if topic is not ON or tick < 5:
            return [it]
        return [replace(shifted(it), sender=9), replace(shifted(it), run_id=3), it]

    assert_reproduced(rewritten(bag, tmp_path / "bag", edit))


@pytest.mark.parametrize("topic", [OFF, ON, topics.APPLIED], ids=lambda own: own.name)
@pytest.mark.parametrize(
    ("name", "by", "largest"), [("position", 1e-5, 1e-5), ("position", np.nan, 1e9), ("kp", 1, 0)]
)
def test_a_tampered_command_shows(bag, tmp_path, capsys, x3, topic, name, by, largest):
    def edit(own, tick, it):
        return [shifted(it, name, by) if (own, tick) == (topic, 40) else it]

    assert main(["bag", "replay", str(rewritten(bag, tmp_path / "bag", edit)), "--json"]) == 1
    found = json.loads(capsys.readouterr().out)
    assert found["max_command_difference"] == pytest.approx(largest)
    differing = {own["topic"]: own["first_differing_tick"] for own in found["topics"]}
    assert {key: tick for key, tick in differing.items() if tick} == {topic.name: 40}
    if largest:
        assert found["largest_at"] == {"topic": topic.name, "tick": 40, "motor": x3.motors[3]}


@pytest.mark.parametrize("counted", [True, False])
def test_a_gap_is_listed_with_what_follows_from_it_and_later_tampering_shows(
    bag, tmp_path, counted
):
    def edit(topic, tick, it):
        if 30 <= tick < 40:
            return None
        return [shifted(it) if (topic, tick) == (ON, 80) else it]

    found = replay(Bag(rewritten(bag, tmp_path / "bag", edit, counted)))
    listed = spans(found)
    assert listed["motor_command/off"] == (30, 39)
    assert {first for first, _ in listed.values()} == {30}
    assert 44 <= listed["joint_target"][1] < 60
    assert 43 <= listed["motor_command/on"][1] < 60
    assert (found["verdict"], found["largest_at"]["tick"]) == ("differs", 80)
    assert sum(own["ticks_differing"] for own in found["topics"]) == 1


@pytest.mark.parametrize("topic", [topics.REFERENCE, topics.TARGET, OFF, ON, topics.APPLIED])
def test_one_topics_loss_spreads_no_further(bag, tmp_path, topic):
    found = replay(Bag(rewritten(bag, tmp_path / "bag", losing([topic], [30]))))
    assert (found["verdict"], list(spans(found))) == ("partial", [topic.name])
    assert spans(found)[topic.name][0] == 30


def test_a_lost_state_is_taken_from_the_reference(bag, tmp_path):
    assert_reproduced(rewritten(bag, tmp_path / "bag", losing([topics.STATE], range(30, 40))))


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (losing([topics.EVENTS], [0]), "events may be missing from the bag"),
        (lambda _, tick, it: [] if 0 <= tick < 30 else [it], "the bag begins in mid-run"),
    ],
)
def test_without_its_play_the_commands_are_verified_on_the_recorded_reference(
    bag, tmp_path, edit, reason
):
    found = replay(Bag(rewritten(bag, tmp_path / "bag", edit)))
    assert (found["verdict"], spans(found)["reference_command"][1]) == ("partial", 99)
    assert {own["reason"] for own in found["unverifiable"]} == {reason}
    assert min(own["ticks_compared"] for own in found["topics"][1:]) > 55


def test_a_bag_with_nothing_to_compare_is_no_success(bag, tmp_path, capsys):
    edit = losing(topics.recorded(["off", "on"]), range(101))
    assert main(["bag", "replay", str(rewritten(bag, tmp_path / "bag", edit)), "--json"]) == 1
    found = json.loads(capsys.readouterr().out)
    assert (found["verdict"], found["max_command_difference"]) == ("unverified", None)


def test_another_mapping_is_what_that_source_proposed(bag, capsys):
    found = reported(main, capsys, "bag", "replay", bag, "--mapping", "off")
    off, on = ([own.servo.position for own in Bag(bag).read(topic)] for topic in (OFF, ON))
    assert (found["verdict"], found["largest_at"]["topic"]) == ("what-if", "applied_command")
    assert found["max_command_difference"] == pytest.approx(np.abs(np.subtract(off, on)).max())
    assert main(["bag", "replay", str(bag), "--mapping", "off"]) == 0
    assert "open loop" in capsys.readouterr().out


def test_a_mapper_is_tried_on_a_bag_that_had_none(tmp_path):
    assembly = Assembly(Settings(mapping="off"))
    assembly.drop_idle_mapper()
    found = replay(Bag(record(tmp_path / "bag", assembly, 20, {})), Overrides(mapping="on"))
    assert (found["ticks_compared"], found["unverifiable"]) == (21, [])
    assert found["max_command_difference"] > 0.01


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
    edited_yaml(manifest, manifest, lambda own: own["action"].update(clip=0.1))
    found = replay(Bag(folder), Overrides(motion=[str(motion)]))
    assert found["verdict"] == "differs"
    assert "the policy has changed" in found["notes"][0]
    found = replay(Bag(folder), Overrides(policy=str(policy), motion=[str(motion)]))
    assert (found["verdict"], found["changed"], found["notes"]) == ("what-if", ["policy"], [])
    assert found["max_command_difference"] > 0.01


def test_a_mapper_of_ones_own_is_listed_and_the_bridge_still_verified(bag, tmp_path):
    def edit(topic, _, it):
        if topic is topics.RUN_INFO:
            hashes = {k: v for k, v in json.loads(it.sha256_json).items() if k != "mapper"}
            it = replace(it, sha256_json=json.dumps(hashes))
        return [it]

    found = replay(Bag(rewritten(bag, tmp_path / "bag", edit)))
    assert (spans(found), found["ticks_compared"]) == ({"motor_command/on": (0, 99)}, 101)


def test_no_driver_is_imported_whatever_the_bag_says(bag, tmp_path):
    (tmp_path / "named_by_the_bag.py").write_text("class Driver: ...\n")
    folder = with_settings(bag, tmp_path / "bag", driver="named_by_the_bag:Driver")
    program = (
        "import sys; from tendon_wbc.cli.main import main; "
        f"main(['bag', 'replay', {str(folder)!r}, '--json']); print(*sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    found, modules = said.splitlines()
    assert json.loads(found)["ticks_compared"] == 101
    forbidden = ("named_by_the_bag", "tendon_wbc.plant", "tendon_wbc_ros", "grpc")
    assert [name for name in modules.split() if name.startswith(forbidden)] == []


def test_arrays_of_another_robot_are_refused(bag, tmp_path, capsys):
    def edit(topic, tick, it):
        return [replace(it, last_command=np.zeros(2)) if (topic, tick) == (topics.STATE, 9) else it]

    folder = rewritten(bag, tmp_path / "bag", edit)
    assert "tick 9 does not fit" in refusal(main, capsys, "bag", "replay", folder)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("name", ["talker", "cdr_test"])
def test_a_foreign_bag_is_told_its_missing_topics(public_data, capsys, storage, name):
    said = refusal(main, capsys, "bag", "replay", public_data / "bags" / storage / name)
    assert "lacks the topics run_info, events, plant_state, applied_command" in said


def test_a_mapper_that_never_agrees_after_a_gap_differs(tmp_path):
    def edit(topic, tick, it):
        if topic == ON and tick >= 0:
            it = replace(it, servo=replace(it.servo, position=it.servo.position + 0.01))
        return [] if 0 <= tick < 30 else [it]

    run(mapping="on", seconds=5, record=str(tmp_path / "run"))
    assert replay(Bag(rewritten(tmp_path / "run", tmp_path / "bag", edit)))["verdict"] == "differs"


def test_a_bag_s_text_is_checked_and_cannot_command_the_terminal(bag, tmp_path, capsys):
    def edit(topic, _, it):
        if topic == topics.EVENTS:
            return [replace(it, kind="trip", detail="\x1b[2J")]
        return [replace(it, settings_json="[]") if topic == topics.RUN_INFO else it]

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
    assembly = Assembly(settings)
    stage = assembly.reference
    script = {30: lambda _: stage.play(assembly.playlist[0]), 45: lambda _: stage.cancel()}
    bag = record(tmp_path / "bag", assembly, 70, script)
    feet = [command.frame.link_pos_w[x3.feet, 2] for command in Bag(bag).read(topics.REFERENCE)]
    lifts_a_foot = np.ptp(feet[30:]) > 0.05
    assert lifts_a_foot == steps
    assert_reproduced(bag)
