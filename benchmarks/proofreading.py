"""Learning a hand, proofreading and searching, on the Siku pages."""

import json
import re
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa
from rapidfuzz.distance import Levenshtein

from benchmarks.common import SHARED, WENYUAN, Rows, main, measure, score
from wenyuan.archive.reader import Archive
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.store import Store, write_table
from wenyuan.cli.console import print_table
from wenyuan.cli.server import prefect_server
from wenyuan.export.formats import export
from wenyuan.language.script import HAN
from wenyuan.language.variants import fold
from wenyuan.review.index import Index
from wenyuan.review.views import Views

SIKU = SHARED / "pages/siku"


def _accuracy(archive: Path) -> float:
    export(Archive(archive), "txt", archive.parent / "text", ["test"])
    return score(SIKU / "test", archive.parent / "text" / "test")["accuracy"]


def _answers(index: Index) -> dict[tuple, list[str]]:
    """What the truth puts in each body glyph's place: nothing, one character, or it and those missed."""
    answers: dict[tuple, list[str]] = {}
    for number, page in enumerate(index.pages):
        truth = re.sub(f"[^{HAN}〓]", "", (SIKU / "test" / f"{page.name}.gt.txt").read_text("utf-8"))
        glyphs = [each for each in index.glyphs[index.starts[number] : index.starts[number + 1]] if each["region"] == 0]
        read = [[index.characters[each["char"]]] for each in glyphs]
        for edit in Levenshtein.editops(fold("".join(each[0] for each in read)), fold(truth)):
            place = min(edit.src_pos, len(read) - 1)
            if edit.tag == "insert":
                read[place].insert(len(read[place]) - (edit.src_pos == place), truth[edit.dest_pos])
            else:
                read[place][-1:] = [truth[edit.dest_pos]] if edit.tag == "replace" else []
        answers |= {(number, *glyph["box"].tolist()): chars for glyph, chars in zip(glyphs, read, strict=True)}
    return answers


def _proofread(archive: Path) -> None:
    """Answer for 5% of the glyphs, as the app offers them by doubt."""
    views = Views(index := Index(Archive(archive), ["test"]))
    answers = _answers(index)
    for _ in range(len(index.glyphs) // 20):
        glyph = views.doubts()["glyphs"][0]
        chars = answers[glyph["page"], *glyph["box"]]
        views.correct(
            [{"page": glyph["page"], "replaces": [glyph["box"]], "glyphs": [[char, glyph["box"]] for char in chars]}]
        )


def _million(archive: Path) -> Rows:
    """The archive's sections, recorded again under other books until they hold a million glyphs."""
    store = Store(archive)
    sections = store.parts("pages")
    for copy in range(1, 1_000_000 // sum(store.rows("glyphs", each) or 0 for each in sections) + 1):
        for name, section in ((name, section) for name in TABLES for section in sections):
            if name == "features":
                store.file(name, f"{copy}-{section}").hardlink_to(store.file(name, section))
                continue
            table = store.read(name, section)
            if name == "pages":
                table = table.set_column(len(table.schema) - 1, "section", pa.repeat(f"{copy}-{section}", len(table)))
            write_table(
                store.file(name, f"{copy}-{section}"),
                table.set_column(0, "book", pa.repeat(f"{copy}-{section}", len(table))),
            )
    started = time.monotonic()
    views = Views(Index(Archive(archive)))
    glyph = views.character("之")["glyphs"][0]
    rows = [{"figure": f"open {len(views.index.glyphs):,} glyphs, s", "value": time.monotonic() - started}]
    asked: dict[str, Callable] = {
        "list of characters": views.characters,
        "by character (之)": partial(views.character, "之"),
        "by doubt": views.doubts,
        "by page": partial(views.page, "2000"),
        "phrase": partial(views.search, "子曰"),
        "same shape": partial(views.similar, glyph["page"], ",".join(map(str, glyph["box"]))),
        "correct": partial(
            views.correct, [{"page": glyph["page"], "replaces": [glyph["box"]], "glyphs": [["之", glyph["box"]]]}]
        ),
    }
    for name, view in asked.items():
        started = time.monotonic()
        json.dumps(view())
        rows.append({"figure": f"{name}, ms", "value": 1000 * (time.monotonic() - started)})
    return rows


def siku(work: Path) -> Rows:
    """learn from siku/learn, proofread siku/test, export both, then query a million glyphs"""
    archive, figures = work / "archive", {}
    unbroken = re.sub(r"<pb:.*?>|¶|\s", "", (SIKU / "learn-etext.txt").read_text("utf-8"))
    (work / "unbroken.txt").write_text(unbroken, "utf-8")
    with prefect_server():
        measure(*WENYUAN, "digitize", SIKU, "--archive", archive)
        figures["accuracy as shipped"] = _accuracy(archive)
        for transcript in (work / "unbroken.txt", SIKU / "learn-etext.txt"):
            learned = shutil.copytree(archive, work / transcript.stem / "archive")
            cost = measure(
                *WENYUAN, "learn", archive, "--book", "learn", "--transcript", transcript, "--out", work / "model"
            )
            measure(*WENYUAN, "reprocess", learned, "--model", work / "model", "--book", "test")
            figures |= {
                f"learn {transcript.name}, s": cost.seconds,
                f"accuracy after {transcript.name}": _accuracy(learned),
            }
    _proofread(learned)
    figures["accuracy after looking at 5%"] = _accuracy(learned)
    for format in ("txt", "page", "alto", "hocr", "tei", "pdf"):
        started = time.process_time()
        pages = export(Archive(archive), format, work / format).pages
        figures[f"export {format}, pages a CPU second"] = pages / (time.process_time() - started)
    print_table({"figure": name, "value": value} for name, value in figures.items())
    return _million(archive)


if __name__ == "__main__":
    main({"siku": siku})
