"""Writes a scene as a GIF, or through ffmpeg as an MP4, at 25 frames a second."""

import contextlib
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_create
from tendon_wbc.signals import PERIOD_S, RATE_HZ
from tendon_wbc.view.film_layout import FilmLayout
from tendon_wbc.view.scene import Scene

FRAME_STRIDE = 2
"""A film shows every second tick."""
MAX_GIF_S = 120
"""A GIF is held in memory until it is whole."""
PALETTE_SIZE, PALETTE_SAMPLES = 255, 6


def require_writable(path: Path) -> None:
    """Refuse a film that could not be written in the format that its suffix names."""
    suffix = path.suffix.lower()
    if suffix not in (".gif", ".mp4"):
        raise InputError(f"{path}: must end in .gif or .mp4")
    if suffix == ".mp4" and not shutil.which("ffmpeg"):
        raise InputError(f"{path}: an MP4 needs the ffmpeg program; install it, or write a .gif")


def render(scene: Scene, frames: range, joint: str | None, path: Path) -> None:
    """Write a film of these frames. If a joint is named, its plots go below the figures."""
    require_writable(path)
    is_gif = path.suffix.lower() == ".gif"
    if is_gif and len(frames) * PERIOD_S > MAX_GIF_S:
        raise InputError(
            f"{path}: a GIF is limited to {MAX_GIF_S} s; give --seconds, or write an .mp4"
        )
    layout = FilmLayout(scene, joint)
    with atomic_create(path) as scratch:
        images = map(layout.paint, tqdm(frames[::FRAME_STRIDE], "frames", disable=None))
        if is_gif:
            samples = [*frames[:: len(frames) // PALETTE_SAMPLES + 1], frames[-1]]
            _write_gif(images, _palette([layout.paint(frame) for frame in samples]), scratch)
        else:
            _write_mp4(images, layout.size, scratch)


def _palette(samples: list[Image.Image]) -> Image.Image:
    """Return an image whose palette suits all of these, since a fault's colours may come late."""
    strip = Image.fromarray(np.concatenate([np.asarray(sample) for sample in samples]))
    return strip.quantize(PALETTE_SIZE, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)


def _write_gif(images: Iterator[Image.Image], palette: Image.Image, path: Path) -> None:
    """Write a GIF with one palette for all frames, so that only what moves is stored."""
    indexed = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    next(indexed).save(
        path, save_all=True, append_images=indexed, duration=1000 * FRAME_STRIDE * PERIOD_S, loop=0
    )


def _write_mp4(images: Iterator[Image.Image], size: tuple[int, int], path: Path) -> None:
    source = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {RATE_HZ // FRAME_STRIDE} -i -"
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
