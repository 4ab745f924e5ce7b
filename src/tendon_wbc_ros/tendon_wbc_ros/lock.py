"""One bridge to a namespace, so that two graphs on a machine never share topics."""

import fcntl
import os
import tempfile
from pathlib import Path
from typing import IO

from tendon_wbc.errors import RefusedError


def claim(namespace: str) -> IO[str]:
    """Held until the file is closed or the process dies."""
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    name = f"tendon-wbc-{os.getuid()}-{domain}{namespace}.lock".replace("/", ".")
    file = (Path(tempfile.gettempdir()) / name).open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise RefusedError(
            f"another graph is running in the namespace {namespace} of ROS domain {domain}; "
            "stop it, or give this one another namespace or ROS_DOMAIN_ID"
        ) from None
    return file
