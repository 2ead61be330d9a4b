"""Comparing readings with transcriptions. Only Chinese characters count."""

import re
from collections import Counter
from collections.abc import Container, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rapidfuzz.distance import Levenshtein

from wenyuan.io.files import read_text
from wenyuan.language.variants import fold
from wenyuan.records.errors import InputError
from wenyuan.records.han import HAN, UNENCODED

if TYPE_CHECKING:
    from wenyuan.archive.reader import Archive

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
        found = _archived(truths, Archive(readings), folder.resolve().name)
    else:
        found = {name: read_text(readings / f"{name}.txt") for name in truths if (readings / f"{name}.txt").exists()}
    if found.keys().isdisjoint(truths):
        raise InputError(f"no page in {readings or folder} is named as the transcriptions are")
    return found


def _archived(names: Container[str], archive: "Archive", book: str) -> dict[str, str]:
    """The pages of these names: in this book if the archive has it, and else in whichever has them."""
    books = [book] if book in archive.books else archive.books
    homes = dict[str, str]()
    for each in books:
        for name in archive.page_names(each):
            if name in names and homes.setdefault(name, each) != each:
                remedy = "give the folder of transcriptions the name of its book"
                raise InputError(f"{homes[name]} and {each} both have a page named {name}: {remedy}")
    return {name: archive.reading(home, name).page.text for name, home in homes.items()}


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
