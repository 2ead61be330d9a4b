"""What an archive, its corrections and a transcript teach about each page; and the model that learns it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from wenyuan.archive import rows
from wenyuan.archive.reader import Archive, Reading
from wenyuan.archive.section import Section
from wenyuan.edition.alignment import Alignment
from wenyuan.edition.collation import AlignedPage
from wenyuan.glyphs.packing import unpack
from wenyuan.language.adapting import adapted
from wenyuan.models.reading import Model
from wenyuan.pipeline.evaluation import compare
from wenyuan.reading.finish import finish_pages
from wenyuan.records.drafts import Draft
from wenyuan.records.errors import InputError
from wenyuan.records.page import Box, Glyph
from wenyuan.training.extend import add_characters, network_of
from wenyuan.training.learning.tuning import fit_hand

# Tuning draws fewer glyphs than this many pages hold.
_MOST_PAGES = 300
_HELD_OUT_EVERY = 10
_MOST_HELD_OUT = 20
# So few labels cannot spare the held-out pages, and are learned from again with them.
_FEW_LABELS = 2000
# Corrections are few and all of errors. What was read this surely on the same pages keeps them in proportion.
_SURE = 0.98
_SURE_WEIGHT = 0.5


@dataclass
class Lesson:
    reading: Reading
    glyphs: list[Glyph]  # those that the alignment counts: the body's Chinese characters
    alignment: Alignment | None
    labels: dict[Box, str]
    draft: Draft = field(init=False)


class Trial(NamedTuple):
    pages: int
    before: float
    after: float


def gather(pages: Iterable[AlignedPage]) -> Iterator[Lesson]:
    """A lesson for each page. A proofreader's word outranks the transcript's."""
    for reading, glyphs, alignment in pages:
        labels = {glyphs[place].box: char for place, char in alignment.labels.items()} if alignment else {}
        labels |= {glyph.box: glyph.char for glyph in reading.page.glyphs if glyph.corrected and len(glyph.char) == 1}
        yield Lesson(reading, glyphs, alignment, labels)


def with_features(archive: Archive, lessons: Sequence[Lesson]) -> list[Lesson]:
    """The lessons that have labels, each with its stored features."""
    taught = [lesson for lesson in lessons if lesson.labels]
    taught = taught[:: len(taught) // _MOST_PAGES + 1]
    for name, members in groupby(taught, key=lambda lesson: archive.section_of(*lesson.reading[:2])):
        section = Section.load(archive.store, name, tables=["features"])
        for lesson in members:
            key = lesson.reading.book, lesson.reading.name
            lesson.draft = rows.to_draft(section.pages[key], section.features.get(key))
    return [lesson for lesson in taught if len(lesson.draft.cuts.line)]


def base_model(model: Model, lessons: Sequence[Lesson]) -> Model:
    """Of a model that holds several, the one that cut most of these pages."""
    ((embedding_id, _),) = Counter(lesson.draft.embedding_id for lesson in lessons).most_common(1)
    return replace(model.member(embedding_id), load_alternatives=None)


def learn_and_test(model: Model, lessons: Sequence[Lesson]) -> tuple[Model, Trial | None]:
    """The learned model, and how learning changed the pages that were held out. A single page is not held out."""
    if len(lessons) < 2:
        return learn(model, lessons), None
    numbers = range(len(lessons))[min(_HELD_OUT_EVERY, len(lessons)) // 2 :: _HELD_OUT_EVERY][:_MOST_HELD_OUT]
    held = [lessons[number] for number in numbers]
    learned = learn(model, [lesson for number, lesson in enumerate(lessons) if number not in numbers])
    trial = Trial(len(held), _accuracy(model, held), _accuracy(learned, held))
    if sum(len(lesson.labels) for lesson in lessons) < _FEW_LABELS:
        return learn(model, lessons), trial
    known = set(learned.recognizer.characters)
    lacking = [(label, glyph) for glyph, label, _ in _examples(held) if label not in known]
    return add_characters(learned, lacking) if lacking else learned, trial


def learn(model: Model, lessons: Sequence[Lesson]) -> Model:
    examples = list(_examples(lessons))
    if not examples:
        raise InputError("no labelled glyph has stored features to learn from")
    glyphs, labels, weights = zip(*examples, strict=True)
    hand = fit_hand(network_of(model), glyphs, labels, np.array(weights))
    # Corrections are scattered glyphs. Only a transcript gives running text.
    wording = "".join(char for lesson in lessons if lesson.alignment for char in lesson.alignment.labels.values())
    language = adapted(model.language, wording) if model.language and wording else model.language
    return Model(hand, language, model.drafting.recognizer, context=model.context)


def _examples(lessons: Sequence[Lesson]) -> Iterator[tuple[np.ndarray, str, float]]:
    """Each glyph that teaches, with its character and its weight."""
    for lesson in lessons:
        sure = {glyph.box: glyph.char for glyph in lesson.glyphs if glyph.confidence > _SURE and not lesson.alignment}
        cuts = lesson.draft.cuts
        for ink, shades, box in zip(cuts.ink, cuts.shades, map(Box._make, cuts.box.tolist()), strict=True):
            if label := lesson.labels.get(box) or sure.get(box):
                yield unpack(ink, shades), label, 1 if box in lesson.labels else _SURE_WEIGHT


def _accuracy(model: Model, lessons: Sequence[Lesson]) -> float:
    """How well a model reads these pages, going by the transcript or else by the corrected text."""
    pages = finish_pages([lesson.draft for lesson in lessons], model)
    truths = [lesson.alignment.truth if lesson.alignment else lesson.reading.page.text for lesson in lessons]
    names = list(map(str, range(len(lessons))))
    readings = {name: page.text for name, page in zip(names, pages, strict=True)}
    return compare(dict(zip(names, truths, strict=True)), readings)["accuracy"]
