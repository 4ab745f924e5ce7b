"""Writes a scene as a GIF, or through ffmpeg as an MP4, at 25 frames a second."""

import contextlib
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from tqdm import tqdm

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_create
from tendon_wbc.signals import PERIOD_S, RATE_HZ
from tendon_wbc.view.painter import SIZE, Painter
from tendon_wbc.view.scene import Scene

FRAME_STRIDE = 2
MAX_GIF_S = 120
"""A GIF is held in memory until it is whole."""


def render(scene: Scene, path: Path) -> None:
    """Write a film of the scene, in the format that the path's suffix names."""
    suffix = path.suffix.lower()
    if suffix not in (".gif", ".mp4"):
        raise InputError(f"{path}: must end in .gif or .mp4")
    if suffix == ".gif" and scene.frame_count * PERIOD_S > MAX_GIF_S:
        raise InputError(f"{path}: a GIF is limited to {MAX_GIF_S} s; write an .mp4")
    if suffix == ".mp4" and not shutil.which("ffmpeg"):
        raise InputError(f"{path}: an MP4 needs the ffmpeg program; install it, or write a .gif")
    with atomic_create(path) as scratch:
        frames = tqdm(range(0, scene.frame_count, FRAME_STRIDE), "frames", disable=None)
        images = map(Painter(scene).paint, frames)
        if suffix == ".gif":
            _write_gif(images, scratch)
        else:
            _write_mp4(images, scratch)


def _write_gif(images: Iterator[Image.Image], path: Path) -> None:
    """Write a GIF with one palette for all frames, so that only what moves is stored."""
    first = next(images).quantize(64, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    rest = (image.quantize(palette=first, dither=Image.Dither.NONE) for image in images)
    first.save(
        path, save_all=True, append_images=rest, duration=1000 * FRAME_STRIDE * PERIOD_S, loop=0
    )


def _write_mp4(images: Iterator[Image.Image], path: Path) -> None:
    source = f"-f rawvideo -pix_fmt rgb24 -s {SIZE[0]}x{SIZE[1]} -r {RATE_HZ // FRAME_STRIDE} -i -"
    command = [
        "ffmpeg",
        "-loglevel",
        "error",
        *source.split(),
        "-pix_fmt",
        "yuv420p",
        f"file:{path}",
    ]
    with (
        contextlib.suppress(BrokenPipeError),
        subprocess.Popen(command, stdin=subprocess.PIPE) as ffmpeg,
    ):
        assert ffmpeg.stdin
        for image in images:
            ffmpeg.stdin.write(image.tobytes())
    if ffmpeg.wait():
        raise InputError(f"{path.name}: ffmpeg could not write it")
