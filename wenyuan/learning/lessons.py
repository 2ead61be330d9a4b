"""What an archive, its corrections and a transcript teach about each page; and the model that learns it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from wenyuan.archive import rows
from wenyuan.archive.reader import Archive, Reading
from wenyuan.archive.section import Section
from wenyuan.errors import InputError, ModelError
from wenyuan.export.evaluation import compare
from wenyuan.glyphs.neural import unit
from wenyuan.language.script import is_han
from wenyuan.learning.alignment import Aligner, Alignment
from wenyuan.learning.prototypes import fit_hand
from wenyuan.models import Model
from wenyuan.reading.draft import Draft
from wenyuan.reading.finish import SECTION_PAGES, finish_pages
from wenyuan.records import Box, Glyph
from wenyuan.training.extend import network_of

# More pages than this teach a hand nothing new.
MOST_PAGES = 600
_HELD_OUT_EVERY = 5


@dataclass
class Lesson:
    reading: Reading
    glyphs: list[Glyph]  # those that the alignment counts: the body's Chinese characters
    alignment: Alignment | None
    labels: dict[Box, str]
    draft: Draft | None = None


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


def with_features(archive: Archive, lessons: Sequence[Lesson], model: Model) -> list[Lesson]:
    """The lessons that have labels, each with its stored features."""
    taught = [lesson for lesson in lessons if lesson.labels]
    taught, embedding_id = taught[:: len(taught) // MOST_PAGES + 1], network_of(model).embedding_id()
    for name, members in groupby(taught, key=lambda lesson: archive.section_of(*lesson.reading[:2])):
        section = Section.load(archive.store, name, tables=["features"])
        for lesson in members:
            key = lesson.reading.book, lesson.reading.name
            if section.pages[key]["embedding_id"] != embedding_id:
                raise ModelError(
                    f"{' '.join(key)} was read by another network: reprocess the archive with this model first"
                )
            lesson.draft = rows.to_draft(section.pages[key], section.features.get(key))
    return taught


def learn(model: Model, lessons: Sequence[Lesson]) -> Model:
    points, labels = [], list[str]()
    for lesson in lessons:
        assert lesson.draft is not None
        cuts = lesson.draft.cuts
        taught = {
            row: lesson.labels[Box(*box)] for row, box in enumerate(cuts.box.tolist()) if Box(*box) in lesson.labels
        }
        points += list(cuts.embedding[list(taught)])
        labels += taught.values()
    if not labels:
        raise InputError("no labelled glyph has stored features to learn from")
    return Model(fit_hand(network_of(model), unit(np.array(points, np.float32)), labels), model.language)


def trial(model: Model, lessons: Sequence[Lesson]) -> tuple[int, float, float] | None:
    """How many pages were held out, and their accuracy before and after learning from the others."""
    held = range(len(lessons))[::-_HELD_OUT_EVERY][: SECTION_PAGES // _HELD_OUT_EVERY]
    if len(lessons) < 2:
        return None
    learned = learn(model, [lesson for number, lesson in enumerate(lessons) if number not in held])
    # They are read among their neighbours, as they would be in a run.
    start = held[-1] - held[-1] % _HELD_OUT_EVERY
    drafts, scores = [lesson.draft for lesson in lessons[start:] if lesson.draft], []
    truths = {str(number): _truth(lessons[number]) for number in held}
    for each in (model, learned):
        pages = finish_pages(drafts, each)
        scores.append(compare(truths, {str(number): pages[number - start].text for number in held})["accuracy"])
    return len(held), scores[0], scores[1]


def _truth(lesson: Lesson) -> str:
    return lesson.alignment.truth if lesson.alignment else lesson.reading.page.text
