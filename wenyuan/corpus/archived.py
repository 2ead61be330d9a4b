"""An archive as a source of documents."""

import json
from collections.abc import Iterator
from pathlib import Path

from wenyuan.archive.store import Store
from wenyuan.corpus.documents import Document, Layout
from wenyuan.io.web import is_address

_COLUMNS = "id", "text", "label", "source", "date", "extra", "predicted", "ingested_at"


def archived_documents(path: Path, layout: Layout) -> Iterator[Document]:
    """An archive's documents, then each digitized book as one. A book inside a folder has that folder as its label."""
    store = Store(path)
    for part in store.parts("documents"):
        for row in store.read("documents", part, _COLUMNS).to_pylist():
            ingested = row.pop("ingested_at")
            arrived = f"{ingested.astimezone():%Y-%m-%d}" if ingested and is_address(row["source"]) else None
            yield Document(**row | {"extra": json.loads(row["extra"] or "null")}, arrived=arrived)
    if store.parts("pages"):
        from wenyuan.archive.reader import Archive

        archive = Archive(path)
        for book in archive.books:
            # Columns break in the middle of words, so they are joined.
            text = "".join(reading.page.text for reading in archive.readings([book])).replace("\n", "")
            yield Document(
                book, text, book.rpartition("/")[0].partition("/")[0] or layout.label, str(path), has_id=True
            )
