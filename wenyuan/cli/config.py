"""The configuration of `wenyuan serve`: a TOML file with a table for each deployment."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wenyuan.io.files import read_text
from wenyuan.io.remote import is_remote
from wenyuan.io.web import is_address
from wenyuan.records.errors import InputError

# Each kind of deployment: its flow in wenyuan.flows, and the parameters that it sets unless the file does.
KINDS: dict[str, tuple[str, dict[str, Any]]] = {
    "ingest": ("corpus:ingest_corpus", {}),
    "train": ("corpus:retrain_corpus", {}),
    "inbox": ("digitize:digitize", {"settle": 60}),
    "digitize": ("digitize:digitize", {}),
    "reprocess": ("digitize:reprocess", {}),
}
_SCHEDULE = ("cron", "every", "timezone")


@dataclass(frozen=True)
class Deployment:
    name: str
    flow: str
    parameters: dict[str, Any]
    cron: str | None = None
    every: float | None = None  # seconds
    timezone: str | None = None


def read_config(path: Path) -> list[Deployment]:
    """Paths in the file are taken from the file's own folder."""
    try:
        tables = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    if not tables:
        raise InputError(f"{path} defines no deployment")
    return [_deployment(name, table, path) for name, table in tables.items()]


def _deployment(name: str, table: Any, path: Path) -> Deployment:
    from wenyuan.models.reading import SHIPPED

    def located(value: Any) -> Any:
        if not isinstance(value, str) or is_address(value) or is_remote(value):
            return value
        return str((path.parent / Path(value).expanduser()).resolve())

    kind = table.pop("kind", name) if isinstance(table, dict) else None
    if kind not in KINDS:
        raise InputError(f"{path}: [{name}] must be a table whose `kind` is one of {', '.join(KINDS)}")
    schedule = {key: table.pop(key) for key in _SCHEDULE if key in table}
    if "cron" in schedule and "every" in schedule:
        raise InputError(f"{path}: [{name}] has both `cron` and `every`; keep one")
    flow, defaults = KINDS[kind]
    parameters = defaults | table
    if isinstance(parameters.get("sources"), str | list):
        sources = parameters["sources"]
        parameters["sources"] = [located(source) for source in ([sources] if isinstance(sources, str) else sources)]
    names = {"archive": (), "model": tuple(SHIPPED), "second_reader": ("ppocr", "none")}
    for key in parameters.keys() & names.keys():
        parameters[key] = parameters[key] if parameters[key] in names[key] else located(parameters[key])
    return Deployment(name, flow, parameters, **schedule)
