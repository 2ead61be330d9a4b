"""What the benchmarks share."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import pyarrow as pa

from wenyuan.cli.console import print_table
from wenyuan.runtime.threads import ONE_THREAD

SHARED = Path(__file__).resolve().parents[2] / "shared"
WENYUAN = (sys.executable, "-m", "wenyuan")
Rows = list[dict[str, Any]]


class Cost(NamedTuple):
    seconds: float
    cpu: float  # of the process and the children that it waited for
    largest_mb: float  # the peak of any one of its processes
    total_mb: float  # the peak of their sum
    output: str
    own_cpu: float  # of the process alone, as last seen


def measure(*command: object, codes: Sequence[int] = (0,)) -> Cost:
    """Run a command with one thread in each process."""
    # An installed package has its bytecode, so a checkout must be let write its own.
    env = os.environ | ONE_THREAD | {"PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.monotonic()
        before = sum(os.times()[2:4])
        process = psutil.Popen(list(map(str, command)), env=env, stdout=output, stderr=errors)
        largest = total = own_cpu = 0
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes = [each.memory_info().rss for each in (process, *process.children(recursive=True))]
                own_cpu = sum(process.cpu_times()[:2])
                largest = max(largest, *sizes)
                total = max(total, sum(sizes))
            time.sleep(min(0.5, 0.01 + (time.monotonic() - started) / 100))
        seconds = time.monotonic() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode not in codes:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
        return Cost(seconds, sum(os.times()[2:4]) - before, largest / 1e6, total / 1e6, output.read(), own_cpu)


def score(truth: Path, readings: Path) -> dict[str, Any]:
    result = subprocess.run([sys.executable, SHARED / "tools/score", truth, readings], capture_output=True, check=True)
    return {name: value for name, value in json.loads(result.stdout).items() if name not in ("pages", "characters")}


def scans(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in (".tif", ".png", ".jpg", ".pdf", ".djvu"))


def with_columns(table: pa.Table, changes: Mapping[str, Any]) -> pa.Table:
    """A text stands for a column that repeats it."""
    for name, value in changes.items():
        column = pa.repeat(value, len(table)) if isinstance(value, str) else value
        table = table.set_column(table.column_names.index(name), name, column)
    return table


def main(parts: Mapping[str, Callable[[Path], Rows]]) -> None:
    """Run the parts named on the command line, or all. Each gets an empty folder, and returns a table."""
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    names = parser.parse_args().parts or list(parts)
    if not SHARED.exists():
        print(f"Skipped: the evaluation data is not at {SHARED}.")
        return
    os.environ.update(ONE_THREAD)
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{name}: {parts[name].__doc__}", flush=True)
            print_table(parts[name](Path(folder)))
