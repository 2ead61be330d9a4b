"""The corrected glyphs of a book, as one Parquet table."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from wenyuan.archive.schemas import GLYPHS
from wenyuan.edition.book import Edition
from wenyuan.edition.passages import Letter
from wenyuan.export.delivery import Delivery

_ADDED = {
    "corrected": pa.bool_(),
    "juan": pa.string(),
    "leaf": pa.string(),
    "inferred": pa.bool_(),
    "mark": pa.string(),
    "opening": pa.string(),
    "mark_checked": pa.bool_(),
    "begins": pa.string(),
}
_ROWS_AT_ONCE = 50_000


def write(delivery: Delivery) -> None:
    edition = delivery.edition
    rows = _rows(delivery.edition)
    told = edition.record.described() | ({"mark": edition.punctuation_notice} if edition.punctuation_notice else {})
    schema = pa.schema([*GLYPHS, *_ADDED.items()], told)
    with delivery.destination.writing(edition.book, ".parquet") as path, pq.ParquetWriter(path, schema) as table:
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            table.write_table(pa.Table.from_pylist(batch, schema))


def _rows(edition: Edition) -> Iterator[dict[str, Any]]:
    for (reading, leaf), columns in edition.columns():
        written = {letter.glyph.box: letter for letters in columns for letter in letters}
        page = {
            "book": reading.book,
            "page": reading.name,
            "juan": leaf.juan,
            "leaf": leaf.side,
            "inferred": leaf.is_inferred,
        }
        lines = ((number, block, line) for number, block in enumerate(reading.page.blocks) for line in block.lines)
        placed = ((number, *place, glyph) for number, place in enumerate(lines) for glyph in place[-1].glyphs)
        for order, (line_number, block_number, block, line, glyph) in enumerate(placed):
            letter = written.get(glyph.box, Letter(glyph, line_number))
            if edition.layers == "both" or glyph.box in written:
                yield (
                    page
                    | glyph.box._asdict()
                    | {
                        "order": order,
                        "line": line_number,
                        "region": line.region,
                        "note": glyph.note is not None,
                        "half": glyph.note,
                        "char": glyph.char,
                        "confidence": glyph.confidence,
                        "candidates": [char for char, _ in glyph.candidates],
                        "probabilities": [probability for _, probability in glyph.candidates],
                        "gap": glyph.gap,
                        "block": block_number,
                        "kind": block.kind,
                        "direction": block.direction,
                        "cell": line.cell,
                        "corrected": glyph.corrected,
                        "mark": letter.mark or None,
                        "opening": letter.opening or None,
                        "mark_checked": letter.is_checked if letter.mark or letter.opening else None,
                        "begins": glyph.editing.begins,
                    }
                )
