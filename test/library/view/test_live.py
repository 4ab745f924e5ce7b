"""How the live view follows a graph's messages, on a clock that the tests set."""

import json
from dataclasses import replace

import numpy as np
import pytest

from edited_bags import encoded_messages
from tendon_wbc.recording.reader import Bag
from tendon_wbc.transport import cdr, topics
from tendon_wbc.view import live
from tendon_wbc.view.history import TICK_TOPICS, read_history
from tendon_wbc.view.live import LiveRun


@pytest.fixture
def run():
    return LiveRun("lab", None)


def beginning(bag):
    return encoded_messages(bag, [topics.RUN_INFO, *TICK_TOPICS])


def test_the_notice_tells_of_no_graph_then_of_silence_and_then_of_the_end(run, bag):
    assert "No graph is running in the namespace /lab" in run.notice
    run.update(encoded_messages(bag, [topics.RUN_INFO]), 10.0)
    assert (run.scene, run.notice) == (None, "The graph is starting.")
    run.update(encoded_messages(bag, TICK_TOPICS), 20.0)
    assert (run.scene.last_frame, run.notice) == (99, "")
    run.update([], 23.0)
    assert "silent for 3 s" in run.notice
    run.update(encoded_messages(bag, [topics.EVENTS]), 24.0)
    assert "The run has ended" in run.notice


def test_a_live_run_has_the_history_of_its_bag_even_if_its_events_come_first(run, bag):
    run.update(encoded_messages(bag, [topics.EVENTS]) + beginning(bag), 0.0)
    heard, recorded = run.scene.runs[0].history, read_history(Bag(bag), None)
    assert (heard.events, heard.phases) == (recorded.events, recorded.phases)
    assert len(heard.events) == 2
    for name in ("positions", "targets", "deflections", "readings", "references"):
        assert np.array_equal(getattr(heard, name).rows, getattr(recorded, name).rows)


def test_a_new_run_replaces_the_old_whose_stragglers_are_ignored(run, bag, short_bag):
    run.update(beginning(bag), 0.0)
    run.update(beginning(short_bag) + encoded_messages(bag, [*TICK_TOPICS, topics.EVENTS]), 9.0)
    history = run.scene.runs[0].history
    assert (run.scene.last_frame, history.phase_at(0).source, history.events) == (49, "off", [])
    assert run.notice == ""


def test_a_bag_that_is_played_again_is_shown_again(run, bag):
    run.update(beginning(bag) + encoded_messages(bag, [topics.STATE])[:10], 0.0)
    assert run.scene.last_frame == 9


def test_only_the_newest_ticks_are_kept(run, bag, monkeypatch):
    monkeypatch.setattr(live, "KEPT_TICKS", 20)
    run.update(beginning(bag), 0.0)
    assert (run.scene.first_frame, len(run.scene.runs[0].history.references)) == (79, 21)


def test_a_message_that_cannot_be_read_is_reported_until_a_good_state_comes(run, bag):
    info, first, second, *_ = encoded_messages(bag, [topics.RUN_INFO, topics.STATE])
    run.update([info, (topics.STATE, first[1][:100])], 0.0)
    assert "A message on plant_state cannot be read" in run.notice
    run.update([second], 0.1)
    assert run.notice == ""


def test_a_run_whose_model_is_not_here_is_explained(run, bag):
    info = Bag(bag).info()
    settings = json.loads(info.settings_json) | {"robot": "elsewhere/robot.yaml"}
    moved = cdr.encode(replace(info, settings_json=json.dumps(settings)))
    run.update([(topics.RUN_INFO, moved), *encoded_messages(bag, TICK_TOPICS)], 0.0)
    assert run.scene is None
    assert "give its MJCF with --model" in run.notice
