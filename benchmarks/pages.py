"""Accuracy and cost of reading pages. `modern` needs Debian's fonts-arphic-uming and fonts-wqy-microhei."""

import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageFont
from rapidfuzz.distance import Levenshtein

import wenyuan
from benchmarks.common import SHARED, WENYUAN, Rows, main, measure, scans, score
from wenyuan.edition.punctuator import MARKS
from wenyuan.language.variants import fold
from wenyuan.records.han import HAN, is_han
from wenyuan.training.sets import read_set
from wenyuan.training.synthesis import pages

SIKU = SHARED / "pages/siku/test"
LIBRARY = sorted(each for each in (SHARED / "pages/library").glob("*") if each.is_dir())
SETS = (SIKU, SHARED / "pages/woodblock", SHARED / "pages/siku-framed", *LIBRARY)


def _row(folder: Path, work: Path, reader: str) -> dict[str, Any]:
    images = scans(folder)
    out = work / f"{folder.name}-{reader}"
    if reader == "seconded":
        subprocess.run([sys.executable, SHARED / "tools/second-reader-folder", work / "ppocr"], check=True)
        cost = measure(*WENYUAN, "read", *images, "--out", out, "--second-reader", work / "ppocr", "--workers", 1)
    elif reader == "rapidocr":
        cost = measure(sys.executable, "-m", "benchmarks.peers", out, *images)
    else:
        cost = measure(*WENYUAN, "read", *images, "--out", out, "--model", reader, "--workers", 1)
    return {
        "set": folder.name,
        "reader": reader,
        **score(folder, out),
        "cpu_s_a_page": cost.cpu / len(images),
        "mb": int(cost.largest_mb),
    }


def books(work: Path) -> Rows:
    """whole process, one worker, code already compiled"""
    for model in ("auto", "classical-mqdf"):
        measure(*WENYUAN, "read", scans(SIKU)[0], "--model", model)
    rows = [_row(folder, work, reader) for folder in SETS for reader in ("auto", "rapidocr")]
    return [*rows, _row(SIKU, work, "classical-mqdf")]


def as_scanned(work: Path) -> Rows:
    """each case read alone"""
    rows = []
    for truth in sorted((SHARED / "pages/as-scanned").glob("*.gt.txt")):
        name = truth.name.removesuffix(".gt.txt")
        (scan,) = (each for each in truth.parent.glob(f"{name}.*") if each != truth)
        started = time.process_time()
        page = wenyuan.read(scan)
        row = {"case": name, "accuracy": _accuracy(truth, page), "characters": len("".join(page.text.split()))}
        rows.append(row | {"cpu_s": time.process_time() - started})
    return rows


def _accuracy(truth: Path, page: wenyuan.Page) -> float | None:
    if not truth.read_text("utf-8").strip():
        return None
    with TemporaryDirectory() as folder:
        shutil.copy(truth, Path(folder) / "page.gt.txt")
        (Path(folder) / "page.txt").write_text(page.text, "utf-8")
        return max(0, score(Path(folder), Path(folder))["accuracy"])


def self_knowledge(work: Path) -> Rows:
    """each page's expected accuracy and flags beside its real accuracy, over the library sets"""
    pages = [pair for folder in LIBRARY for pair in zip(scans(folder), _read(folder), strict=True)]
    real = np.array([_accuracy(scan.with_suffix(".gt.txt"), page) or 0 for scan, page in pages])
    expected, flagged = np.array([(page.expected_accuracy, page.is_doubtful) for _, page in pages]).T
    figures = {
        "mean miss": np.abs(real - expected).mean(),
        f"flagged, of {(real < 0.8).sum()} pages under 0.8": int(flagged[real < 0.8].sum()),
        f"flagged, of {(real > 0.97).sum()} pages over 0.97": int(flagged[real > 0.97].sum()),
    }
    return [{"figure": name, "value": value} for name, value in figures.items()]


@cache
def _read(folder: Path) -> list[wenyuan.Page]:
    return wenyuan.read_book(scans(folder))


