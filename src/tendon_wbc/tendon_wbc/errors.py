"""The one family of exceptions that a user can meet."""


class TendonError(Exception):
    """The base of all errors meant for the user. Commands print its message and exit with 2."""


class InputError(TendonError):
    """A file or an option cannot be used."""


class MismatchError(InputError):
    """A policy, mapper, clip or calibration was made for something else."""


class RefusedError(TendonError):
    """A request is not allowed in the present state."""


class LinkError(TendonError):
    """The connection to the robot has failed: it answers late or not at all."""
