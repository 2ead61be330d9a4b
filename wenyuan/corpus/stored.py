"""The archive's table of documents: adding to it, changing its rows, and keeping its marks of duplicates true."""

import shutil
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wenyuan.archive.commits import Writer
from wenyuan.archive.schemas import DOCUMENTS
from wenyuan.archive.store import Store
from wenyuan.archive.tables import encode_table
from wenyuan.corpus.duplicates import PLACES, DuplicateFinder
from wenyuan.io.credentials import without_keys_of
from wenyuan.io.web import is_address

# A part is extended until it is this large, so that frequent small runs leave few files.
_FULL_PART_BYTES = 2 << 20
_MARKS = "number", "duplicate", "duplicate_of"


class StoredDocuments:
    """A document's number is its place in the table."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._store = Store(writer.archive)
        self.load()

    def load(self) -> None:
        """Go through the table, and rewrite any part whose marks, columns or sources are not as they should be."""
        self._finder = DuplicateFinder()
        self._parts = self._store.parts("documents")
        self._starts = list[int]()
        self._sources = defaultdict[str, list[np.ndarray]](list)
        digests = [np.empty(0, np.int64)]
        for part in self._parts:
            table = self._store.read("documents", part, [*_MARKS, "source", "digest", "signature"])
            self._starts.append(len(self._finder))
            marks = self._marks(table)
            self._note_sources(table["source"], self._starts[-1])
            digests.append(table["digest"].to_numpy())
            if self._is_outdated(part) or any(marks[name] != table[name].combine_chunks() for name in _MARKS):
                self._commit(part, _with_columns(self._without_keys(part), marks))
        self.digests = np.concatenate(digests)

    @property
    def sources(self) -> list[str]:
        """Of the documents that were there when the table was loaded, as are `digests` and `numbers_from`."""
        return list(self._sources)

    def numbers_from(self, source: str) -> np.ndarray:
        return np.concatenate([np.empty(0, np.int32), *self._sources.get(source, ())])

    def append(self, table: pa.Table) -> int:
        """Returns how many of them are duplicates."""
        if not len(table):
            return 0
        start = len(self._finder)
        marks = self._marks(table)
        table = _with_columns(table.select(DOCUMENTS.names), marks)
        if self._parts and self._store.file("documents", self._parts[-1]).stat().st_size < _FULL_PART_BYTES:
            table = pa.concat_tables([self._store.read("documents", self._parts[-1]).cast(DOCUMENTS), table])
        else:
            self._parts.append(f"{int(self._parts[-1]) + 1 if self._parts else 1:06}")
            self._starts.append(start)
        self._commit(self._parts[-1], table)
        return len(marks["duplicate"]) - marks["duplicate"].null_count

    def read(self, numbers: Sequence[int], column: str) -> list:
        """In the order of the numbers, which must rise."""
        values = []
        for part, _, rows in self._by_part(numbers):
            values += self._store.read("documents", part, [column])[column].take(rows).to_pylist()
        return values

    def change(self, numbers: Sequence[int], changes: pa.Table) -> int:
        """Give documents the values of some columns. No label is taken away. Returns how many got another."""
        relabelled = 0
        for part, own, rows in self._by_part(numbers):
            table = self._store.read("documents", part).cast(DOCUMENTS)
            new = changes.take(own)
            old_labels = table["label"].take(rows)
            new = _with_columns(new, {"label": pc.coalesce(new["label"], old_labels)})
            if new.equals(table.select(new.column_names).take(rows)):
                continue
            relabelled += sum(a != b for a, b in zip(old_labels.to_pylist(), new["label"].to_pylist(), strict=True))
            order = np.arange(len(table))
            order[rows] = len(table) + np.arange(len(rows))
            columns = {name: pa.chunked_array([*table[name].chunks, *new[name].chunks]) for name in new.column_names}
            self._commit(part, _with_columns(table, {name: each.take(order) for name, each in columns.items()}))
        return relabelled

    def _by_part(self, numbers: Sequence[int]) -> Iterator[tuple[str, list[int], list[int]]]:
        """Each part that holds some, with their places among the numbers and in the part."""
        places = defaultdict(list)
        for place, number in enumerate(numbers):
            places[bisect_right(self._starts, number) - 1].append(place)
        for index, own in sorted(places.items()):
            yield self._parts[index], own, [numbers[place] - self._starts[index] for place in own]

    def _marks(self, table: pa.Table) -> dict[str, pa.Array]:
        start = len(self._finder)
        signed = np.frombuffer(b"".join(table["signature"].to_pylist()), "<u2").reshape(-1, PLACES)
        repeats = self._finder.add(table["digest"].to_numpy(), signed)
        return {
            "number": pa.array(np.arange(start, len(self._finder))),
            "duplicate": pa.array([each and each.kind for each in repeats], pa.string()),
            "duplicate_of": pa.array([each and each.original for each in repeats], pa.int64()),
        }

    def _note_sources(self, sources: pa.ChunkedArray, start: int) -> None:
        encoded = sources.combine_chunks().dictionary_encode()
        codes = encoded.indices.to_numpy()
        groups = np.split(start + np.argsort(codes, kind="stable").astype(np.int32), np.bincount(codes).cumsum()[:-1])
        for source, numbers in zip(encoded.dictionary.to_pylist(), groups, strict=True):
            self._sources[source].append(numbers)

    def _is_outdated(self, part: str) -> bool:
        """An earlier release left it without some column, or with a feed's secrets in its sources."""
        file = self._store.file("documents", part)
        has_secrets = (
            pq.read_table(file, columns=["source"])["source"]
            != self._store.read("documents", part, ["source"])["source"]
        )
        return has_secrets or "extra" not in pq.read_schema(file).names

    def _without_keys(self, part: str) -> pa.Table:
        table = self._store.read("documents", part)
        addresses = pq.read_table(self._store.file("documents", part), columns=["source"])["source"].to_pylist()
        cleaned = {}
        for name in ("id", "extra"):
            pairs = zip(addresses, table[name].to_pylist(), strict=True)
            texts = [
                without_keys_of(address, text) if text and is_address(address) else text for address, text in pairs
            ]
            cleaned[name] = pa.array(texts, pa.string())
        return _with_columns(table, cleaned)

    def _commit(self, part: str, table: pa.Table) -> None:
        self._writer.stage({f"documents/{part}.parquet": encode_table(table.cast(DOCUMENTS), long_column="text")})
        self._writer.commit()


def set_aside(writer: Writer, names: Sequence[str]) -> None:
    """Move files to the archive's folder of damaged ones."""
    for name in (each for each in names if (writer.archive / each).exists()):
        kept = writer.archive / "damaged" / f"{writer.generation}-{name}"
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(writer.archive / name, kept)
    writer.commit(remove=names)


def _with_columns(table: pa.Table, columns: dict[str, pa.Array]) -> pa.Table:
    for name, column in columns.items():
        table = table.set_column(table.schema.get_field_index(name), name, column)
    return table
