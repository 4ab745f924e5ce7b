"""A replay gives the supervisor its recorded inputs, and checks what it decides."""

import json
from dataclasses import replace

import pytest

from examples import edited_x3, refusal
from replays import assert_reproduced, losing, record, rewritten, submitting, with_run_info
from tendon_wbc.cli.main import main
from tendon_wbc.recording.reader import Bag
from tendon_wbc.replay.report import replay
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety import faults, input_log
from tendon_wbc.safety.supervisor import SetMapping
from tendon_wbc.signals import BridgeInput, EventKind, InputKind
from tendon_wbc.sim.fault_injection import FaultInjector
from tendon_wbc.transport import topics

KNEE, FAILS_AT = "left_knee_joint", 100


def record_failure(folder, failure):
    config = resolve(Settings(mapping="on", motion=["dance"]))
    robot = FaultInjector(config.robot, *config.build_scene())
    return record(folder, config, 200, {FAILS_AT: lambda *_: robot.fail(failure, KNEE)}, robot)


def responses(folder):
    return [
        {"tick": event.tick, "kind": event.kind, "detail": event.detail}
        for event in Bag(folder).read(topics.EVENTS)
        if event.kind in (EventKind.FALLBACK, EventKind.TRIP)
    ]


@pytest.fixture(scope="module")
def broken_cable(tmp_path_factory):
    return record_failure(tmp_path_factory.mktemp("decisions") / "bag", "break")


@pytest.mark.parametrize(
    ("failure", "cause"),
    [("break", "broken cable"), ("loosen", "slack cable"), ("freeze", "suspect encoder")],
)
def test_the_response_to_a_failure_is_decided_again(tmp_path, failure, cause):
    bag = record_failure(tmp_path / "bag", failure)
    replayed = assert_reproduced(bag)["supervisor"]["responses"]
    assert replayed == responses(bag)
    assert any(cause in response["detail"] for response in replayed)


@pytest.mark.parametrize("cable_broken", [0.05, 3.0])
def test_another_threshold_fails_the_replay(broken_cable, tmp_path, capsys, cable_broken):
    robot = edited_x3(tmp_path, lambda yaml: yaml.update(supervisor={"cable_broken": cable_broken}))
    assert main(["bag", "replay", str(broken_cable), "--robot", robot, "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert result["verdict"] == "differs"
    assert result["supervisor"]["first_differing_tick"] <= responses(broken_cable)[-1]["tick"]
    assert "`cable_broken`" in result["notes"][0]


def test_a_decision_that_leaves_the_commands_alone_is_checked_too(tmp_path):
    bag = record_failure(tmp_path / "bag", "loosen")
    lenient = with_run_info(
        bag,
        tmp_path / "lenient",
        "description_json",
        lambda description: description["supervisor"].update(cable_slack=3.0),
    )
    result = replay(Bag(lenient))
    assert (result["verdict"], result["max_command_difference"]) == ("differs", 0.0)
    assert result["supervisor"]["first_differing_tick"] == responses(bag)[0]["tick"]


def test_another_response_in_the_table_fails_the_replay(broken_cable, monkeypatch):
    monkeypatch.setitem(faults.RESPONSES, faults.FaultKind.CABLE_BROKEN, faults.Response.WARN)
    assert replay(Bag(broken_cable))["verdict"] == "differs"


def test_after_a_lost_input_the_bag_s_own_decisions_are_followed(broken_cable, tmp_path):
    result = replay(Bag(rewritten(broken_cable, tmp_path / "bag", losing([topics.APPLIED], [30]))))
    assert (result["verdict"], result["supervisor"]["ticks_checked"]) == ("partial", 30)
    assert result["ticks_compared"] > 190


def test_a_switch_that_nobody_asked_for_fails_the_replay(tmp_path):
    def without_request(topic, _, signal):
        if topic is topics.APPLIED:
            signal = replace(signal, inputs=[e for e in signal.inputs if e.kind != "set_mapping"])
        return [signal]

    config = resolve(Settings(mapping="on"))
    bag = record(tmp_path / "bag", config, 20, {10: submitting(SetMapping("off"))})
    result = replay(Bag(rewritten(bag, tmp_path / "edited", without_request)))
    assert (result["verdict"], result["supervisor"]["first_differing_tick"]) == ("differs", 10)


@pytest.mark.parametrize(
    "entry", [("jump", ""), ("fault", "gremlins"), ("command", "up"), ("set_mapping", "up")]
)
def test_an_unknown_input_is_refused(broken_cable, tmp_path, capsys, entry):
    def edit(topic, tick, signal):
        if (topic, tick) == (topics.APPLIED, 5):
            signal = replace(signal, inputs=[BridgeInput(*entry), *signal.inputs])
        return [signal]

    bag = rewritten(broken_cable, tmp_path / "bag", edit)
    assert "there is no" in refusal(main, capsys, "bag", "replay", bag)


def test_a_lost_connection_keeps_the_name_that_bags_store():
    stored = BridgeInput(InputKind.FAULT, "link_lost", "connection: no answer")
    fault = input_log.fault_of(stored)
    assert fault.kind is faults.FaultKind.CONNECTION_LOST
    assert input_log.logged_fault(fault) == stored
