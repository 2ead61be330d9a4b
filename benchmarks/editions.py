"""Punctuation, and an edition of siku/learn beside its e-text."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, get_args

from rapidfuzz.distance import Levenshtein

import wenyuan
from benchmarks.common import SHARED, WENYUAN, Rows, main, measure
from wenyuan.archive.reader import Archive
from wenyuan.edition.book import Edition
from wenyuan.export.delivery import Format
from wenyuan.export.formats import export
from wenyuan.language.variants import fold
from wenyuan.records.han import HAN, is_han
from wenyuan.runtime.threads import use_one_thread


def punctuation(work: Path) -> Rows:
    """the unseen works of text/punctuated/test, with their marks taken out"""
    use_one_thread()
    wenyuan.punctuate("子曰")
    tests = SHARED / "text/punctuated/test"
    seconds = 0.0
    characters = 0
    for path in tests.glob("*.txt"):
        bare = re.sub(f"[^{HAN}\\n]", "", path.read_text("utf-8"))
        started = time.process_time()
        (work / path.name).write_text(wenyuan.punctuate(bare), "utf-8")
        seconds += time.process_time() - started
        characters += len(bare)
    scored = subprocess.run(
        [sys.executable, SHARED / "tools/score-punctuation", tests, work], capture_output=True, check=True
    )
    return [json.loads(scored.stdout.splitlines()[-1]) | {"characters_a_cpu_second": int(characters / seconds)}]


def _transcribed(etext: Path) -> dict[str, list[tuple[str, bool]]]:
    """Each leaf's characters, and whether they stand in a note. A note's brackets may be pages apart."""
    parts = re.split(r"<pb:(.*?)>", re.sub("(?m)^#.*", "", etext.read_text("utf-8")))
    leaves: dict[str, list[tuple[str, bool]]] = {mark: [] for mark in parts[1::2]}
    is_note = False
    for mark, text in zip(parts[1::2], parts[2::2], strict=True):
        for char in text:
            if char in "()":
                is_note = char == "("
            elif is_han(char):
                leaves[mark].append((char, is_note))
    return leaves


def siku(work: Path) -> Rows:
    """siku/learn, which the models have seen: its labels and notes by Kanripo's e-text, and each export's rate"""
    etext = SHARED / "pages/siku/learn-etext.txt"
    archive = work / "archive"
    measure(*WENYUAN, "digitize", SHARED / "pages/siku/learn", "--archive", archive, "--workers", 1)
    measure(*WENYUAN, "collate", archive, "--transcript", etext, "--out", work / "collation")
    texts = _transcribed(etext)
    pages = list(Edition(Archive(archive), "learn").columns())
    alike = []
    for (_, leaf), columns in pages:
        truth = texts.get(leaf.mark, [])
        glyphs = [letter.glyph for letters in columns for letter in letters]
        blocks = Levenshtein.opcodes(
            fold("".join(char for char, _ in truth)), fold("".join(each.char[0] for each in glyphs))
        )
        for block in (each for each in blocks if each.tag in ("equal", "replace")):
            pairs = zip(truth[block.src_start : block.src_end], glyphs[block.dest_start :], strict=False)
            alike += [is_note == bool(glyph.note) for (_, is_note), glyph in pairs]
    figures: dict[str, Any] = {
        "pages with the e-text's label": sum(
            page.leaf.mark == mark for (page, _), mark in zip(pages, texts, strict=False)
        ),
        "characters that are note or main text as there": sum(alike) / len(alike),
    }
    for format in get_args(Format):
        started = time.process_time()
        export(Archive(archive), format, work / format)
        figures[f"{format}, pages a CPU second"] = int(len(pages) / (time.process_time() - started))
    return [{"figure": name, "value": value} for name, value in figures.items()]


if __name__ == "__main__":
    main({part.__name__: part for part in (punctuation, siku)})
