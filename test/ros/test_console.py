"""`tendon-console`: its keys and gamepad, and what reaches the robot."""

import csv
import signal
from contextlib import closing

import pytest

from examples import reported
from lab import Lab, true_calibration
from tendon_wbc.cli.main import main
from tendon_wbc.recording.reader import Bag
from tendon_wbc.transport import topics
from tendon_wbc.trials.plan import read_plan
from tendon_wbc.trials.results import trial_folder
from tendon_wbc_ros.console.bindings import LEFT_SHOULDER, STOP, A, B, Gamepad, X, typed
from tendon_wbc_ros.launching import trials
from terminal import Console

IDLE = {"lockstep": True, "motion": ["none"]}


def buttons(*held):
    """Return the `buttons` of a Joy message in which these are held down."""
    return [int(k in held) for k in range(21)]


def test_pasted_text_and_arrow_keys_can_only_stop():
    assert [typed(keys) for keys in ("h", "hb", "\x1b[B", "H", "ls -l")] == [
        "hold",
        None,
        None,
        None,
        STOP,
    ]


def test_a_gamepad_needs_a_shoulder_first_but_never_to_stop():
    pad = Gamepad()
    held = [
        (LEFT_SHOULDER, A),
        (A,),
        (),
        (X,),
        (LEFT_SHOULDER,),
        (LEFT_SHOULDER, X),
        (LEFT_SHOULDER, X),
    ]
    assert [pad.pressed(buttons(*chord)) for chord in held] == [None] * 5 + ["hold", None]
    assert Gamepad().pressed(buttons(B, X)) == STOP


def test_the_stop_key_reaches_the_driver_within_three_ticks(graph):
    """The policy is paused, and with it the robot's time, so a busy machine adds no ticks."""
    graph.start_process_per_node(**IDLE)
    console = Console(graph)
    console.shows("mode     active")
    console.shows("rad from its command")
    graph.wait_ticks(1)
    graph.processes["policy"].send_signal(signal.SIGSTOP)
    for _ in range(20):
        graph.spin()
    before = graph.applied[-1].tick
    console.press(" ", then="STOP: done")
    graph.processes["policy"].send_signal(signal.SIGCONT)
    console.shows("fault: emergency stop")
    graph.interrupt()
    first = next(
        command for command in Bag(graph.bag).read(topics.APPLIED) if not command.servo.kp.any()
    )
    assert 0 < first.tick - before <= 3


@pytest.mark.parametrize("how", ["quit", "hang up", "kill"])
@pytest.mark.long
def test_closing_the_console_in_mid_motion_does_not_drop_the_robot(graph, how):
    graph.start_process_per_node(**IDLE, mapping="on")
    console = Console(graph, "--motion", "walk", "squat")
    console.shows("mode     active")
    console.press("m", then="motion   squat")
    console.press("p", then="play: squat")
    if how == "quit":
        console.press("q")
    elif how == "hang up":
        console.hang_up()
    else:
        console.process.kill()
    graph.wait(lambda: console.process.poll() is not None)
    graph.wait_for("finish")
    graph.wait_ticks(100)
    graph.interrupt()
    assert [kind for kind, _ in graph.events()] == ["play", "finish", "shutdown"]


def test_keys_and_a_gamepad_go_through_the_modes(graph):
    from sensor_msgs.msg import Joy

    graph.start_process_per_node(**IDLE, gantry=True)
    console, pad = Console(graph), graph.node.create_publisher(Joy, "joy", 10)
    console.shows("mode     active")
    console.press("f", then="mapping  feedback")
    goal = graph.play("walk")
    graph.wait_for("play")
    graph.processes["policy"].send_signal(signal.SIGSTOP)  # Or the clip might end first.
    console.press("c", then="cancel: done")
    graph.processes["policy"].send_signal(signal.SIGCONT)
    assert graph.answer(goal.get_result_async()).result.reason == "cancelled"
    console.press("l", then="limp: refused: cannot go from active")
    graph.wait(pad.get_subscription_count)
    for held in ([LEFT_SHOULDER], [LEFT_SHOULDER, X]):
        pad.publish(Joy(buttons=buttons(*held)))
    console.shows("mode     hold")
    pad.publish(Joy(buttons=buttons(B)))
    console.shows("fault: emergency stop")
    console.shows("GAMEPAD LOST")
    console.shows("gamepad lost, so cancel: done")
    console.press("r", then="mode     limp")
    graph.processes["motor_bridge"].kill()
    console.shows("NO CONNECTION")


@pytest.mark.long
def test_trials_on_hardware_wait_for_the_operator_and_report_the_verdicts(
    capsys, graph, tmp_path, x3
):
    true_calibration(x3).save(calibration := tmp_path / "unit.yaml")
    out = tmp_path / "series"
    with closing(Lab("topics", tmp_path)) as lab:
        arguments = {
            "policy": "x3",
            "calibration": str(calibration),
            "motion": "stand",
            "out": str(out),
        }
        words = trials.command_line(
            lab.settings | arguments | {"arms": "off feedback", "repeats": "1"}
        )
        settings = trials.plan_on_hardware(words).model_dump(exclude_defaults=True)
        graph.start_process_per_node(lockstep=True, **settings)
        console = Console(graph)
        console.shows("mode     limp")
        console.shows("1 of 2, stand: balance the robot")
        console.press("t", then="next: refused: the robot is not balancing")
        console.press("h", then="checked: every joint answers")
        lab.do("lower")
        console.press("b", then="mode     active")
        lab.do("slack")
        graph.wait_ticks(200)
        assert not (out / "trials").exists()
        console.press("t", then="give the verdict")
        console.press("4", then="1 of 2, stand: balance the robot")
        console.press("t", then="give the verdict")
        console.press("1", then="2 of 2, stand: balance the robot")
        console.press("t", then="give the verdict")
        console.press("3", then="all 2 are done")
        graph.interrupt()

    first, second = (slot.arm for slot in read_plan(out).order)
    for number, arm in enumerate((first, second), 1):
        assert {
            command.source
            for command in Bag(trial_folder(out, number) / "bag").read(topics.APPLIED)
        } == {arm}
    assert (trial_folder(out, 1) / "void-1").is_dir()
    report = reported(main, capsys, "report", out)
    assert report["verdicts"][first] == {"completed": 1, "fell": 0, "assisted": 0, "void": 1}
    assert [report["arms"][arm]["completed"] for arm in (first, second)] == [1, 0]
    assert report["arms"]["feedback"]["joint_mae"] < report["arms"]["off"]["joint_mae"]
    with (out / "report" / "trials.csv").open(encoding="utf-8-sig") as table:
        assert [row["operator"] for row in csv.DictReader(table)] == ["completed", "assisted"]
