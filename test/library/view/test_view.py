"""`tendon view`, as a film and in the browser."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import psutil
import pytest
from PIL import Image

from edited_bags import edited_bag
from examples import refusal, reported
from tendon_wbc.cli.main import main
from tendon_wbc.signals import Event, RunInfo
from tendon_wbc.view.drawing import Text
from tendon_wbc.view.film_layout import FilmLayout
from tendon_wbc.view.scene import load_comparison
from viewer_page import MARKUP, blue_share, needs_chromium, viewer_page, wait_for_reference


def test_a_gif_keeps_the_duration_and_shows_motion(capsys, bag, tmp_path):
    reported(main, capsys, "view", bag, "--out", tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        first = np.asarray(gif.convert("L"), dtype=int)
        assert (gif.n_frames, gif.info["duration"]) == (50, 40)
        gif.seek(49)
        assert (np.abs(np.asarray(gif.convert("L")) - first) > 40).mean() > 0.01
        assert blue_share(gif) > 0.01


@pytest.mark.skipif(not shutil.which("ffprobe"), reason="needs ffmpeg")
def test_an_mp4_keeps_the_duration(capsys, bag, tmp_path):
    reported(main, capsys, "view", bag, "--out", tmp_path / "a.mp4")
    probe = ["ffprobe", "-v", "error", "-show_format", "-of", "json", tmp_path / "a.mp4"]
    assert float(json.loads(subprocess.check_output(probe))["format"]["duration"]) == 2


def test_a_clip_is_rendered_from_a_given_time(capsys, tmp_path):
    reported(
        main, capsys, "view", "walk", "--start=3", "--seconds=0.2", "--out", tmp_path / "a.gif"
    )
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, gif.size, blue_share(gif)) == (5, (480, 480), 0)


def test_the_shorter_of_two_runs_holds_its_last_frame(capsys, bag, short_bag, tmp_path):
    options = ["--start=1.6", "--joint=left_knee_joint", "--out", tmp_path / "a.gif"]
    reported(main, capsys, "view", short_bag, bag, *options)
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, gif.size) == (10, (960, 680))
        first = gif.convert("RGB")
        gif.seek(9)
        last = gif.convert("RGB")
    left, right = (0, 80, 476, 450), (484, 80, 960, 450)
    assert np.array_equal(first.crop(left), last.crop(left))
    assert not np.array_equal(first.crop(right), last.crop(right))
    assert min(blue_share(last.crop(half)) for half in (left, right)) > 0.01


def test_each_run_of_a_film_is_labelled(bag, short_bag):
    layout = FilmLayout(load_comparison([short_bag, bag], None), None)
    first, second = (
        {mark.text for mark in layout.caption(index, 80).marks if isinstance(mark, Text)}
        for index in (0, 1)
    )
    assert first == {"Mapping OFF", "short", "ended at 1.0 s", "1.6 s", "play: walk"}
    assert second == {"Mapping ON", "<b>run", "active", "1.6 s", "play: walk"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("walk --out a.avi", "must end in .gif or .mp4"),
        ("absent", "no such motion"),
        ("", "give either"),
        ("walk --live", "give either"),
        ("--live --out a.gif", "--out cannot go with --live"),
        ("--live --model absent.xml", "no such MJCF"),
        ("walk --namespace lab", "--namespace needs --live"),
        ("walk --seconds 1", "needs --out"),
        ("walk --seconds nan --out a.gif", "--seconds nan: must be from"),
        ("walk --joint left_knee_joint", "a clip has neither"),
        ("walk BAG", "only bags play side by side"),
        ("BAG --joint knee", "knee: no such joint"),
        ("BAG --start 5", "--start 5: must be from 0 to 1.98"),
    ],
)
def test_bad_requests_are_named(capsys, bag, words, message):
    words = [bag if word == "BAG" else word for word in words.split()]
    assert message in refusal(main, capsys, "view", *words)


def test_bags_of_different_robots_are_refused(capsys, bag, tmp_path):
    def other_robot(signal):
        is_info = isinstance(signal, RunInfo)
        return replace(signal, robot="arm", joint_names=["elbow"]) if is_info else None

    other = edited_bag(bag, tmp_path / "arm", other_robot)
    assert "x3 and arm, have different joints" in refusal(main, capsys, "view", bag, other)


@needs_chromium
@pytest.mark.long
def test_two_bags_play_in_a_browser(bag, short_bag, tmp_path):
    from playwright.sync_api import expect

    def with_markup(signal):
        is_play = isinstance(signal, Event) and signal.kind == "play"
        return replace(signal, tick=25, kind="novel", detail=MARKUP) if is_play else signal

    short_bag = edited_bag(short_bag, tmp_path / "short", with_markup)
    with viewer_page(short_bag, bag, "--joint", "left_knee_joint") as (page, viewer):
        sockets = psutil.Process(viewer.pid).net_connections()
        assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
        expect(page.get_by_text("<b>run · Mapping ON · active")).to_be_visible()
        slider = page.get_by_role("slider").first
        expect(slider).not_to_have_attribute("aria-valuenow", slider.get_attribute("aria-valuenow"))

        page.get_by_label("Play").uncheck()
        page.get_by_label("Joint", exact=True).click()
        page.get_by_role("option", name="right_knee_joint").click()
        expect(page.get_by_text("right_knee_joint: cable deflection (rad)")).to_be_visible()
        slider.press("End")
        expect(page.get_by_text("short · Mapping OFF · active ended at 1.0 s")).to_be_visible()
        for seconds in ("0.98", "0.5"):
            page.get_by_role("button", name="Previous").click()
            expect(slider).to_have_attribute("aria-valuenow", seconds)
        expect(page.get_by_role("cell", name=f"novel: {MARKUP}")).to_be_visible()
        wait_for_reference(page, 0, 210)
        wait_for_reference(page, 210, 200)
