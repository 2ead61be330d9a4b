"""Which way up a page of Latin script is, such as an abstract or a bibliography. It has no Han glyphs to go by."""

import numpy as np

from wenyuan.layout import affine
from wenyuan.layout.detector import Detections
from wenyuan.layout.tracks import find_tracks
from wenyuan.layout.typeset.outputs import CLASSES
from wenyuan.layout.typeset.reader import shipped_line_reader
from wenyuan.layout.typeset.strips import StripCutter

# So many of the weightiest lines are read.
_LINES = 3
# They are Latin if they have so many letters of this probability, and those are this share of what they hold.
_FEWEST_LETTERS = 12
_SURE = 0.8
_LEAST_SHARE = 0.5
_IS_LETTER = np.array([each.isascii() and each.isalpha() for each in CLASSES])


def latin_turns(darkness: np.ndarray, glyphs: Detections, forced_turns: int | None) -> int | None:
    """The quarter turns anticlockwise after which a page's lines read as Latin. None if they do so after none."""
    tried = range(4) if forced_turns is None else [forced_turns]
    letters = {turns: _count_letters(darkness, glyphs, turns) for turns in tried}
    best = max(letters, key=letters.__getitem__)
    return best if letters[best] >= _FEWEST_LETTERS else None


def _count_letters(darkness: np.ndarray, glyphs: Detections, turns: int) -> int:
    to_turned = affine.rotation(90 * turns)
    seeds = glyphs.moved(to_turned)._replace(horizontal=np.ones(len(glyphs.scores)))
    cutter = StripCutter(darkness, np.linalg.inv(to_turned), shipped_line_reader())
    letters = 0
    signs = 0
    for track in find_tracks(seeds, horizontal=True)[:_LINES]:
        items = cutter.read(track)
        items = items.take(items.scores > 0.5)
        letters += int((_IS_LETTER[items.classes] & (items.probabilities.max(1) > _SURE)).sum())
        signs += len(items.scores)
    return letters if letters > _LEAST_SHARE * signs else 0
