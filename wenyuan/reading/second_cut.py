"""A doubtful glyph is cut again, more loosely and coarsely. The two cuts err differently, so their mean errs less."""

import numpy as np

from wenyuan.glyphs.features import extract
from wenyuan.glyphs.recognizer import Recognizer
from wenyuan.layout.segmentation import Segmentation
from wenyuan.reading.candidates import Candidates, cut
from wenyuan.reading.legibility import legibilities

# About a tenth of an old book's glyphs are less legible than this.
_DOUBTFUL = 0.6
# The box grows by this many working pixels on each side, and is cut at this share of the usual size.
_LOOSER = 1.5
_COARSER = 0.8


def steadied(
    candidates: Candidates, rows: np.ndarray, segmentation: Segmentation, recognizer: Recognizer
) -> np.ndarray:
    """The embeddings [M, D] of these candidates [M]."""
    embeddings = candidates.embeddings[rows]
    doubtful = np.flatnonzero(legibilities(candidates.scores)[rows] < _DOUBTFUL)
    if not len(doubtful):
        return embeddings
    boxes = candidates.boxes[rows[doubtful]] + _LOOSER * np.array([-1, -1, 1, 1])
    glyphs = cut(segmentation, boxes, recognizer, round(_COARSER * recognizer.cut_side))
    first = embeddings[doubtful]
    both = first + recognizer.embed(extract(glyphs, recognizer.features))
    embeddings[doubtful] = both * np.linalg.norm(first, axis=1)[:, None] / np.linalg.norm(both, axis=1)[:, None]
    return embeddings
