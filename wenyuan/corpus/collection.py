"""The archive's documents: taking in what is new."""

import json
import sys
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wenyuan.archive.commits import Writer
from wenyuan.archive.schemas import DOCUMENTS
from wenyuan.archive.store import Store, is_archive
from wenyuan.archive.tables import encode_table
from wenyuan.corpus import duplicates, sources
from wenyuan.corpus.archived import archived_documents
from wenyuan.corpus.documents import Document, Layout, in_shards, without_controls
from wenyuan.corpus.model import TextModel
from wenyuan.io import progress
from wenyuan.io.credentials import shown_address, without_keys_of
from wenyuan.io.files import has_text_name
from wenyuan.io.web import is_address
from wenyuan.records.errors import InputError

SOURCES = pa.schema([("source", pa.string()), ("state", pa.string()), ("error", pa.string())])
# A part is extended until it is this large, so that frequent small runs leave few files.
_FULL_PART_BYTES = 2 << 20


@dataclass
class Intake:
    """What one ingestion did."""

    new: int = 0
    duplicates: int = 0
    unchanged_sources: int = 0
    predicted: Counter[str] = field(default_factory=Counter)
    failures: list[tuple[str, str]] = field(default_factory=list)
    known: int = 0  # documents that the archive already had
    relabelled: int = 0
    unlike: int = 0  # new documents that are unlike those that the model learned from


