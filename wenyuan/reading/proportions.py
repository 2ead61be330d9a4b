"""Size and aspect, which normalization discards and which tell 曰 from 日 and 。 from ○."""

import numpy as np

from wenyuan.glyphs.recognizer import Recognizer

# Added to each side, in ems, so that the height of 一 is not compared by its ratio.
_SLACK = 0.25
# How far a glyph's log size and log aspect stray from its character's, as Student's t with 3 degrees of freedom.
_SIZE_SPREAD = 0.13
_ASPECT_SPREAD = 0.11
# A group of glyphs shows its own scale once it has about this many; until then it leans on the whole page.
_FEW = 4
# The em, in character sizes, of a page that shows nothing better; and a note's, in the body's.
_EM = 1.15
_NOTE_EM = 0.65


def in_ems(extents: np.ndarray, usual: np.ndarray, sure: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Convert extents [N, 2] from multiples of the page's character size to the ems of each group (body or notes).

    The em is what makes the `sure` glyphs match the `usual` extents [N, 2] of what they were read as.
    """
    telling = sure & (usual.min(1) > 0.5)
    ems = extents[telling] / usual[telling]
    page = np.median(np.r_[ems, [[_EM, _EM]]], axis=0)
    minor = groups[telling].sum() < telling.sum() / 2
    result = np.empty(extents.shape, np.float32)
    for group in np.unique(groups):
        em = np.median(
            np.r_[ems[groups[telling] == group], [page * (_NOTE_EM if group and minor else 1)] * (_FEW // 2)], axis=0
        )
        result[groups == group] = extents[groups == group] / em
    return result


def misfit(recognizer: Recognizer, classes: np.ndarray, extents: np.ndarray) -> np.ndarray:
    """The cost [N, K] of reading glyphs of these extents [N, 2], in ems, as these classes [N, K]."""
    if len(recognizer.extents) == 0:
        return np.zeros(classes.shape, np.float32)
    own = np.log(extents + _SLACK)
    usual = np.log(recognizer.extents.astype(np.float32) + _SLACK)
    size = own.mean(1)[:, None] - usual.mean(1)[classes]
    aspect = np.diff(own) - np.diff(usual)[classes, 0]
    return 2 * (np.log1p((size / _SIZE_SPREAD) ** 2 / 3) + np.log1p((aspect / _ASPECT_SPREAD) ** 2 / 3))