def _generated(folder: Path, text: str, pen: pages.Pen, vertical: bool, **options: Any) -> Path:
    folder.mkdir()
    rng = np.random.default_rng(0)
    for number in range(min(4, len(text) // 288)):
        lines = re.findall(".{24}", text[288 * number :])[:12]
        page = (
            pages.vertical_page(lines, pen, 40, ruled=False)
            if vertical
            else pages.horizontal_page(lines, pen, **options)
        )
        page = cv2.warpAffine(
            page, cv2.getRotationMatrix2D((400, 400), rng.uniform(-1.5, 1.5), 1), page.shape[::-1], borderValue=255
        )
        scan = 30 + 0.8 * cv2.GaussianBlur(page, (0, 0), 0.6) + rng.normal(0, 5, page.shape)
        Image.fromarray(scan.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.jpg", quality=85)
        (folder / f"{number}.gt.txt").write_text("\n".join(lines), "utf-8")
    return folder


def _news() -> str:
    lines = (SHARED / "text/sogou/test.jsonl").read_text("utf-8").split("\n")
    articles = (json.loads(line)["text"].replace("&nbsp", "") for line in lines if line)
    return "".join(re.sub(f"[^{HAN}，。、：；“”（）《》0-9A-Za-z%]", "", article)[:144] for article in articles)


def handwritten_pages(work: Path) -> Path:
    written = {str(sample.char): sample.glyph() for sample in read_set(SHARED / "glyphs/one-writer-3747.parquet")}
    known = "".join(character for character in _news()[:3000] if character in written)
    return _generated(work / "handwritten", known, pages.sample_pen(written), False, em=64, spacing=0.12)


def second_reader(work: Path) -> Rows:
    """each set without a second reader and with one, whole process"""
    (work / "notebook").mkdir()
    for file in (SHARED / "pages/modern/mixed").glob("note_12.*"):
        shutil.copy(file, work / "notebook")
    measure(*WENYUAN, "read", scans(SIKU)[0])
    folders = *SETS, handwritten_pages(work), work / "notebook"
    return [_row(folder, work, reader) for folder in folders for reader in ("auto", "seconded")]


def modern(work: Path) -> Rows:
    """news text set in fonts that no model has seen, and written with one writer's samples"""
    text = _news()
    folders = []
    for index, font in enumerate(("uming.ttc", "wqy-microhei.ttc")):
        pen = pages.font_pen(Path(str(ImageFont.truetype(font).path)))
        own = text[2400 * index :]
        folders.append(_generated(work / f"{font[:-4]}-horizontal", own, pen, False, em=40))
        folders.append(_generated(work / f"{font[:-4]}-vertical", re.sub(f"[^{HAN}，。、]", "", own[1200:]), pen, True))
    folders.append(handwritten_pages(work))
    return [_row(folder, work, reader) for folder in folders for reader in ("auto", "rapidocr")]


def punctuated(work: Path) -> Rows:
    """unseen traditional texts with their punctuation, set in fonts that no model has seen"""
    works = sorted((SHARED / "text/punctuated/test").glob("*.txt"))
    text = "".join(re.sub(f"[^{HAN}{MARKS}]", "", each.read_text("utf-8"))[-800:] for each in works)
    rows = []
    text = text.replace("爲", "為")  # The Ming font has only this form.
    for index, (font, vertical) in enumerate(product(("uming.ttc", "wqy-microhei.ttc"), (True, False))):
        pen = pages.font_pen(Path(str(ImageFont.truetype(font).path)))
        options = {} if vertical else {"em": 40}
        folder = _generated(
            work / f"{font[:-4]}-{'vertical' if vertical else 'horizontal'}",
            text[1200 * index :],
            pen,
            vertical,
            **options,
        )
        row = _row(folder, work, "auto")
        files = sorted(folder.glob("*.gt.txt")), sorted((work / f"{folder.name}-auto").glob("*.txt"))
        truth, read = (re.sub(f"[^{MARKS}]", "", "".join(each.read_text("utf-8") for each in own)) for own in files)
        rows.append(row | {"marks": 1 - Levenshtein.distance(truth, read) / len(truth)})
    return rows


def confidence(work: Path) -> Rows:
    """on siku/test and the library sets, with Wenyuan's own table of variants"""
    marks = []
    for path, page in (pair for folder in (SIKU, *LIBRARY) for pair in zip(scans(folder), _read(folder), strict=True)):
        glyphs = [each for line in page.lines if line.region == "body" for each in line.glyphs if is_han(each.char)]
        truth = fold(re.sub(f"[^{HAN}〓]", "", path.with_suffix(".gt.txt").read_text("utf-8")))
        edits = Levenshtein.editops(truth, fold("".join(glyph.char for glyph in glyphs)))
        wrong = {
            edit.dest_pos
            for edit in edits
            if edit.tag == "insert" or (edit.tag == "replace" and truth[edit.src_pos] != "〓")
        }
        marks += [(glyph.confidence, index in wrong) for index, glyph in enumerate(glyphs)]
    sure, errors = np.array(sorted(marks, key=lambda mark: mark[0])).T
    bands = {"least sure 5%": np.arange(len(sure)) < len(sure) // 20}
    bands |= {
        f"{low} to {high}": (sure > low) & (sure <= high)
        for low, high in ((0, 0.5), (0.5, 0.9), (0.9, 0.99), (0.99, 1))
    }
    return [
        {
            "glyphs": name,
            "count": int(band.sum()),
            "mean_confidence": sure[band].mean(),
            "right": 1 - errors[band].mean(),
            "share_of_errors": errors[band].sum() / errors.sum(),
        }
        for name, band in bands.items()
    ]


def forms(work: Path) -> Rows:
    """one real page, saved in each way"""
    source = scans(SIKU)[10]
    page = Image.open(source).convert("L")
    turned = Image.Exif()
    white = {262: 0}
    turned[0x0112] = 6
    savers: dict[str, Callable[[Path], Any]] = {
        **dict.fromkeys(("clean.png", "plain.jpg", "plain.jp2", "plain.webp", "plain.bmp", "plain.pdf"), page.save),
        "group4.tif": lambda path: page.convert("1").save(path, compression="group4", tiffinfo=white),
        "palette.png": page.convert("P").save,
        "16-bit.tif": Image.fromarray(np.asarray(page).astype(np.uint16) * 257).save,
        "cmyk.jpg": page.convert("CMYK").save,
        "transparent.png": Image.merge("LA", [page.point(lambda _: 0), page.point(lambda shade: 255 - shade)]).save,
        "exif.jpg": lambda path: page.rotate(90, expand=True).save(path, exif=turned),
        "rubbing.png": page.point(lambda shade: 255 - shade).save,
        "packed.zip": lambda path: shutil.make_archive(str(path.with_suffix("")), "zip", work, "clean.png"),
    }
    shutil.copy(source.with_suffix(".gt.txt"), work / "page.gt.txt")
    rows = []
    for name, save in savers.items():
        save(work / name)
        (work / "page.txt").write_text(wenyuan.read(work / name).text, "utf-8")
        rows.append({"form": name, "accuracy": score(work, work)["accuracy"]})
    return rows


if __name__ == "__main__":
    main(
        {
            part.__name__: part
            for part in (books, second_reader, as_scanned, self_knowledge, modern, punctuated, confidence, forms)
        }
    )
