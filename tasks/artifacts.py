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

from wenyuan.io import progress
from wenyuan.io.credentials import without_secrets
from wenyuan.tasks.common import log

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
    return re.sub(r"[^\w .,%]|_", lambda match: f"&#{ord(match[0])};", " ".join(without_secrets(str(value)).split()))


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


class Progress:
    """Tells the command line, the run's log and its progress artifact how many of so many pages are done."""

    def __init__(self, total: int) -> None:
        self._total, self._done, self._fresh = total, 0, 0
        self._started = self._updated = time.monotonic()
        self._id: Any = None
        if total:
            progress.report("pages", 0, total)
            with best_effort():
                self._id = artifacts.create_progress_artifact(0, "progress", f"0 of {total:,} pages")

    def advance(self, pages: int, is_fresh: bool = True) -> None:
        """Pages that an earlier run did are not fresh, and do not count toward the rate."""
        if not pages:
            return
        self._done += pages
        self._fresh += pages * is_fresh
        progress.report("pages", self._done, self._total)
        now = time.monotonic()
        if not is_fresh:
            log(f"Going on from {pages:,} pages that an earlier run had cut.")
        if now - self._updated < _UPDATE_SECONDS and self._done < self._total:
            return
        self._updated, rate = now, max(1, self._fresh) / (now - self._started)
        left = timedelta(seconds=round((self._total - self._done) / rate))
        text = f"{self._done:,} of {self._total:,} pages, {rate:.1f} pages a second, {left} left"
        log(text)
        if isinstance(self._id, UUID):
            with best_effort():
                artifacts.update_progress_artifact(self._id, 100 * self._done / self._total, text)
