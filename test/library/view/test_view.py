"""`tendon view`, as a film and in the browser."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from examples import refusal, reported, run
from tendon_wbc.cli.main import main
from tendon_wbc.view.scene import load_scene


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("view") / "<b>run"
    run(seconds=2, record=str(folder))
    return folder


def blue_share(image):
    """Return the share of an image's pixels that have the reference figure's blue."""
    red, _, blue = np.moveaxis(np.asarray(image.convert("RGB"), dtype=int), -1, 0)
    return (blue - red > 60).mean()


def test_a_run_is_shown_beside_its_reference(bag):
    scene = load_scene(str(bag), None, None)
    robot, reference = (figure.poses for figure in scene.figures)
    assert len(robot) == len(reference) == 100
    assert (reference - robot)[0, :2] == pytest.approx([0, 1], abs=0.01)
    assert 0 < np.abs(reference - robot)[:, 7:].mean() < 0.1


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


def test_bad_requests_are_named(capsys, tmp_path):
    assert "must end in .gif or .mp4" in refusal(main, capsys, "view", "walk", "--out", "a.avi")
    assert "no such motion" in refusal(main, capsys, "view", tmp_path / "absent")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_bag_plays_in_a_browser(bag, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    command = [Path(sys.executable).with_name("tendon"), "view", bag, "--port", "18432", "--json"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as viewer,
        sync_playwright() as playwright,
    ):
        try:
            url = json.loads(viewer.stdout.readline())["url"]
            assert url.startswith("http://127.0.0.1:")
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
            )
            page = browser.new_page(viewport={"width": 900, "height": 560})
            page.set_default_timeout(120_000)
            outside = []
            page.route(
                lambda address: address.startswith("http") and not address.startswith(url),
                lambda route: (outside.append(route.request.url), route.abort()),
            )
            page.goto(url)
            expect(page.get_by_text("<b>run")).to_be_visible(timeout=120_000)
            frame = page.get_by_role("slider").first
            before = frame.get_attribute("aria-valuenow")
            expect(frame).not_to_have_attribute("aria-valuenow", before, timeout=120_000)
            page.get_by_role("checkbox").first.uncheck()
            for _ in range(20):
                page.screenshot(
                    path=tmp_path / "page.png", clip={"x": 0, "y": 0, "width": 560, "height": 560}
                )
                if blue_share(Image.open(tmp_path / "page.png")) > 0.004:
                    break
            else:
                pytest.fail("the reference never appeared")
            assert outside == []
        finally:
            viewer.send_signal(signal.SIGINT)
    assert viewer.returncode == 0
