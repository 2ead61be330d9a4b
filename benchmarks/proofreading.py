"""Learning a hand, proofreading and searching."""

import os
import random
import re
import shutil
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil
from rapidfuzz.distance import Levenshtein

from benchmarks.common import SHARED, WENYUAN, Rows, main, measure, scans, score, with_columns
from wenyuan.archive.reader import Archive
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.store import Store
from wenyuan.archive.tables import write_table
from wenyuan.cli.server import prefect_server
from wenyuan.export.formats import export
from wenyuan.language.variants import fold
from wenyuan.records.han import HAN

PAGES = SHARED / "pages"
GLYPHS = int(os.environ.get("WENYUAN_GLYPHS", "20000000"))
_USERS = 10
_ROUNDS = 6
_THINKING_SECONDS = 1.0


@contextmanager
def _app(archive: Path) -> Iterator[tuple[httpx.Client, psutil.Popen]]:
    with psutil.Popen([*WENYUAN, "review", archive], stdout=subprocess.PIPE, text=True) as server:
        try:
            with httpx.Client(
                base_url=f"{server.stdout.readline().split()[2]}api/", trust_env=False, timeout=120
            ) as client:
                yield client, server
        finally:
            server.terminate()


def _accuracy(archive: Path, truths: Path) -> float:
    export(Archive(archive), "txt", archive.parent / "text", [truths.name])
    return score(truths, archive.parent / "text" / truths.name)["accuracy"]


def _answers(archive: Path, truths: Path) -> dict[tuple, list[str]]:
    """What the truth puts in each body glyph's place: nothing, one character, or it and those missed."""
    answers: dict[tuple, list[str]] = {}
    for reading in Archive(archive).readings([truths.name]):
        truth = re.sub(f"[^{HAN}〓]", "", (truths / f"{reading.name}.gt.txt").read_text("utf-8"))
        glyphs = [glyph for line in reading.page.lines if line.region == "body" for glyph in line.glyphs]
        read = [[glyph.char] for glyph in glyphs]
        for edit in Levenshtein.editops(fold("".join(each[0] for each in read)), fold(truth)):
            place = min(edit.src_pos, len(read) - 1)
            if edit.tag == "insert":
                read[place].insert(len(read[place]) - (edit.src_pos == place), truth[edit.dest_pos])
            else:
                read[place][-1:] = [truth[edit.dest_pos]] if edit.tag == "replace" else []
        answers |= {(reading.name, *glyph.box): chars for glyph, chars in zip(glyphs, read, strict=True)}
    return answers


def _correction(glyph: dict[str, Any], chars: list[str]) -> list[dict[str, Any]]:
    replaced = {"book": glyph["book"], "name": glyph["name"], "replaces": [glyph["box"]], "seen": [glyph["seen"]]}
    return [replaced | {"glyphs": [[char, glyph["box"]] for char in chars]}]


