"""Opens the page of `tendon view` in a real browser."""

import io
import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

PATIENCE_MS = 120_000
MARKUP = '<img src=x onerror="window.injected = 1">'
needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")


@contextmanager
def viewer_page(*words):
    """Start the viewer with these arguments, and yield its page and its process.

    Afterwards the page must have asked no other server for anything, nor run `MARKUP`, and Ctrl-C
    must end the viewer cleanly.
    """
    from playwright.sync_api import expect, sync_playwright

    program = Path(sys.executable).with_name("tendon")
    command = [program, "view", *map(str, words), "--port", "18432", "--json"]
    expect.set_options(timeout=PATIENCE_MS)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as viewer:
        try:
            url = json.loads(viewer.stdout.readline())["url"]
            assert url.startswith("http://127.0.0.1:")
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
                )
                page = browser.new_page(viewport={"width": 900, "height": 500})
                page.set_default_timeout(PATIENCE_MS)
                outside = []
                page.route(
                    lambda address: address.startswith("http") and not address.startswith(url),
                    lambda route: (outside.append(route.request.url), route.abort()),
                )
                page.goto(url)
                yield page, viewer
                assert (outside, page.evaluate("window.injected")) == ([], None)
        finally:
            viewer.send_signal(signal.SIGINT)
    assert viewer.returncode == 0


def blue_share(image):
    """Return the share of an image's pixels that have the reference figure's blue."""
    red, green, blue = np.moveaxis(np.asarray(image.convert("RGB"), dtype=int), -1, 0)
    return ((blue - red > 60) & (green - red > 20) & (blue - green > 20)).mean()


def wait_for_reference(page, left, width):
    """Wait until a reference figure is drawn in these columns of the page."""
    area = {"x": left, "y": 160, "width": width, "height": 300}
    for _ in range(100):
        if blue_share(Image.open(io.BytesIO(page.screenshot(clip=area)))) > 0.002:
            return
    pytest.fail("the reference never appeared")
