"""Errors that a user can act on. Each type has its own exit code."""


class WenyuanError(Exception):
    """The message names the cause and, where there is one, the remedy."""

    exit_code = 1


class InputError(WenyuanError):
    """A file or an argument cannot be used."""

    exit_code = 2


class PassingError(InputError):
    """The system could not give a file just now. It is worth trying again."""

    pause = 0.0  # the seconds that a server has asked for first


class IncompleteError(WenyuanError):
    """Some inputs failed. The others were done and kept."""

    exit_code = 3


class NothingReadError(IncompleteError):
    """Every input of a run failed. `result` is what the run would have returned."""

    result: object = None


class ModelError(WenyuanError):
    """A model is missing, damaged, of the wrong kind or too new."""

    exit_code = 4


class ArchiveError(WenyuanError):
    """An archive is missing, in use, damaged or too new."""

    exit_code = 5


class BusyError(ArchiveError):
    """Another run is writing to the archive."""


class ServerError(WenyuanError):
    """The Prefect server or the Dask cluster cannot be started or reached."""

    exit_code = 6
