"""Locks between processes. A lock lasts until its file is closed or its process dies."""

import fcntl
import os
import tempfile
from pathlib import Path
from typing import IO
from urllib.parse import quote

from tendon_wbc.errors import RefusedError


def claim(file: IO[str] | int, refusal: str) -> None:
    """Lock an open file. If another process holds it, raise `RefusedError(refusal)`."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise RefusedError(refusal) from None


def claim_name(name: str, refusal: str) -> IO[str]:
    """Lock a name among this user's processes on this machine, and return the lock's file."""
    path = Path(tempfile.gettempdir()) / f"tendon-wbc-{os.getuid()}-{quote(name, safe='')}.lock"
    file = path.open("a")
    try:
        claim(file, refusal)
    except RefusedError:
        file.close()
        raise
    return file
