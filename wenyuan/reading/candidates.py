"""The boxes of a page that may be glyphs, and what the recognizer makes of each."""

from typing import Any, NamedTuple

import numpy as np

from wenyuan.glyphs.cutting import cut_glyphs
from wenyuan.glyphs.features import extract
from wenyuan.glyphs.normalization import Normalized, fit_warps
from wenyuan.glyphs.recognizer import Recognizer, Scores
from wenyuan.layout.segmentation import Segmentation

# A cut is judged by so many of its likeliest characters.
READINGS = 6


class Candidates(NamedTuple):
    """The detections come first, in their own order. Other ways to cut them follow."""

    boxes: np.ndarray  # [N, 4], in working pixels
    glyphs: Normalized
    embeddings: np.ndarray  # [N, D]
    scores: Scores


def cut(segmentation: Segmentation, boxes: np.ndarray, recognizer: Recognizer, side: int | None = None) -> Normalized:
    """The glyphs in some boxes [N, 4] of a page, with the warps that even out their strokes."""
    em = segmentation.size * float(np.linalg.norm(segmentation.to_ink[:2, 0]))
    glyphs = cut_glyphs(segmentation.ink.darkness, segmentation.in_ink(boxes), em, side or recognizer.cut_side)
    return fit_warps(glyphs, recognizer.normalization)


def scored(boxes: np.ndarray, glyphs: Normalized, features: np.ndarray, recognizer: Recognizer) -> Candidates:
    embeddings = recognizer.embed(features)
    return Candidates(boxes, glyphs, embeddings, recognizer.score(embeddings, READINGS, quick=True))


def with_more(
    candidates: Candidates, boxes: np.ndarray, segmentation: Segmentation, recognizer: Recognizer
) -> Candidates:
    """The candidates, and after them these boxes [M, 4], taken through the same steps."""
    if not len(boxes):
        return candidates
    glyphs = cut(segmentation, boxes, recognizer)
    return _concatenated(candidates, scored(boxes, glyphs, extract(glyphs, recognizer.features), recognizer))


def _concatenated(first: Any, second: Any) -> Any:
    """Of two arrays, or of two records of arrays."""
    if isinstance(first, np.ndarray):
        return np.concatenate([first, second])
    return type(first)(*map(_concatenated, first, second))
