"""Finding a glyph's rare classes without trying them all, by a walk from each likely class to its look-alikes.

This is the best-first search of a graph of nearest neighbours. A class past the end of the table has no list.
"""

from typing import NamedTuple

import numpy as np

from wenyuan.glyphs.products import Best, ByteVectors, Ranking, byte_product, insert
from wenyuan.runtime.compiled import compiled

# So many classes are common, and each class lists so many of the others.
_COMMON = 3000
_LISTED = 32
# A class's list is followed if it is within this many nats of the best.
_FOLLOWED_WITHIN = 5.5


class _Room(NamedTuple):
    tried_for: np.ndarray  # [C]: the last glyph for which each class was tried,
    followed_for: np.ndarray  # and for which its list was followed
    untried: np.ndarray  # [K]: the rest of one list, and their logits
    found: np.ndarray


def find_look_alikes(prototypes: ByteVectors, gain: float, log_priors: np.ndarray, are_han: np.ndarray) -> np.ndarray:
    """The table [C, K]: for each class, the rare ones as which its prototype would most likely be read."""
    rare = np.argsort(-log_priors, kind="stable")[_COMMON:]
    # A mark or a letter looks like no character, so a walk would seldom reach it.
    rare = rare[are_han[rare]]
    if len(rare) <= _LISTED or len(log_priors) > np.iinfo(np.uint16).max:
        return np.empty((0, 0), np.uint16)
    found = Ranking(prototypes, rare, gain, log_priors).best(prototypes, _LISTED + 1).rows
    others_first = np.argsort(found == np.arange(len(found))[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, others_first[:, :_LISTED], 1).astype(np.uint16)


def unlisted(table: np.ndarray, classes: int) -> np.ndarray:
    """The classes to which no list leads: the common ones, the marks, and any that were added later."""
    is_listed = np.zeros(classes, bool)
    is_listed[table] = True
    return np.flatnonzero(~is_listed)


def without(table: np.ndarray, label: int) -> np.ndarray:
    """The table with no way to one class. Its places are taken by another of the same list."""
    others = np.where(table[:, :1] == label, table[:, 1:2], table[:, :1])
    return np.where(table == label, others, table)


def walk(
    best: Best,
    embeddings: ByteVectors,
    glyphs: np.ndarray,
    table: np.ndarray,
    prototypes: ByteVectors,
    gain: float,
    log_priors: np.ndarray,
) -> None:
    """Improve the best classes of some glyphs [M], until the look-alikes of all the likely ones have been tried."""
    room = _Room(
        tried_for=np.full(len(log_priors), -1, np.int32),
        followed_for=np.full(len(log_priors), -1, np.int32),
        untried=np.empty(table.shape[1], np.uint16),
        found=np.empty(table.shape[1], np.float32),
    )
    scales = np.float32(gain) * embeddings.scales
    priors = log_priors.astype(np.float32, copy=False)
    _walk(best, glyphs, table, embeddings.codes, scales, prototypes.codes, prototypes.scales, priors, room)


@compiled
def _walk(
    best: Best,
    glyphs: np.ndarray,
    table: np.ndarray,
    codes: np.ndarray,
    scales: np.ndarray,
    prototypes: np.ndarray,
    prototype_scales: np.ndarray,
    log_priors: np.ndarray,
    room: _Room,
) -> None:
    tried_for, followed_for, untried, found = room
    for glyph in glyphs:
        classes = best.rows[glyph]
        logits = best.values[glyph]
        rank = 0
        while rank < len(classes) and logits[rank] > logits[0] - _FOLLOWED_WITHIN:
            start = classes[rank]
            rank += 1
            if start >= len(table) or followed_for[start] == glyph:
                continue
            followed_for[start] = glyph
            rank = 0
            # In three loops with no branch between them, the prototypes are fetched from memory together.
            count = 0
            for label in table[start]:
                untried[count] = label
                count += tried_for[label] != glyph
                tried_for[label] = glyph
            for place in range(count):
                label = untried[place]
                scale = scales[glyph, 0] * prototype_scales[label, 0]
                found[place] = scale * byte_product(codes[glyph], prototypes[label]) + log_priors[label]
            for place in range(count):
                insert(classes, logits, untried[place], found[place])
