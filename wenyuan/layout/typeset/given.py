"""The text that a PDF draws itself, as phrases. It needs no reading."""

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.frames import in_frame
from wenyuan.layout.typeset.phrases import Phrase

# In ems: the next character of a phrase begins within this range after the last one's end, and is this little aside.
_GAPS = (-0.7, 0.8)
_ASIDE = 0.5


def given_phrases(characters: str, boxes: np.ndarray, ems: np.ndarray) -> list[Phrase]:
    """From characters in the order in which they are drawn, with their places [N, 4] and their type's sizes [N]."""
    in_line, in_column = (_follows(boxes, ems, horizontal) for horizontal in (True, False))
    # Where a mark could go on either way, it goes on as most of the page does.
    is_usually_horizontal = in_line.sum() >= in_column.sum()
    phrases = []
    start = 0
    while start < len(characters):
        ends = [start + 1 + int(np.append(follows[start:], False).argmin()) for follows in (in_line, in_column)]
        horizontal = ends[0] > ends[1] or (ends[0] == ends[1] and is_usually_horizontal)
        own = [place for place in range(start, max(ends)) if characters[place] != " " or start < place < max(ends) - 1]
        if own:
            text = [characters[place] for place in own]
            em = float(np.median(ems[own]))
            phrases.append(Phrase(bool(horizontal), boxes[own], text, np.ones(len(own)), em, is_given=True))
        start = max(ends)
    return phrases


def _follows(boxes: np.ndarray, ems: np.ndarray, horizontal: bool) -> np.ndarray:
    """Whether [N - 1] each character but the first goes on from the one before it."""
    boxes = in_frame(boxes, horizontal)
    em = np.maximum(ems[1:], ems[:-1])
    ahead, aside = np.diff(geometry.centres(boxes), axis=0).T / em
    gaps = (boxes[1:, 0] - boxes[:-1, 2]) / em
    return (ahead > np.abs(aside) / 2) & (gaps > _GAPS[0]) & (gaps < _GAPS[1]) & (np.abs(aside) < _ASIDE)
