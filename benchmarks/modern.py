"""Modern print, by every sign. `kinds` needs Chromium and the fonts that benchmarks/printing.py names."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

import wenyuan
from benchmarks.common import SHARED, WENYUAN, Rows, main, measure, scans, score
from benchmarks.printed_kinds import KINDS, Copy
from benchmarks.printing import MING, MING_WITH_LATIN, SANS, press

LETTERPRESS, MIXED, REPORTED = (
    SHARED / "pages" / name for name in ("modern/letterpress", "modern/mixed", "as-reported")
)
# Each kind is set in each of these fonts, at its size in pixels.
_TYPES = {"ming": (MING, 34), "sans": (SANS, 28), "small": (MING_WITH_LATIN, 22)}
_SEED = 100


def _scored(truth: str, page: wenyuan.Page) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        (Path(folder) / "page.gt.txt").write_text(truth, "utf-8")
        (Path(folder) / "page.txt").write_text(page.text, "utf-8")
        return score(Path(folder), Path(folder))


def letterpress(work: Path) -> Rows:
    """as one book, whole process and one thread, beside RapidOCR"""
    images = scans(LETTERPRESS)
    commands = {
        "wenyuan": (*WENYUAN, "read", *images, "--workers", 1, "--out", work / "wenyuan"),
        "rapidocr": (sys.executable, "-m", "benchmarks.peers", work / "rapidocr", *images),
    }
    measure(*commands["wenyuan"])
    costs = {name: measure(*command) for name, command in commands.items()}
    return [
        {
            "reader": name,
            **score(LETTERPRESS, work / name),
            "cpu_s_a_page": cost.cpu / len(images),
            "mb": int(cost.largest_mb),
        }
        for name, cost in costs.items()
    ]


def single_pages(work: Path) -> Rows:
    """each real and each reported page, with what it says of itself"""
    alone = [(path, wenyuan.read(path)) for folder in (MIXED, REPORTED) for path in scans(folder)]
    rows = []
    for path, page in [*alone, *zip(scans(LETTERPRESS), wenyuan.read_book(LETTERPRESS), strict=True)]:
        scored = _scored(path.with_suffix(".gt.txt").read_text("utf-8"), page)
        row = {"page": path.stem, "all": scored["all"], "found": scored["found"], "expected": page.expected_accuracy}
        rows.append(row | {"flags": ", ".join(page.flags)})
    return rows


def kinds(work: Path) -> Rows:
    """generated pages of each kind, in fonts that no model has learned from"""
    if not shutil.which("chromium"):
        return []
    rows = []
    with press() as printer:
        for number, (name, kind) in enumerate(KINDS.items()):
            row: dict[str, Any] = {"kind": name}
            for offset, (label, (font, size)) in enumerate(_TYPES.items()):
                seed = _SEED + len(_TYPES) * number + offset
                printed = kind(Copy(seed))
                Image.fromarray(printer.scan(printed, font, size, seed)).save(work / "page.jpg", quality=88)
                row[label] = _scored(printed.text, wenyuan.read(work / "page.jpg"))["all"]
            rows.append(row)
    return rows


if __name__ == "__main__":
    main({part.__name__: part for part in (letterpress, single_pages, kinds)})
