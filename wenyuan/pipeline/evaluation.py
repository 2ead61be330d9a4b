"""Comparing readings with transcriptions. Only Chinese characters count."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Levenshtein

from wenyuan.io.files import read_text
from wenyuan.language.variants import fold
from wenyuan.records.errors import InputError
from wenyuan.records.han import HAN, UNENCODED

_NOT_COUNTED = re.compile(f"[^{HAN}{UNENCODED}]")


def find_truths(folder: Path) -> dict[str, str]:
    """The text of each NAME.gt.txt in a folder or, if there is none, of each NAME.txt."""
    for suffix in (".gt.txt", ".txt"):
        if paths := sorted(folder.glob(f"[!.]*{suffix}")):
            return {path.name.removesuffix(suffix): read_text(path) for path in paths}
    raise InputError(f"{folder} holds no transcription (NAME.gt.txt or NAME.txt)")


def find_readings(truths: Mapping[str, str], folder: Path, readings: Path | None, model: str) -> dict[str, str]:
    """The readings of the transcribed pages: from an archive, from text files, or read now from the scans."""
    from wenyuan.archive.reader import Archive
    from wenyuan.archive.store import is_archive
    from wenyuan.pipeline.guards import Failure
    from wenyuan.pipeline.jobs import Readers
    from wenyuan.pipeline.loose import read_book
    from wenyuan.scans.sources import loose_pages

    if readings is None:
        scans = [scan for scan in loose_pages([folder]) if scan.stem in truths]
        pages = zip(scans, read_book(scans, Readers(model)), strict=True)
        found = {scan.stem: page.text for scan, page in pages if not isinstance(page, Failure)}
    elif is_archive(readings):
        archive = Archive(readings)
        book = folder.resolve().name
        found = {each.name: each.page.text for each in archive.readings([book] if book in archive.books else None)}
    else:
        found = {name: read_text(readings / f"{name}.txt") for name in truths if (readings / f"{name}.txt").exists()}
    if found.keys().isdisjoint(truths):
        raise InputError(f"no page in {readings or folder} is named as the transcriptions are")
    return found


def compare(truths: Mapping[str, str], readings: Mapping[str, str]) -> dict[str, Any]:
    """Accuracy is one less the edits for each true character, with variants folded; `strict` does not fold."""
    characters = 0
    strict = 0
    confusions: Counter[tuple[str, str]] = Counter()
    for name, text in truths.items():
        truth = _NOT_COUNTED.sub("", text)
        reading = _NOT_COUNTED.sub("", readings.get(name, ""))
        characters += len(truth)
        strict += len(errors(truth, reading))
        confusions.update(errors(fold(truth), fold(reading)))
    if characters == 0:
        raise InputError("the transcriptions hold no Chinese character")
    return {
        "pages": len(truths),
        "characters": characters,
        "accuracy": round(1 - confusions.total() / characters, 4),
        "strict": round(1 - strict / characters, 4),
        "confusions": [{"truth": a, "read": b, "count": count} for (a, b), count in confusions.most_common(20)],
    }


def errors(truth: str, reading: str) -> list[tuple[str, str]]:
    """The (true, read) pair of each edit. Either is empty for a character that was added or missed."""
    pairs = [
        ("" if edit.tag == "insert" else truth[edit.src_pos], "" if edit.tag == "delete" else reading[edit.dest_pos])
        for edit in Levenshtein.editops(truth, reading)
    ]
    return [(wanted, read) for wanted, read in pairs if not (wanted == UNENCODED and read)]
