"""Finding glyphs by their shape, whatever they were read as."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa

from wenyuan.archive import rows
from wenyuan.archive.page_row import Key
from wenyuan.glyphs.ink import snipped_glyph
from wenyuan.glyphs.neural import unit
from wenyuan.records.errors import InputError
from wenyuan.search import codes
from wenyuan.search.attributes import points_of
from wenyuan.search.index import Index
from wenyuan.search.pages import IndexedPage

# Glyphs less alike than this cosine are not offered as the same shape.
_ALIKE = 0.5
# Some of the likest may since have been deleted or checked, so this many times as many are ranked.
_SPARE = 10
# Of a large archive, only so many sections are searched glyph by glyph: those whose typical shapes come nearest.
_SEARCHED_PARTS = 60
Places = list[tuple[int, int]]  # each glyph's page, by its id, and its place there


def like_glyphs(
    index: Index, examples: Sequence[tuple[IndexedPage, int]], count: int, book: str | None, other_than: str | None
) -> Places:
    """The glyphs most like the mean of some, each given by its page and place. A glyph cut by hand has no shape."""

    @lru_cache(maxsize=2)
    def features(section: str) -> dict[Key, pa.Table]:
        return dict(rows.by_page(index.store.read("features", section, ["book", "page", "order", "embedding"])))

    embedding_id = examples[0][0].summary.embedding_id
    embeddings = []
    for page, place in sorted(examples, key=lambda example: example[0].row["section"]):
        source = page.text.glyphs["source"][place]
        if source >= 0 and page.summary.embedding_id == embedding_id:
            embeddings.append(features(page.row["section"])[page.book, page.name]["embedding"][source].as_py())
    if not embeddings:
        return []
    return same_shape(index, unit(np.array(embeddings, np.float32)).mean(0), embedding_id, count, book, other_than)


def same_shape(
    index: Index, embedding: np.ndarray, embedding_id: str, count: int, book: str | None, other_than: str | None = None
) -> Places:
    """The glyphs most like an embedding; with `other_than`, only unchecked ones that were read as something else.

    The index is held for a section at a time, so that others can go on working.
    """
    table = codes.cosine_table(unit(embedding[None].astype(np.float32))[0])
    excluded = points_of([other_than])[0] if other_than else 0
    with index.current():
        books = set(index.chosen(book))
        listed = index.database.execute("SELECT part, book FROM typical_shapes WHERE embedding_id = ?", (embedding_id,))
        parts = [part for part, own in listed if own in books]
    if len(parts) > _SEARCHED_PARTS:
        parts = sorted(parts, key=lambda part: -_best_typical(index, part, table, excluded))[:_SEARCHED_PARTS]
    best = np.empty(0, codes.OWNER)
    likeness = np.empty(0, np.float32)
    floor = _ALIKE
    for part in parts:
        with index.lock:
            stored = index.database.execute("SELECT owners, codes FROM shapes WHERE rowid = ?", (part,)).fetchone()
        if stored is None:
            continue
        owners = np.frombuffer(stored["owners"], codes.OWNER)
        cosines = codes.cosines(np.frombuffer(stored["codes"], np.uint8).reshape(len(owners), -1), table)
        close = np.flatnonzero((cosines > floor) & (owners["point"] != excluded))
        best = np.concatenate([best, owners[close]])
        likeness = np.r_[likeness, cosines[close]]
        order = np.argsort(-likeness, kind="stable")[: _SPARE * count]
        best = best[order]
        likeness = likeness[order]
        floor = likeness[-1] if len(order) == _SPARE * count else floor
    with index.current():
        return _still_there(index, best, count, unchecked=other_than is not None)


def _best_typical(index: Index, part: int, table: np.ndarray, excluded: int) -> float:
    with index.lock:
        stored = index.database.execute("SELECT points, codes FROM typical_shapes WHERE part = ?", (part,)).fetchone()
    if stored is None:
        return -1.0
    points = np.frombuffer(stored["points"], np.uint32)
    cosines = codes.cosines(np.frombuffer(stored["codes"], np.uint8).reshape(len(points), -1), table)
    return float(cosines[points != excluded].max(initial=-1))


def like_image(index: Index, pixels: np.ndarray, count: int, book: str | None = None) -> Places:
    from wenyuan.models.reading import load_model
    from wenyuan.pipeline.model_choice import ModelChoice

    glyph = snipped_glyph(pixels if pixels.ndim == 2 else pixels.mean(2))
    if not glyph.any():
        raise InputError("the image is blank")
    choice = ModelChoice(index.store, exact=True)
    models = map(load_model, dict.fromkeys(map(choice.for_book, index.chosen(book))))
    networks = {member.embedding_id(): member.drafting.recognizer for model in models for member in model.members}
    # The cosines of two networks cannot be compared, so the pages that each cut are searched in turn.
    found = (
        same_shape(index, network.embed_glyphs([glyph])[0], name, count, book) for name, network in networks.items()
    )
    return [place for places in found for place in places][:count]


def _still_there(index: Index, owners: np.ndarray, count: int, unchecked: bool) -> Places:
    found: Places = []
    for page, source, _ in owners.tolist():
        glyphs = index.page(page).text.glyphs
        is_wanted = (glyphs["source"] == source) & ~(glyphs["checked"] & unchecked)
        found += [(page, place) for place in np.flatnonzero(is_wanted)[:1].tolist()]
        if len(found) == count:
            break
    return found
