"""What runs leave on the dashboard. A dashboard that cannot be reached never stops the work."""

import logging
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from uuid import UUID

import httpx
from prefect import artifacts

_UPDATE_SECONDS = 15

logger = logging.getLogger(__name__)


@contextmanager
def best_effort() -> Iterator[None]:
    try:
        yield
    except (httpx.HTTPError, RuntimeError) as error:
        logger.warning("The dashboard was not updated: %s", error)


def escaped(value: object) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"[^\w .,%]|_", lambda match: f"&#{ord(match[0])};", " ".join(str(value).split()))


def markdown_table(rows: Iterable[Mapping[str, Any]]) -> str:
    rows = list(rows)
    if not rows:
        return "None."
    cells = [
        [f"{each:.4g}" if isinstance(each, float) else escaped("" if each is None else each) for each in row.values()]
        for row in rows
    ]
    lines = [[escaped(name.replace("_", " ")) for name in rows[0]], ["---"] * len(rows[0]), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def publish(key: str, title: str, markdown: str) -> None:
    with best_effort():
        artifacts.create_markdown_artifact(markdown, key, title)


def publish_table(key: str, title: str, rows: Iterable[Mapping[str, Any]]) -> None:
    publish(key, title, markdown_table(rows))


class ProgressArtifact:
    def __init__(self, total: int, started: float) -> None:
        self._total, self._started, self._updated = total, started, 0.0
        self._id: Any = None
        if total:
            with best_effort():
                self._id = artifacts.create_progress_artifact(0, "progress", f"0 of {total:,} pages")

    def update(self, done: int) -> None:
        now = time.monotonic()
        if not isinstance(self._id, UUID) or not done or (now - self._updated < _UPDATE_SECONDS and done < self._total):
            return
        self._updated, rate = now, done / (now - self._started)
        left = timedelta(seconds=round((self._total - done) / rate))
        with best_effort():
            text = f"{done:,} of {self._total:,} pages, {rate:.1f} pages a second, {left} left"
            artifacts.update_progress_artifact(self._id, 100 * done / self._total, text)