def proofreader(work: Path) -> Rows:
    """answers from the truth for 5% of the glyphs, as the app offers them by doubt"""
    archive = work / "archive"
    rows = []
    books = [PAGES / "siku/test", PAGES / "library/koreana", PAGES / "library/songs-zhang"]
    measure(*WENYUAN, "digitize", *books, "--archive", archive, "--workers", 1)
    for truths in books:
        before = _accuracy(archive, truths)
        answers = _answers(archive, truths)
        with _app(archive) as (client, _):
            for _ in range(len(answers) // 20):
                (glyph,) = client.get("doubts", params={"book": truths.name, "most": 1}).json()["glyphs"]
                client.post(
                    "correct", json=_correction(glyph, answers[glyph["name"], *glyph["box"]])
                ).raise_for_status()
        after = _accuracy(archive, truths)
        rows.append(
            {"set": truths.name, "before": before, "after": after, "errors_removed": (after - before) / (1 - before)}
        )
    return rows


def learning(work: Path) -> Rows:
    """`learn` on every other page of a book, measured on the rest"""
    rows = []
    with prefect_server():
        for name in ("koreana", "guangyun", "songs-zhang"):
            folder = work / name
            archive = work / name / "archive"
            for number, scan in enumerate(scans(PAGES / "library" / name)):
                half = folder / ("taught", "tested")[number % 2]
                half.mkdir(parents=True, exist_ok=True)
                shutil.copy(scan, half)
                shutil.copy(scan.with_suffix(".gt.txt"), half)
            measure(*WENYUAN, "digitize", folder / "taught", folder / "tested", "--archive", archive, "--workers", 1)
            before = _accuracy(archive, folder / "tested")
            cost = measure(
                *WENYUAN,
                "learn",
                archive,
                "--book",
                "taught",
                "--transcript",
                folder / "taught",
                "--out",
                work / "model",
            )
            measure(*WENYUAN, "reprocess", archive, "--model", work / "model", "--book", "tested", "--workers", 1)
            after = _accuracy(archive, folder / "tested")
            rows.append(
                {
                    "set": name,
                    "before": before,
                    "after": after,
                    "errors_removed": (after - before) / (1 - before),
                    "cpu_s": cost.cpu,
                }
            )
    return rows


def _multiply(archive: Path) -> None:
    """Record the archive's one section again, ten times to a book, until it holds GLYPHS."""
    store = Store(archive)
    tables = {name: store.read(name, "000001") for name in TABLES}
    # The index reads nothing else of the features.
    tables["features"] = tables["features"].select(["book", "page", "order", "embedding"])
    for copy in range(2, GLYPHS // len(tables["glyphs"]) + 2):
        for name, table in tables.items():
            changes = {"book": f"book {copy // 10}", "page": [[f"{copy}-{page}" for page in table["page"].to_pylist()]]}
            if name == "pages":
                changes |= {"section": f"{copy:06}", "id": [[f"{copy}-{each}" for each in table["id"].to_pylist()]]}
            write_table(store.file(name, f"{copy:06}"), with_columns(table, changes))


def _work(client: httpx.Client, user: int, spent: dict[str, list[float]]) -> None:
    """One person's rounds of every kind of request, with a pause after each."""
    rng = random.Random(user)

    def timed(kind: str, route: str, body: Any = None, **query: Any) -> Any:
        time.sleep(rng.uniform(0, 2 * _THINKING_SECONDS))
        started = time.monotonic()
        method = "POST" if body else "GET"
        answer = client.request(method, route, params=query, json=body, headers={"X-Tab": str(user)}).raise_for_status()
        spent[kind].append(time.monotonic() - started)
        return answer.json()

    for _ in range(_ROUNDS):
        glyph = timed("by doubt", "doubts", most=40)["glyphs"][0]
        timed("correction", "correct", _correction(glyph, ["之"]))
        copy = rng.randrange(2, GLYPHS // 20_000)
        timed("by page", "page", book=f"book {copy // 10}", name=f"{copy}-06043734-{rng.randrange(63, 123):03}")
        timed("list of characters", "characters")
        timed("by character", "character", char=rng.choice("之也人禮孝"))
        timed("phrase", "search", query=rng.choice(["子曰", "孔?國", "学而时习", "仁 禮"]))


def crowd(work: Path) -> Rows:
    """ten people on 20 million glyphs, which are siku/test many times over; each acts about once a second"""
    archive = work / "archive"
    spent = defaultdict[str, list[float]](list)
    measure(*WENYUAN, "digitize", PAGES / "siku/test", "--archive", archive, "--workers", 1)
    _multiply(archive)
    figures = {"building the index, CPU s": measure(*WENYUAN, "search", archive, "子曰").cpu}
    started = time.monotonic()
    with _app(archive) as (client, server), ThreadPoolExecutor(_USERS) as pool:
        glyph = client.get("doubts").json()["glyphs"][0]
        figures["from the command to the first doubts, s"] = time.monotonic() - started
        glyphs = client.get("progress").json()["glyphs"]
        list(pool.map(lambda user: _work(client, user, spent), range(_USERS)))
        started = time.monotonic()
        client.post(
            "similar", json={"examples": [{name: glyph[name] for name in ("book", "name", "box")}]}
        ).raise_for_status()
        figures["by shape, s"] = time.monotonic() - started
        figures["server, MB"] = server.memory_info().rss / 1e6
    figures["index, bytes a glyph"] = sum(file.stat().st_size for file in (archive / "index").iterdir()) / glyphs
    for name, times in spent.items():
        figures |= {
            f"{name}, median ms": 1000 * np.median(times),
            f"{name}, 95th percentile ms": 1000 * np.percentile(times, 95),
        }
    return [{"figure": name, "value": float(value)} for name, value in figures.items()]


if __name__ == "__main__":
    main({part.__name__: part for part in (proofreader, learning, crowd)})
