"""Taking documents into an archive: those that are new, and those that have changed or moved."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from wenyuan.archive.catalogue import damaged_corpus_files
from wenyuan.archive.commits import Writer
from wenyuan.archive.store import Store, is_archive
from wenyuan.archive.tables import encode_table
from wenyuan.corpus import sources
from wenyuan.corpus.documents import Layout, in_batches
from wenyuan.corpus.matching import Matcher
from wenyuan.corpus.pieces import Piece, Understood
from wenyuan.corpus.preparing import Prepared, Shard
from wenyuan.corpus.stored import StoredDocuments, set_aside
from wenyuan.io import progress
from wenyuan.io.credentials import shown_address
from wenyuan.io.files import has_text_name
from wenyuan.io.web import is_address

SOURCES = pa.schema([("source", pa.string()), ("state", pa.string()), ("error", pa.string())])
_DUE = "its documents may have been lost with a damaged table"
_MOST_WARNINGS = 20
_DETAILS = ["id", "source", "label", "date", "extra"]
_CONTENT = ["text", "digest", "signature", "predicted", "confidence"]


@dataclass
class Intake:
    """What one ingestion did."""

    new: int = 0
    duplicates: int = 0
    unchanged_sources: int = 0
    predicted: Counter[str] = field(default_factory=Counter)
    failures: list[tuple[str, str]] = field(default_factory=list)
    known: int = 0  # documents that the archive already had
    replaced: int = 0  # by a changed text
    relabelled: int = 0
    unlike: int = 0  # new documents that are unlike those that the model learned from
    undated: Counter[str] = field(default_factory=Counter)  # for each source, the dates that could not be read
    mended: list[str] = field(default_factory=list)  # damaged files
    understood: Understood = field(default_factory=Understood)

    def warnings(self) -> list[str]:
        undated = [f"{count:,} of the dates in {source} could not be read." for source, count in self.undated.items()]
        lost = "Its documents were taken again from the sources that still have them."
        return undated[:_MOST_WARNINGS] + [f"{name} was damaged. {lost}" for name in self.mended]


class Collector:
    """It gives out `shards` to be prepared, and is given them back in order. A file is passed over if unchanged."""

    def __init__(self, writer: Writer, layout: Layout, timeout: float = 30) -> None:
        self._writer = writer
        self._layout = layout
        self._timeout = timeout
        store = Store(writer.archive)
        self.intake = Intake(mended=damaged_corpus_files(store, thorough=True))
        is_listed = store.parts("sources") and "sources/sources.parquet" not in self.intake.mended
        self._sources = {
            row["source"]: row for row in (store.read("sources", "sources").to_pylist() if is_listed else ())
        }
        if self.intake.mended:
            # Nothing tells whose documents a damaged file held, so all the sources are due to be read again.
            for record in self._sources.values():
                record["error"] = _DUE
            self._stage_sources()
            set_aside(writer, [name for name in self.intake.mended if name.startswith("documents")])
        self._stored = StoredDocuments(writer)
        self._matcher = Matcher(self._stored)
        self._reread: set[str] = set()
        self._unmatched = defaultdict[str, list[pa.Table]](list)

    def shards(self, wanted: Sequence[str]) -> Iterator[Shard]:
        for pieces in in_batches(self._pieces(wanted), lambda piece: piece.size):
            numbers = [self._stored.numbers_from(each) for each in {piece.understood.source for piece in pieces}]
            yield Shard(pieces, self._stored.digests[np.concatenate(numbers)])

    def add(self, prepared: Prepared) -> None:
        """Commit the documents that are new or known. Those that may be changed ones wait for `finish`."""
        table = prepared.table
        intake = self.intake
        for source, place, cause in prepared.failures:
            intake.failures.append((place, cause))
            if source in self._sources:
                self._sources[source]["error"] = self._sources[source]["error"] or cause
        intake.undated += prepared.undated
        self._label(prepared.labels)
        may_replace = {each: not self._matcher.is_new(each) for each in table["source"].unique().to_pylist()}
        if not any(may_replace.values()) and not self._matcher.has_gone_sources:
            self._append(table)
            return
        new = list[int]()
        known = dict[int, int]()
        unmatched = defaultdict[str, list[int]](list)
        for row, (source, digest) in enumerate(
            zip(table["source"].to_pylist(), table["digest"].to_pylist(), strict=True)
        ):
            if (number := self._matcher.same(source, digest)) is not None:
                known[number] = row
            else:
                (unmatched[source] if may_replace[source] else new).append(row)
        intake.known += len(known)
        intake.relabelled += self._stored.change(list(known), _taken(table, list(known.values())).select(_DETAILS))
        self._append(_taken(table, new))
        for source, rows in unmatched.items():
            self._unmatched[source].append(_taken(table, rows))

    def finish(self) -> Intake:
        """Record the sources as read. Until then a run that is stopped reads them again, and doubles nothing."""
        tables = {source: pa.concat_tables(parts) for source, parts in self._unmatched.items()}
        if tables:
            table = pa.concat_tables(tables.values())
            matched = [number for own in self._matcher.changed(tables, self._reread).values() for number in own]
            changed = {number: row for row, number in enumerate(matched) if number is not None}
            self._append(_taken(table, [row for row, number in enumerate(matched) if number is None]))
            changes = _taken(table, list(changed.values())).select(_DETAILS + _CONTENT)
            self.intake.relabelled += self._stored.change(list(changed), changes)
            self.intake.replaced = len(changed)
        if self.intake.replaced:
            self._stored.load()
        self._stage_sources()
        self._writer.commit()
        return self.intake

    def _append(self, table: pa.Table) -> None:
        self.intake.duplicates += self._stored.append(table)
        self.intake.new += len(table)
        self.intake.unlike += table["is_unlike"].to_pylist().count(True)
        self.intake.predicted.update(table["predicted"].drop_null().to_pylist())
        progress.report("new documents", self.intake.new, None)

    def _label(self, labels: dict[int, str]) -> None:
        if labels:
            numbers = np.flatnonzero(np.isin(self._stored.digests, list(labels))).tolist()
            given = [labels[digest] for digest in self._stored.digests[numbers].tolist()]
            self.intake.known += len(numbers)
            self.intake.relabelled += self._stored.change(numbers, pa.table({"label": pa.array(given, pa.string())}))

    def _stage_sources(self) -> None:
        table = pa.Table.from_pylist(list(self._sources.values()), SOURCES)
        self._writer.stage({"sources/sources.parquet": encode_table(table)})

    def _pieces(self, wanted: Sequence[str]) -> Iterator[Piece]:
        last = None
        for piece in self._changed_pieces(wanted):
            if piece.items and piece.understood != last:
                self.intake.understood.note(last := piece.understood)
            yield piece

    def _changed_pieces(self, wanted: Sequence[str]) -> Iterator[Piece]:
        visited = set[str]()
        for source in dict.fromkeys(wanted):
            if is_address(source):
                yield self._feed(source)
            elif not Path(source).exists():
                self.intake.failures.append((source, "it does not exist"))
            elif is_archive(Path(source)):
                yield from sources.archive_pieces(Path(source), self._layout)
            else:
                for path, folder in (each for each in sources.find_files(source) if str(each[0]) not in visited):
                    visited.add(str(path))
                    yield from self._file(path, self._layout, folder)
        for name, record in list(self._sources.items()):
            if record["error"] == _DUE and not is_address(name) and Path(name).is_file():
                _, _, *how = json.loads(record["state"])
                yield from self._file(Path(name), Layout(**how[0]) if how else self._layout, how[1] if how else None)

    def _file(self, path: Path, layout: Layout, folder: str | None) -> Iterator[Piece]:
        name = str(path) if has_text_name(path) else ascii(str(path))
        status = path.stat() if path.exists() else None
        state = [status and status.st_size, status and status.st_mtime_ns, asdict(layout), folder]
        known = self._sources.get(name)
        before = json.loads(known["state"]) if known else []
        if known and before == state and not known["error"]:
            self.intake.unchanged_sources += 1
            return
        if before[:2] == state[:2] and before != state:
            self._reread.add(name)
        self._sources[name] = {"source": name, "state": json.dumps(state), "error": None}
        yield from sources.file_pieces(path, layout, folder)

    def _feed(self, address: str) -> Piece:
        name = shown_address(address)
        known = self._sources.get(name)
        seen = json.loads(known["state"]) if known and known["error"] != _DUE else {}
        piece, seen = sources.feed_piece(address, self._layout, seen, self._timeout)
        self._sources[name] = {"source": name, "state": json.dumps(seen), "error": None}
        self.intake.unchanged_sources += not piece.items
        return piece


def _taken(table: pa.Table, rows: list[int]) -> pa.Table:
    return table.take(pa.array(rows, pa.int64()))
