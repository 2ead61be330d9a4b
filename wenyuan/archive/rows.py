"""Between records and the rows of the archive's tables."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wenyuan.archive.page_row import Key, PageRow
from wenyuan.archive.schemas import FEATURES, GLYPHS
from wenyuan.records.drafts import MARKS, NOTE_HALVES, Cuts, Draft, PageReading, SecondReadings, joined
from wenyuan.records.page import (
    BLOCK_KINDS,
    KIND_OF_REGION,
    NO_CELL,
    REGIONS,
    Box,
    Cell,
    Direction,
    Glyph,
    Line,
    Mark,
    Page,
    Setting,
)

SIDES = ("left", "top", "right", "bottom")


def with_draft(row: PageRow, draft: Draft) -> PageRow:
    """A page's row with all that drafting decides."""
    names = "width", "height", "direction", "skew", "embedding_id", "missed", "misplaced"
    row = replace(row, **{name: getattr(draft, name) for name in names})
    row = replace(row, handwritten=draft.is_handwritten)
    return replace(row, unread=draft.unread.tolist(), marks=draft.marks.tolist(), glyphs=len(draft.cuts.line))


def with_reading(row: PageRow, reading: PageReading) -> PageRow:
    """A page's row with all that reading decides."""
    body = reading.confidence[reading.draft.cuts.region == 0]
    return replace(
        row,
        text=reading.text,
        characters=len(body),
        confidence=float(body.mean()) if len(body) else None,
        expected_accuracy=reading.expected_accuracy,
        aside_accuracy=reading.aside_accuracy,
        flags=list(reading.flags),
        model_name=reading.model,
    )


def by_page(table: pa.Table) -> Iterator[tuple[Key, pa.Table]]:
    """The rows of each page of a glyph or feature table."""
    # Arrow's way to NumPy would import pandas, which the app has no other use for.
    starts = pc.indices_nonzero(pc.invert(table["order"].cast(pa.bool_()))).to_pylist()
    for start, end in zip(starts, [*starts[1:], len(table)], strict=False):
        yield (table["book"][start].as_py(), table["page"][start].as_py()), table.slice(start, end - start)


def named(table: pa.Table, key: Key) -> pa.Table:
    """A page's rows of a glyph or feature table, under another name."""
    for column, name in enumerate(key):
        table = table.set_column(column, table.field(column), pa.repeat(name, len(table)))
    return table


def feature_rows(key: Key, cuts: Cuts) -> pa.Table:
    vectors = {name: _lists(getattr(cuts, name)) for name in ("extent", "embedding", "line_elements")}
    others = {"embedding_scale": cuts.embedding_scale[:, 0], "ink": cuts.ink.tolist()}
    others["shades"] = cuts.shades.tolist()
    others |= {"given": cuts.given, "given_probability": cuts.given_probability.astype(np.float32)}
    is_seen = cuts.second_points[:, 0] > 0
    others |= {name: _lists_where(is_seen, getattr(cuts, name)) for name in ("second_points", "second_probabilities")}
    return pa.table(_places(key, cuts) | vectors | others, FEATURES)


def glyph_rows(key: Key, reading: PageReading) -> pa.Table:
    readings = {
        "char": reading.candidates[:, 0].tolist(),
        "confidence": reading.confidence.astype(np.float32),
        "candidates": _lists(reading.candidates, pa.string()),
        "probabilities": _lists(reading.probabilities.astype(np.float32)),
    }
    return pa.table(_places(key, reading.draft.cuts) | readings, GLYPHS)


def to_cuts(features: pa.Table | None, direction: Direction | None) -> Cuts:
    """`direction` is that of the page, which older archives keep for all its lines."""
    if features is None or len(features) == 0:
        return joined([])
    regions = pc.index_in(features["region"], pa.array(REGIONS)).to_numpy()
    kinds_of_regions = pa.array([KIND_OF_REGION[region] for region in REGIONS]).take(regions)
    kinds = pc.coalesce(features["kind"], kinds_of_regions)
    unseen = SecondReadings.none(len(features))
    return Cuts(
        line=features["line"].to_numpy(),
        region=regions,
        note=np.array([NOTE_HALVES.index(half) for half in features["half"].to_pylist()]),
        box=boxes(features),
        embedding_scale=features["embedding_scale"].to_numpy()[:, None],
        gap=features["gap"].fill_null(0).to_numpy(),
        ink=features["ink"].to_numpy(),
        shades=features["shades"].to_numpy(),
        kind=pc.index_in(kinds, pa.array(BLOCK_KINDS)).to_numpy(),
        horizontal=pc.equal(features["direction"].fill_null(direction or "vertical"), "horizontal").to_numpy(),
        cell=_filled(np.tile(NO_CELL, (len(features), 1)), features["cell"]),
        second_points=_filled(unseen.points, features["second_points"]),
        second_probabilities=_filled(unseen.probabilities, features["second_probabilities"]),
        **{name: features[name].fill_null(0).to_numpy() for name in ("block", "given", "given_probability")},
        **{name: matrix(features[name]) for name in ("extent", "embedding", "line_elements")},
    )


