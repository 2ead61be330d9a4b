"""Long runs. Pages are generated from the sample book's glyphs, so each is distinct."""

import multiprocessing
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from PIL import Image

import wenyuan
from benchmarks.common import SHARED, WENYUAN, Rows, main, measure, with_columns
from wenyuan.archive.checksums import record_name
from wenyuan.archive.reader import Archive
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.store import Store
from wenyuan.archive.tables import write_table
from wenyuan.cli.server import prefect_server
from wenyuan.training.synthesis.pages import sample_pen, vertical_page

SAMPLE = Path(__file__).parents[1] / "data" / "sample-book"
PAGES = int(os.environ.get("WENYUAN_PAGES", "2000"))


def _pages(count: int, columns: int = 8, rows: int = 21) -> Iterator[Image.Image]:
    glyphs = dict[str, np.ndarray]()
    text = ""
    for path in sorted(SAMPLE.glob("*.png")):
        ink = 255 - np.asarray(Image.open(path).convert("L"))
        body = [glyph for glyph in wenyuan.read(path).glyphs if not glyph.note]
        glyphs |= {each.char: ink[each.box.top : each.box.bottom, each.box.left : each.box.right] for each in body}
        text += "".join(glyph.char for glyph in body)
    pen = sample_pen(glyphs)
    rng = np.random.default_rng(0)
    for starts in rng.integers(0, len(text) - rows, (count, columns)):
        yield Image.fromarray(vertical_page([text[start : start + rows] for start in starts], pen, 40) > 127)


def _book(folder: Path, count: int, columns: int = 8, rows: int = 21) -> Path:
    folder.mkdir()
    for number, page in enumerate(_pages(count, columns, rows)):
        page.save(folder / f"{number}.png", compress_level=1)
    return folder


def orchestration(work: Path) -> Rows:
    """pages of 168 characters: `digitize` with one worker, while `read` uses the other core"""
    book = _book(work / "book", PAGES)
    with prefect_server(), multiprocessing.get_context("spawn").Pool(1) as pool:
        one = _book(work / "one", 1)
        start_up = measure(*WENYUAN, "digitize", one, "--archive", work / "small", "--workers", 1)
        reading = pool.apply_async(measure, (*WENYUAN, "read", book, "--out", work / "text", "--workers", 1))
        cost = measure(*WENYUAN, "digitize", book, "--archive", work / "archive", "--workers", 1)
        read = reading.get()
    return [
        {
            "run": name,
            "cpu_s": each.cpu,
            "s": each.seconds,
            "coordinator_cpu_s": each.own_cpu,
            "largest_mb": int(each.largest_mb),
        }
        for name, each in {f"digitize {PAGES:,} pages": cost, "digitize one page": start_up, "read": read}.items()
    ]


def _multiply(archive: Path, scans: Path, numbers: range) -> None:
    """Record the archive's first section again under new books, with a file on disk for each page."""
    store = Store(archive)
    pages = store.read("pages", "000001")
    with store.writing("scans") as writer:
        for number in numbers:
            folder = scans / str(number)
            section = f"{number:06}"
            folder.mkdir()
            for source in map(Path, pages["source"].to_pylist()):
                (folder / source.name).hardlink_to(source)
            changes = {"book": str(number), "section": section, "origin": str(folder)}
            moved = {"source": pc.replace_substring(pages["source"], str(scans / "1"), str(folder))}
            write_table(store.file("pages", section), with_columns(pages, changes | moved))
            writer.record(f"pages/{section}.parquet")
            # A run with nothing to do opens neither of these.
            for table in ("glyphs", "features"):
                store.file(table, section).hardlink_to(store.file(table, "000001"))
                shutil.copy(*(archive / record_name(f"{table}/{each}.parquet") for each in ("000001", section)))


def rerun(work: Path) -> Rows:
    """a run with nothing to do: one real section of 100 pages, recorded again under other books"""
    (work / "scans").mkdir()
    command = (*WENYUAN, "digitize", work / "scans", "--archive", work / "archive")
    rows = []
    with prefect_server():
        _book(work / "scans" / "1", 100, 2, 4)
        measure(*command)
        for numbers in (range(2, 1001), range(1001, 10_001)):
            _multiply(work / "archive", work / "scans", numbers)
            again = measure(*command)
            rows.append({"run": again.output.splitlines()[-1], "s": again.seconds, "largest_mb": int(again.largest_mb)})
    return rows


def renaming(work: Path) -> Rows:
    """a book of 1,000 small pages whose folder is renamed, and then all of whose pages are renumbered"""
    (work / "scans").mkdir()
    command = *WENYUAN, "digitize", work / "scans", "--archive", work / "archive"
    with prefect_server():
        _book(work / "scans" / "old", 1000, 2, 4)
        measure(*command)
        book = (work / "scans" / "old").rename(work / "scans" / "new")
        moved = measure(*command)
        for number in reversed(range(1000)):
            (book / f"{number}.png").rename(book / f"{number + 1}.png")
        runs = {"renamed": moved, "renumbered": measure(*command)}
    return [{"book": name, "s": run.seconds, "run": " ".join(run.output.split("\n"))} for name, run in runs.items()]


def stored(work: Path) -> Rows:
    """the 120 Siku pages as one book, one worker: time, memory and disk on real pages"""
    archive = work / "archive"
    book = work / "book"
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
    """a PDF of small pages (8 characters), digitized and exported as PDF"""
    import pypdfium2 as pdfium

    rows = []
    first, *rest = _pages(100, 2, 4)
    first.save(work / "part.pdf", save_all=True, append_images=rest)
    with prefect_server():
        for count in (500, 5000):
            book = pdfium.PdfDocument.new()
            for _ in range(count // 100):
                book.import_pages(pdfium.PdfDocument(work / "part.pdf"))
            book.save(work / "book.pdf")
            read = measure(*WENYUAN, "digitize", work / "book.pdf", "--archive", work / "archive", "--workers", 1)
            written = measure(*WENYUAN, "export", work / "archive", "--format", "pdf", "--out", work / "out")
            rows.append(
                {
                    "pages": count,
                    "digitize_cpu_s": read.cpu,
                    "export_cpu_s": written.cpu,
                    "digitize_mb": int(read.largest_mb),
                    "export_mb": int(written.largest_mb),
                }
            )
            shutil.rmtree(work / "archive")
    return rows


if __name__ == "__main__":
    main({part.__name__: part for part in (orchestration, rerun, renaming, stored, long_pdf)})
