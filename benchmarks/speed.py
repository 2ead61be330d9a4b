"""The paired benchmark: this checkout beside the last release and beside RapidOCR, whole process and one thread."""

import os
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import onnxruntime

from benchmarks.common import SHARED, Cost, Rows, main, measure, scans, score
from benchmarks.released import released_python
from wenyuan.models.reading import load_model
from wenyuan.reading import stages
from wenyuan.reading.finish import finish_pages
from wenyuan.reading.pages import PageRequest
from wenyuan.reading.survey import combined, sample_of
from wenyuan.runtime.threads import use_one_thread
from wenyuan.scans.images import decode
from wenyuan.scans.sources import loose_pages

PAGES = SHARED / "pages"
SIKU = PAGES / "siku/test"
TIMED = (SIKU, *sorted(each for each in (PAGES / "library").glob("*") if each.is_dir()))
OTHERS = [PAGES / name for name in ("woodblock", "siku-framed", "siku/learn", "modern/letterpress")]
# Each page of these is unlike the next, so each is also read by itself.
CASES = [PAGES / name for name in ("as-scanned", "as-reported", "modern/mixed")]
_READ_EACH = """
import pathlib, sys, wenyuan
for scan in map(pathlib.Path, sys.argv[2:]):
    pathlib.Path(sys.argv[1], scan.stem + ".txt").write_text(wenyuan.read(scan).text, "utf-8")
"""


def _pythons() -> dict[str, Sequence[str]]:
    return {"released": released_python(), "here": (sys.executable,)}


def _read(python: Sequence[str], images: Sequence[Path], out: Path) -> Cost:
    return measure(*python, "-m", "wenyuan", "read", *images, "--out", out, "--workers", 1)


def _compared(folders: Sequence[Path], work: Path, rounds: int) -> Rows:
    """The two take turns, and each keeps its quickest round."""
    for name, python in _pythons().items():
        _read(python, scans(SIKU)[:8], work / "warm" / name)
    rows = []
    for folder in folders:
        images = scans(folder)
        runs = [
            {name: _read(python, images, work / folder.name / name) for name, python in _pythons().items()}
            for _ in range(rounds)
        ]
        cpu = {name: min(run[name].cpu for run in runs) for name in _pythons()}
        row: dict[str, Any] = {"set": folder.name, "times_as_fast": cpu["released"] / cpu["here"]}
        row |= {f"{name}_cpu_s_a_page": cpu[name] / len(images) for name in cpu}
        row |= {f"{name}_accuracy": score(folder, work / folder.name / name)["accuracy"] for name in cpu}
        rows.append(row | {f"{name}_mb": int(runs[0][name].largest_mb) for name in cpu})
    return rows


def paired(work: Path) -> Rows:
    """siku/test and the library sets, beside the last release"""
    return _compared(TIMED, work, rounds=2)


def other_sets(work: Path) -> Rows:
    """the other sets, each as one book, beside the last release"""
    return _compared(OTHERS + CASES, work, rounds=1)


def cases(work: Path) -> Rows:
    """the accuracy of each page that is read by itself, beside the last release"""
    rows = []
    for folder in CASES:
        for name, python in _pythons().items():
            (work / name).mkdir(exist_ok=True)
            measure(*python, "-c", _READ_EACH, work / name, *scans(folder))
        whole = {name: score(folder, work / name)["accuracy"] for name in _pythons()}
        rows.append({"case": f"all of {folder.name}", **whole})
    for truth in sorted(CASES[0].glob("*.gt.txt")):
        case = truth.name.removesuffix(".gt.txt")
        if truth.read_text("utf-8").strip():
            (work / case).mkdir()
            shutil.copy(truth, work / case)
            rows.append({"case": case, **{name: score(work / case, work / name)["accuracy"] for name in _pythons()}})
    return rows


def peer(work: Path) -> Rows:
    """beside RapidOCR"""
    rows = []
    _read([sys.executable], scans(SIKU)[:8], work)
    for folder in (SIKU, PAGES / "library/songs-lu"):
        images = scans(folder)
        before = _read([sys.executable], images, work).cpu
        theirs = measure(sys.executable, "-m", "benchmarks.peers", work / "peer", *images).cpu
        ours = (before + _read([sys.executable], images, work).cpu) / 2
        costs = {"rapidocr_cpu_s_a_page": theirs / len(images), "cpu_s_a_page": ours / len(images)}
        rows.append({"set": folder.name, "times_as_fast": theirs / ours, **costs})
    return rows


def shares(work: Path) -> Rows:
    """each stage's share of the CPU time on siku/test, once warm; and that of the networks within them"""
    use_one_thread()
    spent: Counter[str] = Counter()

    def timed(name: str, function: Callable, *arguments: Any) -> Any:
        started = time.process_time_ns()
        result = function(*arguments)
        spent[name] += time.process_time_ns() - started
        return result

    def run(session: Any, outputs: Any, inputs: dict, untimed: Callable = onnxruntime.InferenceSession.run) -> Any:
        network = {"darkness": "the detector", "maps": "the recognizer", "left": "its prototypes"}[next(iter(inputs))]
        return timed(f"of all that, {network}", untimed, session, outputs, inputs)

    model = load_model()
    requests = [PageRequest(partial(decode, scan), model) for scan in loose_pages([SIKU])]
    finish_pages([stages.draft_page(requests[0])], model)
    started = time.process_time_ns()
    with patch.object(onnxruntime.InferenceSession, "run", run):
        survey = combined([timed("survey", stages.survey, request) for request in sample_of(requests)])
        records: list[Any] = [request._replace(survey=survey) for request in requests]
        for stage in stages.STAGES:
            records = [timed(stage.__name__, stage, record) for record in records]
        timed("read together", finish_pages, records, model)
    total = time.process_time_ns() - started
    names = sorted(spent, key=lambda name: name.startswith("of all"))
    return [
        {"part": name, "share": spent[name] / total, "ms_a_page": spent[name] / 1e6 / len(requests)} for name in names
    ]


def start(work: Path) -> Rows:
    """CPU seconds: the first `read` after an install; then a page, a blank page of one pixel, and --help"""
    (work / "blank.pgm").write_bytes(b"P5 1 1 255 \xff")
    rows = []
    for name, python in _pythons().items():
        command = (*python, "-m", "wenyuan")
        with patch.dict(os.environ, XDG_CACHE_HOME=str(work / name)):
            row = {"version": name, "first_read": measure(*command, "read", scans(SIKU)[0]).cpu}
            runs = {"one_page": ("read", scans(SIKU)[0]), "blank": ("read", work / "blank.pgm"), "help": ("--help",)}
            rows.append(row | {run: min(measure(*command, *runs[run]).cpu for _ in range(3)) for run in runs})
    return rows


if __name__ == "__main__":
    main({part.__name__: part for part in (paired, other_sets, cases, peer, shares, start)})
