"""What commands print. Results go to standard output and everything else to standard error."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wenyuan.io import progress
from wenyuan.io.credentials import without_secrets
from wenyuan.io.files import replacing
from wenyuan.records.errors import IncompleteError
from wenyuan.records.naming import counted

_MOST_LISTED = 50


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_table(rows: Iterable[Mapping[str, Any]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    rows = list(rows)
    if not rows:
        return
    table = Table(title=title, box=box.SIMPLE_HEAD, title_justify="left")
    for name, value in rows[0].items():
        table.add_column(name.replace("_", " "), justify="left" if isinstance(value, str) else "right", overflow="fold")
    for row in rows:
        table.add_row(*(_cell(value) for value in row.values()))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)


def fail_if_any(failures: Sequence[tuple[str, str]], what: str) -> None:
    """List what failed, and end with the exit code that says so."""
    for name, cause in failures[:_MOST_LISTED]:
        tell(without_secrets(f"failed: {name}: {cause}"))
    if failures:
        unlisted = f" ({_MOST_LISTED} are listed)" if len(failures) > _MOST_LISTED else ""
        raise IncompleteError(f"{counted(len(failures), what)} could not be read{unlisted}")


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show what the work inside reports, with the time left."""
    from rich import progress as bars
    from rich.console import Console

    columns = ("{task.description}", bars.BarColumn(), "{task.fields[count]}", bars.TimeRemainingColumn())
    with bars.Progress(*columns, console=Console(stderr=True), speed_estimate_period=300, refresh_per_second=1) as bar:
        shown: dict[str, bars.TaskID] = {}

        def show(what: str, done: int, total: int | None) -> None:
            if what not in shown:
                shown[what] = bar.add_task(what, total=total, count="")
            count = f"{done:,}" if total is None else f"{done:,} of {total:,}"
            bar.update(shown[what], completed=done, total=total, count=count)
            if file := os.environ.get(progress.PROGRESS_FILE):
                with replacing(Path(file), flush=False) as partial:
                    partial.write_text(json.dumps({"what": what, "done": done, "total": total}), "utf-8")

        token = progress.listener.set(show)
        try:
            yield
        finally:
            progress.listener.reset(token)
