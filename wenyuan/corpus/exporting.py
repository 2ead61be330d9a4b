"""An archive's documents, with their other columns and their predictions, as one table."""

import csv
import heapq
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from wenyuan.archive.schemas import DOCUMENTS
from wenyuan.archive.store import Store
from wenyuan.corpus.duplicates import digest
from wenyuan.corpus.model import TextModel
from wenyuan.corpus.preparing import key_of_digest
from wenyuan.corpus.rows import SHEET_KEY
from wenyuan.io.files import as_cell
from wenyuan.io.outputs import output_file
from wenyuan.records.errors import InputError

_OWN = ("number", "id", "source", "date", "label", "predicted", "confidence", "duplicate", "duplicate_of", "text")
_SHEET = "label", "predicted", "confidence", "text", SHEET_KEY
_LONGEST_CELL = 2000


def export_documents(store: Store, out: Path, model: TextModel | None) -> int:
    """As JSON Lines, CSV or Parquet, by the name of `out`. With a `model`, the predictions are made anew."""
    suffix = out.suffix.lower()
    parts = store.parts("documents")
    if suffix not in (".jsonl", ".csv", ".parquet"):
        raise InputError("--out ends in .jsonl, .csv or .parquet")
    if not parts:
        raise InputError(f"{store.path} holds no document")
    sources = store.read("sources", "sources")["source"].to_pylist() if store.parts("sources") else ()
    extras = [store.read("documents", part, ["extra"])["extra"] for part in parts]
    others = dict.fromkeys(name for column in extras for extra in column.to_pylist() for name in _extra(extra))
    schema = pa.schema([*map(DOCUMENTS.field, _OWN), *((name, pa.string()) for name in others)])
    batches = (list(_rows(store, part, model)) for part in parts)
    with output_file(out, sources) as partial:
        {".jsonl": _write_lines, ".csv": _write_csv, ".parquet": _write_parquet}[suffix](partial, schema, batches)
    return sum(map(len, extras))


def export_doubtful(store: Store, out: Path, model: TextModel | None, count: int) -> int:
    """A sheet of the unlabelled documents whose labels would teach most: those that are least surely predicted."""
    if out.suffix.lower() != ".csv":
        raise InputError("with --doubtful, --out ends in .csv")
    rows = (row for part in store.parts("documents") for row in _rows(store, part, model))
    judged = (row for row in rows if not (row["label"] or row["duplicate"]) and row["predicted"])
    doubtful = heapq.nsmallest(count, judged, key=lambda row: row["confidence"])
    if not doubtful:
        raise InputError("no document is both unlabelled and predicted: give --model, or ingest with one")
    sheet = [
        row | {"text": row["text"][:_LONGEST_CELL], SHEET_KEY: key_of_digest(digest(row["text"]))} for row in doubtful
    ]
    with output_file(out) as partial:
        _write_csv(partial, pa.schema([(name, pa.string()) for name in _SHEET]), iter([sheet]))
    return len(sheet)


def _extra(stored: str | None) -> dict[str, str]:
    """A source's column that has the name of one of ours is renamed."""
    extra = {}
    for name, value in json.loads(stored or "{}").items():
        column = f"source_{name}" if name in _OWN else name
        extra[column] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return extra


def _rows(store: Store, part: str, model: TextModel | None) -> Iterator[dict[str, Any]]:
    rows = store.read("documents", part, [*_OWN, "extra"]).to_pylist()
    for row, prediction in zip(rows, model.predict([row["text"] for row in rows]) if model else (), strict=False):
        row |= {"predicted": prediction.label, "confidence": prediction.confidence}
    for row in rows:
        extra = _extra(row.pop("extra"))
        yield row | extra


def _write_lines(path: Path, _: pa.Schema, batches: Iterator[list[dict]]) -> None:
    with path.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(row, ensure_ascii=False) + "\n" for batch in batches for row in batch)


def _write_csv(path: Path, schema: pa.Schema, batches: Iterator[list[dict]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(map(as_cell, schema.names))
        table.writerows([as_cell(row.get(name)) for name in schema.names] for batch in batches for row in batch)


def _write_parquet(path: Path, schema: pa.Schema, batches: Iterator[list[dict]]) -> None:
    with pq.ParquetWriter(path, schema) as table:
        for batch in batches:
            table.write_table(pa.Table.from_pylist(batch, schema))
