"""`tendon view --live` beside a graph."""

import os
import time

import psutil
import pytest

from edited_bags import encoded_messages
from examples import run
from lab import Program
from tendon_wbc.recording.reader import Bag
from tendon_wbc.signals import Event
from tendon_wbc.transport import cdr, topics
from tendon_wbc.view.history import TICK_TOPICS
from viewer_page import MARKUP, needs_chromium, viewer_page, wait_for_reference


def publish_until_shown(graph, page, bag, text):
    """Publish a bag's run as its bridge would, until the page shows this text."""
    from tendon_wbc_ros.transport import wire

    wanted = [topics.RUN_INFO, *TICK_TOPICS]
    publishers = {topic: wire.TickPublisher(graph.node, topic).publisher for topic in wanted}
    messages = encoded_messages(bag, wanted)

    def is_shown():
        for topic, data in messages:  # Best effort loses what is sent before the discovery.
            publishers[topic].publish(data)
        time.sleep(0.2)
        return page.get_by_text(text).count()

    graph.wait(is_shown)


@needs_chromium
@pytest.mark.long
def test_the_page_follows_a_graph_and_then_the_next_run_and_only_listens(graph, tmp_path):
    from playwright.sync_api import expect
    from rclpy.qos import ReliabilityPolicy

    from tendon_wbc_ros.transport import wire

    bag = tmp_path / "first"
    run(seconds=0.5, mapping="off", record=str(bag))
    with viewer_page("--live", "--namespace", graph.namespace) as (page, viewer):
        notice = page.get_by_role("alert").filter(has_not_text="WebGL")
        expect(notice).to_contain_text(f"No graph is running in the namespace {graph.namespace}")

        publish_until_shown(graph, page, bag, "x3 · Mapping OFF · active")
        event = Event(Bag(bag).info().run_id, 10, "novel", MARKUP)
        wire.TickPublisher(graph.node, topics.EVENTS).publisher.publish(cdr.encode(event))
        expect(page.get_by_role("cell", name=f"novel: {MARKUP}")).to_be_visible()
        expect(notice).to_contain_text("The graph has been silent for")
        wait_for_reference(page, 0, 410)

        name = (f"viewer_{viewer.pid}", graph.namespace)
        published = graph.node.get_publisher_names_and_types_by_node(*name)
        assert {topic for topic, _ in published} <= {"/parameter_events"}
        assert graph.node.get_client_names_and_types_by_node(*name) == []
        for topic in TICK_TOPICS:
            resolved = graph.node.resolve_topic_name(topic.name)
            (reader,) = graph.wait(lambda t=resolved: graph.node.get_subscriptions_info_by_topic(t))
            assert reader.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
        process = psutil.Process(viewer.pid)
        assert process.nice() >= max(5, os.nice(0))
        assert {socket.laddr.ip for socket in process.net_connections()} == {"127.0.0.1"}

        graph.start_in_one_process(
            "--lockstep", "--mapping", "on", "--motion", "none", "--seconds", "600"
        )
        expect(page.get_by_text("x3 · Mapping ON · active")).to_be_visible()
        graph.interrupt()
        expect(notice).to_be_visible()
        expect(page.get_by_role("cell", name="novel")).to_have_count(0)
        expect(page.get_by_label("Follow")).to_be_checked()


def test_a_bad_namespace_is_named():

    viewer = Program("view", "--live", "--namespace", "1st")
    viewer.expect("--namespace 1st: a ROS name")
    assert viewer.process.wait() == 2
