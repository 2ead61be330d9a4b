"""Long runs. Pages are generated from the sample book's glyphs, so each is distinct. Sizes: WENYUAN_PAGES=500,5000."""

import multiprocessing
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from PIL import Image

import wenyuan
from benchmarks.common import SHARED, WENYUAN, Rows, main, measure
from wenyuan.archive.reader import Archive
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.store import Store, write_table
from wenyuan.cli.server import prefect_server
from wenyuan.models import Model, load_model
from wenyuan.pipeline.drafting import draft_shard
from wenyuan.pipeline.finishing import finish_section
from wenyuan.pipeline.jobs import Context
from wenyuan.pipeline.planning import adopt_model, plan_digitization
from wenyuan.reading.stages import warm_up
from wenyuan.threads import use_one_thread
from wenyuan.training.synthesis.pages import sample_pen, vertical_page

SAMPLE = Path(__file__).parents[1] / "data" / "sample-book"
SIZES = [int(size) for size in os.environ.get("WENYUAN_PAGES", "500,5000").split(",")]


def _pages(count: int, columns: int = 8, rows: int = 21) -> Iterator[Image.Image]:
    glyphs, text = dict[str, np.ndarray](), ""
    for path in sorted(SAMPLE.glob("*.png")):
        ink = 255 - np.asarray(Image.open(path).convert("L"))
        body = [glyph for glyph in wenyuan.read(path).glyphs if not glyph.note]
        glyphs |= {each.char: ink[each.box.top : each.box.bottom, each.box.left : each.box.right] for each in body}
        text += "".join(glyph.char for glyph in body)
    pen, rng = sample_pen(glyphs), np.random.default_rng(0)
    for starts in rng.integers(0, len(text) - rows, (count, columns)):
        yield Image.fromarray(vertical_page([text[start : start + rows] for start in starts], pen, 40) > 127)


def _book(folder: Path, count: int) -> Path:
    folder.mkdir()
    for number, page in enumerate(_pages(count)):
        page.save(folder / f"{number}.png", compress_level=1)
    return folder


def _bare(book: Path, archive: Path, half: int) -> float:
    """The seconds that the library's own steps take over half a book, once warm, with no Prefect and no Dask."""
    use_one_thread()
    warm_up(load_model())
    store, started = Store.create(archive), time.monotonic()
    context = Context(str(store.path), adopt_model(store, "classical"), 600, "bare")
    with store.writing("scans") as writer:
        for job in list(plan_digitization(store, [str(book)], "classical").sections.values())[half::2]:
            draft_shard(context, job.drafts())
            finish_section(context, job, staging := writer.staging())
            writer.commit(staging)
    return time.monotonic() - started


def growth(work: Path) -> Rows:
    """pages of 168 characters, against a running server; the bare run is the library alone, in two processes"""
    small, large = SIZES
    rows, books = [], {count: _book(work / str(count), count) for count in SIZES}
    Model(load_model().recognizer, load_model("modern").language).save(work / "model")
    runs = [
        (small, 2, "digitize", books[small], "--archive", work / "small"),
        (large, 2, "digitize", books[large], "--archive", work / "large"),
        (large, 2, "reprocess", work / "large", "--model", work / "model"),
        (large, 1, "digitize", books[large], "--archive", work / "alone"),
    ]
    with prefect_server():
        for pages, workers, *arguments in runs:
            cost = measure(*WENYUAN, *arguments, "--workers", workers)
            memory = {"largest_mb": int(cost.largest_mb), "all_mb": int(cost.total_mb)}
            rows.append({"run": arguments[0], "pages": pages, "workers": workers, "s": cost.seconds} | memory)
            print(rows[-1], flush=True)
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        seconds = pool.starmap(_bare, [(books[large], work / f"bare-{half}", half) for half in range(2)])
    return [*rows, rows[1] | {"run": "bare", "s": np.mean(seconds), "largest_mb": None, "all_mb": None}]


def _multiply(archive: Path, scans: Path, books: int) -> None:
    """Record the archive's one section again under new books, with a file on disk for each page."""
    store = Store(archive)
    tables = {name: store.read(name, "000001") for name in TABLES}
    sources = tables["pages"]["source"].to_pylist()
    for number in range(2, books + 1):
        folder, section = scans / str(number), f"{number:06}"
        folder.mkdir()
        for source in sources:
            (folder / Path(source).name).hardlink_to(source)
        changes = {"book": str(number), "section": section, "origin": str(folder)}
        for name, table in tables.items():
            for column in changes.keys() & set(table.column_names):
                table = table.set_column(
                    table.column_names.index(column), column, pa.repeat(changes[column], len(table))
                )
            if name == "pages":
                moved = pc.replace_substring(table["source"], str(scans / "1"), str(folder))
                write_table(
                    store.file(name, section), table.set_column(table.column_names.index("source"), "source", moved)
                )
            else:
                # A rerun and `status` read only the footers of these two tables.
                store.file(name, section).hardlink_to(store.file(name, "000001"))


def rerun(work: Path) -> Rows:
    """100,000 recorded pages: one real section of 100, recorded again under 999 more books"""
    (work / "scans").mkdir()
    command = (*WENYUAN, "digitize", work / "scans", "--archive", work / "archive")
    with prefect_server():
        _book(work / "scans" / "1", 100)
        measure(*command)
        _multiply(work / "archive", work / "scans", 1000)
        again, status = measure(*command), measure(*WENYUAN, "status", work / "archive", "--json")
    return [{"run": again.output.splitlines()[-1], "s": again.seconds}, {"run": "status", "s": status.seconds}]


def stored(work: Path) -> Rows:
    """the 120 Siku pages as one book, one worker: time, memory and disk on real pages"""
    archive, book = work / "archive", work / "book"
    book.mkdir()
    for path in (SHARED / "pages/siku").glob("*/*.tif"):
        shutil.copy(path, book)
    with prefect_server():
        cost = measure(*WENYUAN, "digitize", book, "--archive", archive, "--workers", 1)
    size = sum(path.stat().st_size for table in TABLES for path in (archive / table).iterdir())
    characters = Archive(archive).status()["characters"]
    return [
        {
            "characters": characters,
            "s": cost.seconds,
            "largest_mb": int(cost.largest_mb),
            "bytes_a_character": size // characters,
        }
    ]


def long_pdf(work: Path) -> Rows:
    """a PDF of small pages (36 characters), digitized and exported as PDF"""
    import pypdfium2 as pdfium

    rows = []
    first, *rest = _pages(200, 4, 9)
    first.save(work / "part.pdf", save_all=True, append_images=rest)
    with prefect_server():
        for count in (200, 2000):
            book = pdfium.PdfDocument.new()
            for _ in range(count // 200):
                book.import_pages(pdfium.PdfDocument(work / "part.pdf"))
            book.save(work / "book.pdf")
            read = measure(*WENYUAN, "digitize", work / "book.pdf", "--archive", work / "archive")
            written = measure(*WENYUAN, "export", work / "archive", "--format", "pdf", "--out", work / "out")
            rows.append(
                {
                    "pages": count,
                    "digitize_s": read.seconds,
                    "digitize_mb": int(read.largest_mb),
                    "export_mb": int(written.largest_mb),
                }
            )
            shutil.rmtree(work / "archive")
    return rows


if __name__ == "__main__":
    main({part.__name__: part for part in (growth, rerun, stored, long_pdf)})
