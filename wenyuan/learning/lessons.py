"""What an archive, its corrections and a transcript teach about each page; and the model that learns it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from wenyuan.archive import rows
from wenyuan.archive.reader import Archive, Reading
from wenyuan.archive.section import Section
from wenyuan.errors import InputError
from wenyuan.export.evaluation import compare
from wenyuan.glyphs.ink import unpack
from wenyuan.language.script import is_han
from wenyuan.learning.alignment import Aligner, Alignment
from wenyuan.learning.tuning import fit_hand
from wenyuan.models import Model
from wenyuan.reading.draft import Draft
from wenyuan.reading.finish import finish_pages
from wenyuan.records import Box, Glyph
from wenyuan.training.extend import network_of

# More pages than this teach a hand nothing new.
MOST_PAGES = 300
_HELD_OUT_EVERY, _MOST_HELD_OUT = 10, 20
# Corrections are few and all of errors. What was read this surely on the same pages keeps them in proportion.
_SURE, _SURE_WEIGHT = 0.98, 0.2


@dataclass
class Lesson:
    reading: Reading
    glyphs: list[Glyph]  # those that the alignment counts: the body's Chinese characters
    alignment: Alignment | None
    labels: dict[Box, str]
    draft: Draft = field(init=False)


def gather(archive: Archive, transcript: str | None, books: Sequence[str] | None) -> Iterator[Lesson]:
    """A lesson for each page. A proofreader's word outranks the transcript's."""
    aligner = Aligner(transcript) if transcript else None
    for reading in archive.readings(books):
        glyphs = [
            each for line in reading.page.lines if line.region == "body" for each in line.glyphs if is_han(each.char)
        ]
        alignment = aligner.align("".join(glyph.char for glyph in glyphs)) if aligner else None
        labels = {glyphs[place].box: char for place, char in alignment.labels.items()} if alignment else {}
        labels |= {glyph.box: glyph.char for glyph in reading.page.glyphs if glyph.corrected and len(glyph.char) == 1}
        yield Lesson(reading, glyphs, alignment, labels)


def with_features(archive: Archive, lessons: Sequence[Lesson]) -> list[Lesson]:
    """The lessons that have labels, each with its stored features."""
    taught = [lesson for lesson in lessons if lesson.labels]
    taught = taught[:: len(taught) // MOST_PAGES + 1]
    for name, members in groupby(taught, key=lambda lesson: archive.section_of(*lesson.reading[:2])):
        section = Section.load(archive.store, name, tables=["features"])
        for lesson in members:
            key = lesson.reading.book, lesson.reading.name
            lesson.draft = rows.to_draft(section.pages[key], section.features.get(key))
    return [lesson for lesson in taught if len(lesson.draft.cuts.line)]


def hold_out(lessons: Sequence[Lesson]) -> tuple[list[Lesson], list[Lesson]]:
    """The lessons to learn from, and those on which to test the result. A single page is not held out."""
    numbers = range(len(lessons))
    held = (
        numbers[min(_HELD_OUT_EVERY, len(lessons)) // 2 :: _HELD_OUT_EVERY][:_MOST_HELD_OUT] if len(lessons) > 1 else ()
    )
    return [lessons[number] for number in numbers if number not in held], [lessons[number] for number in held]


def learn(model: Model, lessons: Sequence[Lesson]) -> Model:
    examples = []
    for lesson in lessons:
        sure = {glyph.box: glyph.char for glyph in lesson.glyphs if glyph.confidence > _SURE and not lesson.alignment}
        for ink, box in zip(lesson.draft.cuts.ink, map(Box._make, lesson.draft.cuts.box.tolist()), strict=True):
            if label := lesson.labels.get(box) or sure.get(box):
                examples.append((unpack(ink), label, 1 if box in lesson.labels else _SURE_WEIGHT))
    if not examples:
        raise InputError("no labelled glyph has stored features to learn from")
    glyphs, labels, weights = zip(*examples, strict=True)
    hand = fit_hand(network_of(model), glyphs, labels, np.array(weights))
    return Model(hand, model.language, model.drafting.recognizer)


def accuracy(model: Model, lessons: Sequence[Lesson]) -> float:
    """How well a model reads the stored ink of these pages, going by the transcript or else by the corrected text."""
    pages = finish_pages([lesson.draft for lesson in lessons], replace(model, cutter=model.drafting.recognizer))
    truths = [lesson.alignment.truth if lesson.alignment else lesson.reading.page.text for lesson in lessons]
    names = list(map(str, range(len(lessons))))
    readings = {name: page.text for name, page in zip(names, pages, strict=True)}
    return compare(dict(zip(names, truths, strict=True)), readings)["accuracy"]