def to_draft(row: PageRow, features: pa.Table | None) -> Draft:
    return Draft(
        *_geometry(row),
        cuts=to_cuts(features, row.direction),
        embedding_id=row.embedding_id or "",
        unread=np.array(row.unread, int).reshape(-1, 4),
        marks=np.array(row.marks or [], int).reshape(-1, 5),
        missed=row.missed or 0.0,
        misplaced=row.misplaced or 0.0,
        is_handwritten=bool(row.handwritten),
    )


def to_page(row: PageRow, glyphs: pa.Table | None) -> Page:
    lines = []
    if glyphs is not None:
        names = ("char", "confidence", "half", "candidates", "probabilities", "gap")
        rows = zip(*(glyphs[name].to_pylist() for name in names), boxes(glyphs).tolist(), strict=True)
        read = [
            Glyph(char, Box(*box), confidence, half, tuple(zip(candidates, shares, strict=True)), gap=gap or 0)
            for char, confidence, half, candidates, shares, gap, box in rows
        ]
        starts = np.flatnonzero(np.diff(glyphs["line"].to_numpy(), prepend=-1))
        firsts = glyphs.select(["region", "block", "kind", "direction", "cell"]).take(starts).to_pylist()
        for first, (start, end) in zip(firsts, pairwise([*starts.tolist(), len(read)]), strict=True):
            setting = Setting(first["block"] or 0, first["kind"], first["direction"])
            lines.append(Line(tuple(read[start:end]), first["region"], setting, first["cell"] and Cell(*first["cell"])))
    expected_accuracy, flags = row.quality
    return Page(
        *_geometry(row),
        lines=tuple(lines),
        unread=tuple(Box(*box) for box in row.unread or ()),
        marks=tuple(Mark(MARKS[kind], Box(*box)) for *box, kind in row.marks or ()),
        expected_accuracy=expected_accuracy,
        aside_accuracy=row.aside_accuracy,
        flags=flags,
        model=row.model_name or "",
    )


def boxes(table: pa.Table) -> np.ndarray:
    return np.stack([table[side].to_numpy() for side in SIDES], 1)


def matrix(column: pa.ChunkedArray) -> np.ndarray:
    """A column of equally long lists, as [N, length]."""
    return column.combine_chunks().flatten().to_numpy().reshape(len(column), -1)


def _filled(defaults: np.ndarray, column: pa.ChunkedArray) -> np.ndarray:
    """The `defaults` [N, length], with the rows for which a column of such lists is not null."""
    values = column.combine_chunks().flatten().to_numpy()
    defaults[column.is_valid().to_numpy()] = values.reshape(-1, defaults.shape[1])
    return defaults


def _geometry(row: PageRow) -> tuple[int, int, Direction, float]:
    return row.width or 0, row.height or 0, row.direction or "vertical", row.skew or 0.0


def _places(key: Key, cuts: Cuts) -> dict[str, Any]:
    count = len(cuts.line)
    return {
        "book": [key[0]] * count,
        "page": [key[1]] * count,
        "order": np.arange(count),
        "line": cuts.line,
        "region": [REGIONS[region] for region in cuts.region.tolist()],
        "note": cuts.note > 0,
        "half": [NOTE_HALVES[half] for half in cuts.note.tolist()],
        **dict(zip(SIDES, cuts.box.T, strict=True)),
        "gap": cuts.gap,
        "block": cuts.block,
        "kind": [BLOCK_KINDS[kind] for kind in cuts.kind.tolist()],
        "direction": ["horizontal" if each else "vertical" for each in cuts.horizontal.tolist()],
        "cell": _lists_where(cuts.cell[:, 0] >= 0, cuts.cell.astype(np.int32)),
    }


def _lists_where(is_valid: np.ndarray, rows: np.ndarray) -> pa.ListArray:
    starts = np.r_[0, is_valid.cumsum()] * rows.shape[1]
    return pa.ListArray.from_arrays(starts, pa.array(rows[is_valid].ravel()), mask=pa.array(~is_valid))


def _lists(rows: np.ndarray, kind: pa.DataType | None = None) -> pa.ListArray:
    return pa.ListArray.from_arrays(np.arange(len(rows) + 1) * rows.shape[1], pa.array(rows.ravel(), kind))
