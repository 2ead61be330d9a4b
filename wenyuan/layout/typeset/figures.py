"""The words within pictures and charts, which are no part of the page's text."""

import re

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.typeset.outputs import HAN
from wenyuan.layout.typeset.phrases import Phrase
from wenyuan.layout.typeset.rows import RowBlock, enclosing, rows_of
from wenyuan.layout.typeset.tables import aligned_table

CAPTION_START = re.compile(rf"({HAN}{{1,2}}|Fig\w*\.?|Table) ?[A-Z]?\d[^：。]*$")
# In ems: a label lies in its picture and is this short, or is shorter still and this near it.
_LONGEST_INSIDE = 8.6
_LONGEST_BESIDE = 6.0
_BESIDE = 1.5
# Beside the text, a label is this small. A title on a picture is this large, and is read this surely.
_SMALL = 0.92
_TITLE_SIZE = 1.3
_TITLE_SCORE = 0.85
# What passes for words in a photograph is read less surely than this.
_LEAST_SCORE = 0.6
# A chart has so many labels, which lie within so many ems to either side of its caption.
_FEWEST_LABELS = 4
_CHART_REACH = 12


def charts(phrases: list[Phrase], em: float) -> np.ndarray:
    """The boxes [N, 4] of figures that have too little ink to be seen as pictures: labels strewn above a caption."""
    boxes = np.array([phrase.box for phrase in phrases]).reshape(-1, 4)
    is_text = np.array([phrase.em > _SMALL * em and _length(phrase) > _LONGEST_BESIDE for phrase in phrases])
    found = [np.empty((0, 4))]
    for caption in (each.box for each in phrases if each.horizontal and CAPTION_START.match(each.text)):
        is_above = boxes[:, 3] < caption[1]
        is_over = is_above & (boxes[:, 0] < caption[2]) & (boxes[:, 2] > caption[0])
        is_between = is_above & (boxes[:, 1] > boxes[is_over & is_text, 3].max(initial=-np.inf))
        is_near = (boxes[:, 2] > caption[0] - _CHART_REACH * em) & (boxes[:, 0] < caption[2] + _CHART_REACH * em)
        labels = [
            phrases[row] for row in np.flatnonzero(is_between & is_near & ~is_text) if phrases[row].em < _SMALL * em
        ]
        rows = [np.array([phrase.box for phrase in row.phrases]) for row in rows_of(labels)]
        is_strewn = len(rows) >= _FEWEST_LABELS and not any(aligned_table(rows[first:]) for first in range(2))
        if (
            is_strewn
            and max(map(_length, labels)) < _LONGEST_INSIDE
            and max(each.box[3] for each in labels) > caption[1] - 3 * em
        ):
            found.append(enclosing([label.box for label in labels])[None])
    return np.vstack(found)


def without_labels(phrases: list[Phrase], pictures: np.ndarray, em: float) -> tuple[list[Phrase], list[RowBlock]]:
    """The phrases that are no part of a picture, and a block for each picture's own."""
    figures = []
    for picture in pictures:
        near = [phrase for phrase in phrases if geometry.distance(phrase.box, picture) < 2 * _BESIDE * em]
        captions = [each.box[1] for each in near if CAPTION_START.match(each.text) and each.box[1] > picture[3]]
        labels = [each for each in near if each.box[3] < min(captions, default=np.inf) and _is_label(each, picture, em)]
        phrases = [phrase for phrase in phrases if phrase not in labels]
        if legible := [label for label in labels if label.scores.mean() > _LEAST_SCORE]:
            figures.append(RowBlock("figure", rows_of(legible)))
    return phrases, figures


def _is_label(phrase: Phrase, picture: np.ndarray, em: float) -> bool:
    box = phrase.box
    if geometry.shared_area(box, picture) > geometry.sides(box[None]).prod() / 2:
        is_title = phrase.em > _TITLE_SIZE * em and len(phrase.scores) > 2 and phrase.scores.mean() > _TITLE_SCORE
        return _length(phrase) < _LONGEST_INSIDE and not is_title
    is_beside = geometry.distance(box, picture) < _BESIDE * em
    return bool(is_beside) and _length(phrase) < _LONGEST_BESIDE and phrase.em < _SMALL * em


def _length(phrase: Phrase) -> float:
    return float(geometry.sides(phrase.box[None]).max()) / phrase.em
