"""What a worker does with a shard of a corpus: reading, cleaning, hashing and classifying."""

import json
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wenyuan.archive.schemas import DOCUMENTS
from wenyuan.corpus import duplicates
from wenyuan.corpus.cleaning import without_controls
from wenyuan.corpus.documents import Document
from wenyuan.corpus.model import TextModel
from wenyuan.corpus.pieces import Piece
from wenyuan.corpus.rows import SHEET_KEY

# The archive's columns, and two that serve only to take the documents in.
PREPARED = pa.schema([*DOCUMENTS, ("has_id", pa.bool_()), ("is_unlike", pa.bool_())])


class Shard(NamedTuple):
    pieces: Sequence[Piece]
    known: np.ndarray  # the digests of the documents that the archive has from their sources


class Failure(NamedTuple):
    source: str
    place: str
    cause: str


class Prepared(NamedTuple):
    table: pa.Table  # of PREPARED, without numbers and duplicates
    failures: list[Failure]
    labels: dict[int, str]  # that a sheet gives, by the digest of each document
    undated: Counter[str]  # for each source, the dates that could not be read


def prepare(shard: Shard, model: TextModel | None) -> Prepared:
    documents = list[Document]()
    failures = list[Failure]()
    labels = dict[int, str]()
    undated = Counter[str]()
    for piece in shard.pieces:
        source, _, _, columns = piece.understood
        for document in piece.documents():
            extra = document.extra or {}
            if cause := document.error or (not document.text and document.id == source and "it holds no text"):
                failures.append(Failure(source, document.place, cause))
            elif SHEET_KEY in extra:
                if document.label:
                    labels[digest_of_key(extra[SHEET_KEY])] = document.label
            elif document.text:
                documents.append(document)
                if columns and columns.date in extra and not document.date:
                    undated[source] += 1
    return Prepared(_table(documents, shard.known, model), failures, labels, undated)


def key_of_digest(digest: int) -> str:
    """It begins with a letter, so that a spreadsheet keeps it as text."""
    return f"d{digest % (1 << 64):016x}"


def digest_of_key(key: str) -> int:
    try:
        return int.from_bytes(bytes.fromhex(str(key)[1:]), signed=True)
    except ValueError:
        return 0


def _table(documents: Sequence[Document], known: np.ndarray, model: TextModel | None) -> pa.Table:
    if not documents:
        return PREPARED.empty_table()
    texts = [document.text for document in documents]
    digests = np.array([duplicates.digest(text) for text in texts], np.int64)
    new = np.flatnonzero(~np.isin(digests, known)).tolist()
    verdicts = dict(zip(new, model.predict([texts[row] for row in new]), strict=True)) if model else {}
    judged = [verdicts.get(row) for row in range(len(texts))]
    signed = pa.py_buffer(duplicates.signatures(texts).astype("<u2"))
    columns = {
        "id": [str(document.id) for document in documents],
        **{name: [getattr(each, name) for each in documents] for name in ("source", "label", "text", "date", "has_id")},
        "extra": [_as_json(document.extra) for document in documents],
        "predicted": [each and each.label for each in judged],
        "confidence": [each and each.confidence for each in judged],
        "is_unlike": [each and each.is_unlike for each in judged],
        "ingested_at": pa.repeat(pa.scalar(datetime.now(UTC), DOCUMENTS.field("ingested_at").type), len(texts)),
        "digest": digests,
        "signature": pa.Array.from_buffers(DOCUMENTS.field("signature").type, len(texts), [None, signed]),
    }
    return pa.table(
        {field.name: columns.get(field.name, pa.nulls(len(texts), field.type)) for field in PREPARED}, PREPARED
    )


def _as_json(extra: dict | None) -> str | None:
    return without_controls(json.dumps(extra, ensure_ascii=False, default=str)) if extra else None
