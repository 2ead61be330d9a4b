"""What a proofreader asks of an index. Each query returns places in `Index.glyphs`."""

import re

import numpy as np

from wenyuan.errors import InputError
from wenyuan.glyphs.ink import as_glyph
from wenyuan.language.variants import fold_for_search
from wenyuan.models import Model
from wenyuan.review.index import Index

# Glyphs less alike than this cosine are not offered as the same shape.
_ALIKE = 0.5
# Before any answer, each character counts as having had this many errors, all of them expected.
_PRIOR_ERRORS = 0.3
# An error misleads the reading of its neighbours, and a wrong cut spoils two glyphs.
_BESIDE_AN_ERROR = 3.0
# The chance that unread ink is a missed character, which no glyph's own confidence shows.
_MISSED = 0.02


def smallest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the smallest values, smallest first."""
    places = np.argpartition(values, count)[:count] if count < len(values) else np.arange(len(values))
    return places[np.argsort(values[places], kind="stable")]


def doubtful(index: Index, count: int) -> np.ndarray:
    """Unchecked glyphs of the body, likeliest to be wrong first.

    The model's doubt is scaled by how its readings of that character have fared: the errors found among those that
    were checked, over the errors that it expected there.
    """
    glyphs, size = index.glyphs, len(index.characters)
    places = np.flatnonzero(glyphs["checked"])
    checked = glyphs[places]
    kept, wrong = checked["row"] >= 0, checked["char"] != checked["model_char"]
    found, expected = (
        np.bincount(checked["model_char"], errors * kept, size) + _PRIOR_ERRORS
        for errors in (wrong, 1 - checked["model_confidence"])
    )
    doubts = (1 - glyphs["confidence"]) * (found / expected)[glyphs["char"]] + _MISSED * glyphs["beside_unread"]
    doubts[np.clip(places[wrong | ~kept, None] + (-1, 1), 0, len(glyphs) - 1)] *= _BESIDE_AN_ERROR
    open_places = np.flatnonzero(~glyphs["checked"] & (glyphs["region"] == 0))
    return open_places[smallest(-doubts[open_places], count)]


def read_as(index: Index, character: str) -> np.ndarray:
    """The glyphs read as a character: first the unchecked, and of those first the least like the rest."""
    places = np.flatnonzero(index.glyphs["char"] == index.code(character))
    glyphs = index.glyphs[places]
    points, factors = index.embeddings
    stored = glyphs["row"][glyphs["row"] >= 0][:: len(places) // 2000 + 1]
    typical = index.likeness(factors[stored] @ points[stored], glyphs["row"]) if len(stored) else 0
    return places[np.argsort(typical + 0.3 * glyphs["confidence"] + 9 * glyphs["checked"], kind="stable")]


def same_shape(
    index: Index, embedding: np.ndarray, embedding_id: str, count: int, other_than: str | None = None
) -> np.ndarray:
    """The glyphs most like an embedding; with `other_than`, only unchecked ones that were read as something else."""
    glyphs = index.glyphs
    wanted = np.array([page.embedding_id == embedding_id for page in index.pages], bool)[glyphs["page"]]
    if other_than is not None:
        wanted &= ~glyphs["checked"] & (glyphs["char"] != index.code(other_than))
    cosines = index.likeness(embedding, np.where(wanted, glyphs["row"], -1))
    close = np.flatnonzero(cosines > _ALIKE)
    return close[smallest(-cosines[close], count)]


def like_glyph(index: Index, place: int, count: int, other_than: str | None = None) -> np.ndarray:
    glyph = index.glyphs[place]
    if glyph["row"] < 0:
        return np.empty(0, int)
    embedding = index.embeddings[0][glyph["row"]].astype(np.float32)
    return same_shape(index, embedding, index.pages[glyph["page"]].embedding_id, count, other_than)


def like_image(index: Index, pixels: np.ndarray, model: Model, count: int) -> np.ndarray:
    glyph = as_glyph(pixels if pixels.ndim == 2 else pixels.mean(2))
    if not glyph.any():
        raise InputError("the image is blank")
    # The cosines of two networks cannot be compared, so the pages that each cut are searched in turn.
    found = [
        same_shape(index, member.drafting.recognizer.points([glyph])[0], member.embedding_id(), count)
        for member in model.members
    ]
    return np.concatenate(found)[:count]


def _searchable(text: str) -> str:
    """Folded for matching, with a space for each character that a match passes over."""
    return re.sub(r"[^\w○〓]", " ", "".join(each.casefold()[0] for each in fold_for_search(text)))


def find_phrase(index: Index, query: str, most: int) -> tuple[list[np.ndarray], int]:
    """The glyphs of the first matches, and how many there are in all.

    A phrase may run across columns, pages and punctuation, and across a note that interrupts it; never across books.
    """
    wanted = [ord(each) for each in _searchable(query) if each != " "]
    if not wanted:
        raise InputError("the query holds no character to search for")
    names = _searchable("".join(name if len(name) == 1 else "〓" for name in index.characters))
    points = np.array([ord(each) for each in names], np.int32)[index.glyphs["char"]]
    regions, notes = index.glyphs["region"], index.glyphs["half"] > 0
    written, body = points != ord(" "), regions == 0
    books = np.unique([page.book for page in index.pages], return_inverse=True)[1]
    found = []
    for stream in (body, body & ~notes, body & notes, ~body):
        places = np.flatnonzero(stream & written)
        text = points[places]
        starts = np.flatnonzero(text[: max(0, len(text) - len(wanted) + 1)] == wanted[0])
        for offset, point in enumerate(wanted[1:], 1):
            starts = starts[text[starts + offset] == point]
        found.append(places[starts[:, None] + np.arange(len(wanted))])
    matches = np.concatenate(found)
    matches = matches[books[index.glyphs["page"][matches[:, 0]]] == books[index.glyphs["page"][matches[:, -1]]]]
    matches = matches[np.unique(matches[:, 0], return_index=True)[1]]
    return list(matches[:most]), len(matches)
