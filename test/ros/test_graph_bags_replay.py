"""`tendon bag replay` on what a free-running graph recorded, however late its stages were."""

from examples import edited_x3
from tendon_wbc.recording.reader import Bag
from tendon_wbc.replay.report import replay


def test_an_operators_run_reproduces(graph, tmp_path):
    from std_srvs.srv import Trigger

    patient = edited_x3(tmp_path, lambda robot: robot.update(supervisor={"late_ticks": 10_000}))
    graph.start_process_per_node(robot=patient, motion=["none"], gantry=True, mapping="off")
    graph.wait_ticks(1)
    graph.play("swing")
    graph.wait_for("play")
    assert graph.set_mapping("on").successful
    graph.wait_ticks(30)
    for service in ("cancel", "stop", "reset"):
        assert graph.call(Trigger, service).success
        graph.wait_ticks(10)
    graph.interrupt()

    report = replay(Bag(graph.bag))
    assert {kind for kind, _ in graph.events()} >= {"play", "switch", "cancel", "trip", "reset"}
    assert (report["verdict"], report["ticks_compared"]) == ("reproduced", report["ticks"])
