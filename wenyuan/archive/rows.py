"""Between records and the rows of the archive's tables."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from wenyuan.archive.page_row import Key, PageRow
from wenyuan.archive.schemas import FEATURES, GLYPHS
from wenyuan.drafts import MARKS, NOTE_HALVES, REGIONS, Cuts, Draft, PageReading, joined
from wenyuan.records import Box, Direction, Glyph, Line, Mark, Page

SIDES = ("left", "top", "right", "bottom")


def with_draft(row: PageRow, draft: Draft) -> PageRow:
    """A page's row with all that drafting decides."""
    names = "width", "height", "direction", "skew", "embedding_id", "missed", "misplaced"
    row = replace(row, **{name: getattr(draft, name) for name in names})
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
    starts = np.flatnonzero(table["order"].to_numpy() == 0).tolist()
    for start, end in zip(starts, [*starts[1:], len(table)], strict=False):
        yield (table["book"][start].as_py(), table["page"][start].as_py()), table.slice(start, end - start)


def feature_rows(key: Key, cuts: Cuts) -> pa.Table:
    vectors = {name: _lists(getattr(cuts, name)) for name in ("extent", "embedding", "line_elements")}
    others = {"embedding_scale": cuts.embedding_scale[:, 0], "ink": cuts.ink.tolist()}
    others["shades"] = cuts.shades.tolist()
    return pa.table(_places(key, cuts) | vectors | others, FEATURES)


def glyph_rows(key: Key, reading: PageReading) -> pa.Table:
    readings = {
        "char": reading.candidates[:, 0].tolist(),
        "confidence": reading.confidence.astype(np.float32),
        "candidates": _lists(reading.candidates, pa.string()),
        "probabilities": _lists(reading.probabilities.astype(np.float32)),
    }
    return pa.table(_places(key, reading.draft.cuts) | readings, GLYPHS)


def to_cuts(features: pa.Table | None) -> Cuts:
    if features is None or len(features) == 0:
        return joined([])
    return Cuts(
        line=features["line"].to_numpy(),
        region=np.array([REGIONS.index(region) for region in features["region"].to_pylist()]),
        note=np.array([NOTE_HALVES.index(half) for half in features["half"].to_pylist()]),
        box=boxes(features),
        embedding_scale=features["embedding_scale"].to_numpy()[:, None],
        gap=features["gap"].fill_null(0).to_numpy(),
        ink=features["ink"].to_numpy(),
        shades=features["shades"].to_numpy(),
        **{name: matrix(features[name]) for name in ("extent", "embedding", "line_elements")},
    )


def to_draft(row: PageRow, features: pa.Table | None) -> Draft:
    return Draft(
        *_geometry(row),
        cuts=to_cuts(features),
        embedding_id=row.embedding_id or "",
        unread=np.array(row.unread, int).reshape(-1, 4),
        marks=np.array(row.marks or [], int).reshape(-1, 5),
        missed=row.missed or 0.0,
        misplaced=row.misplaced or 0.0,
    )


def to_page(row: PageRow, glyphs: pa.Table | None) -> Page:
    lines = []
    if glyphs is not None:
        names = ("line", "region", "char", "confidence", "half", "candidates", "probabilities", "gap")
        rows = zip(*(glyphs[name].to_pylist() for name in names), boxes(glyphs).tolist(), strict=True)
        for (_, region), members in groupby(rows, key=lambda each: each[:2]):
            read = (
                Glyph(char, Box(*box), confidence, half, tuple(zip(candidates, shares, strict=True)), gap=gap or 0)
                for _, _, char, confidence, half, candidates, shares, gap, box in members
            )
            lines.append(Line(tuple(read), region))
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
    }


def _lists(rows: np.ndarray, kind: pa.DataType | None = None) -> pa.ListArray:
    return pa.ListArray.from_arrays(np.arange(len(rows) + 1) * rows.shape[1], pa.array(rows.ravel(), kind))