class Collector:
    """Adds documents to an archive. A file is passed over if unchanged; otherwise only its new documents are taken."""

    def __init__(self, writer: Writer, layout: Layout, model: TextModel | None = None, timeout: float = 30) -> None:
        self.writer, self.layout, self.model, self.timeout = writer, layout, model, timeout
        self.intake = Intake()
        self._finder = duplicates.DuplicateFinder()
        self._labels: dict[int, str | None] = {}  # of every document, by its key
        self._relabelled: dict[int, str] = {}  # by key
        self._copied: dict[int, str] = {}  # by a document's number, the label of an exact copy that has just come
        self._waiting_keys: deque[int] = deque()  # of documents that were yielded and are not yet stored
        self.store = store = Store(writer.archive)
        for part in store.parts("documents"):
            self._mend(part)
            stored = store.read("documents", part, ["key", "label", "digest", "signature"])
            labels = (label and sys.intern(label) for label in stored["label"].to_pylist())
            self._labels.update(zip(stored["key"].to_pylist(), labels, strict=True))
            signed = np.frombuffer(b"".join(stored["signature"].to_pylist()), "<u2").reshape(len(stored), -1)
            self._finder.add(stored["digest"].to_pylist(), signed)
        listed = store.read("sources", "sources").to_pylist() if store.parts("sources") else []
        self._sources = {row["source"]: row for row in listed}

    def new_shards(self, wanted: Sequence[str]) -> Iterator[list[Document]]:
        return in_shards(document for source in wanted for document in self._new_in(source))

    def add(self, shard: list[Document]) -> None:
        """Mark a shard's duplicates, classify it and commit it."""
        texts, first = [document.text for document in shard], len(self._finder)
        digests, signed = [duplicates.digest(text) for text in texts], duplicates.signatures(texts)
        repeats = self._finder.add(digests, signed)
        predictions = self.model.judge(texts) if self.model else []
        columns = {
            "number": range(first, first + len(shard)),
            "id": [str(document.id) for document in shard],
            "source": [document.source for document in shard],
            "label": [document.label for document in shard],
            "text": texts,
            "duplicate": [repeat and repeat.kind for repeat in repeats],
            "duplicate_of": [repeat and repeat.original for repeat in repeats],
            "predicted": [each.label for each in predictions] or pa.nulls(len(shard)),
            "confidence": [each.confidence for each in predictions] or pa.nulls(len(shard)),
            "ingested_at": pa.repeat(pa.scalar(datetime.now(UTC), DOCUMENTS.field("ingested_at").type), len(shard)),
            "key": [self._waiting_keys.popleft() for _ in shard],
            "digest": digests,
            "signature": [row.tobytes() for row in signed.astype("<u2")],
            "date": [document.date for document in shard],
            "extra": [_as_json(document.extra) for document in shard],
        }
        for document, repeat in zip(shard, repeats, strict=True):
            if repeat and repeat.kind == "exact" and repeat.original < first and document.label:
                self._copied[repeat.original] = document.label
        self.intake.unlike += sum(each.is_unlike for each in predictions)
        self._append(pa.table(columns, DOCUMENTS))
        self.intake.new += len(shard)
        self.intake.duplicates += sum(repeat is not None for repeat in repeats)
        self.intake.predicted.update(each.label for each in predictions)
        progress.report("new documents", self.intake.new, None)

    def finish(self) -> Intake:
        """Record the sources as read. Until then a run that is stopped reads them again, and doubles nothing."""
        for part in self.store.parts("documents") if self._relabelled or self._copied else ():
            self._relabel(part)
        self._commit("sources/sources.parquet", pa.Table.from_pylist(list(self._sources.values()), SOURCES))
        return self.intake

    def _mend(self, part: str) -> None:
        """Rewrite a part that an earlier release left without some column, or with a feed's secrets in its sources."""
        file = self.store.file("documents", part)
        stored = pq.read_table(file, columns=["source"])["source"]
        if stored == self.store.read("documents", part, ["source"])["source"] and "extra" in pq.read_schema(file).names:
            return
        rows = self.store.read("documents", part).to_pylist()
        for row, address in zip(rows, stored.to_pylist(), strict=True):
            if is_address(address):
                row["id"] = without_keys_of(address, row["id"])
                row["extra"] = row["extra"] and without_keys_of(address, row["extra"])
                row["key"] = _entry_key(row["source"], row["id"])
        self._commit(f"documents/{part}.parquet", pa.Table.from_pylist(rows, DOCUMENTS))

    def _relabel(self, part: str) -> None:
        """Take the labels that were changed in a table, or by moving a file to another class's folder."""
        table = self.store.read("documents", part)
        numbers, keys, origins, old = (table[name].to_pylist() for name in ("number", "key", "source", "label"))
        labels = [self._relabelled.get(key, label) for key, label in zip(keys, old, strict=True)]
        for row, (number, source) in enumerate(zip(numbers, origins, strict=True)):
            if number in self._copied and not is_address(source) and not Path(source).exists():
                labels[row] = self._copied[number]
        if changed := sum(new != label for new, label in zip(labels, old, strict=True)):
            self.intake.relabelled += changed
            table = table.set_column(DOCUMENTS.get_field_index("label"), "label", pa.array(labels, pa.string()))
            self._commit(f"documents/{part}.parquet", table)

    def _append(self, table: pa.Table) -> None:
        store = self.store
        last = (store.parts("documents") or ["000000"])[-1]
        if store.file("documents", last).exists() and store.file("documents", last).stat().st_size < _FULL_PART_BYTES:
            table = pa.concat_tables([store.read("documents", last).cast(DOCUMENTS), table])
        else:
            last = f"{int(last) + 1:06}"
        self._commit(f"documents/{last}.parquet", table)

    def _commit(self, name: str, table: pa.Table) -> None:
        self.writer.stage({name: encode_table(table)})
        self.writer.commit()

    def _new_in(self, source: str) -> Iterator[Document]:
        if is_address(source):
            yield from self._feed(source)
        elif not Path(source).exists():
            self.intake.failures.append((source, "it does not exist"))
        elif is_archive(Path(source)):
            yield from self._unseen(source, "", archived_documents(Path(source), self.layout))
        else:
            for path, folder in sources.find_files(source):
                status = path.stat() if path.exists() else None
                state = json.dumps([status and status.st_size, status and status.st_mtime_ns])
                known = self._sources.get(str(path))
                if known and known["state"] == state and not known["error"]:
                    self.intake.unchanged_sources += 1
                else:
                    name = str(path) if has_text_name(path) else ascii(str(path))
                    yield from self._unseen(name, state, sources.read_file(path, self.layout, folder))

    def _feed(self, address: str) -> Iterator[Document]:
        from wenyuan.corpus.feeds import fetch_feed

        name = shown_address(address)
        seen = json.loads(self._sources.get(name, {}).get("state", "{}"))
        try:
            entries, seen = fetch_feed(address, self.layout, seen, self.timeout)
        except InputError as error:
            entries = [Document(name, "", None, name, str(error))]
        self.intake.unchanged_sources += not entries
        yield from self._unseen(name, json.dumps(seen), iter(entries))

    def _unseen(self, source: str, state: str, documents: Iterator[Document]) -> Iterator[Document]:
        occurrences: Counter[int] = Counter()
        self._sources[source] = record = {"source": source, "state": state, "error": None}
        for document in documents:
            cause = document.error or (None if document.text or document.id != source else "it holds no text")
            if cause:
                self.intake.failures.append((document.place, cause))
                record["error"] = record["error"] or cause
            elif document.text:
                # A feed's entry is known by its id. A row may move, so it is known by its text, and which copy it is.
                key = _entry_key(source, str(document.id) if is_address(source) else document.text)
                occurrences[key] += 1
                key ^= 0 if is_address(source) else occurrences[key]
                if key not in self._labels:
                    self._labels[key] = document.label and sys.intern(document.label)
                    self._waiting_keys.append(key)
                    yield document
                    continue
                self.intake.known += 1
                if document.label and document.label != self._labels[key]:
                    self._relabelled[key] = document.label


def _entry_key(source: str, name: str) -> int:
    return duplicates.digest(f"{source}\0{name}")


def _as_json(extra: dict | None) -> str | None:
    return without_controls(json.dumps(extra, ensure_ascii=False, default=str)) if extra else None
