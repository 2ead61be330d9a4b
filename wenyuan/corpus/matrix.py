"""From a stream of documents to one feature matrix, in bounded memory. Counts wait on disk, a shard to a file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import scipy.sparse

from wenyuan.archive.tables import write_table
from wenyuan.corpus.counting import TermCounts, count_terms
from wenyuan.corpus.documents import Document, in_shards
from wenyuan.corpus.duplicates import DuplicateFinder, digest
from wenyuan.corpus.model import Vectorizer
from wenyuan.corpus.terms import Analyzer
from wenyuan.corpus.weighting import Weighting, heaviest, unit_rows
from wenyuan.io.files import replacing
from wenyuan.records.errors import InputError

MAX_TERMS = 400_000
# Terms of a single document are dropped where this many others remain.
_ENOUGH_TERMS = 100_000
# Past this many weights in all, each document keeps only its heaviest terms.
MAX_WEIGHTS = 30_000_000
# While counting, the rarest terms are forgotten whenever there are more than this many.
_MOST_COUNTED = 3_000_000
_FEATURES = pa.schema(
    [("id", pa.string()), ("label", pa.string()), ("terms", pa.list_(pa.int32())), ("weights", pa.list_(pa.float32()))]
)


@dataclass
class Roster:
    """The documents that were taken, and those that were not."""

    ids: list[str | int] = field(default_factory=list)
    labels: list[str | None] = field(default_factory=list)
    digests: list[int] = field(default_factory=list)
    duplicates: int = 0
    unlabelled: int = 0
    failures: list[tuple[str, str]] = field(default_factory=list)

    def readable(self, documents: Iterable[Document], need_labels: bool) -> Iterator[Document]:
        for document in documents:
            if document.error:
                self.failures.append((document.place, document.error))
            elif need_labels and not document.label:
                self.unlabelled += 1
            else:
                yield document

    def shards(self, documents: Iterable[Document], for_training: bool = True) -> Iterator[list[str]]:
        """Shards of texts. For training, only labelled texts count, and only the first of each kind."""
        finder = DuplicateFinder()
        for shard in in_shards(self.readable(documents, for_training)):
            if for_training:
                repeats = finder.add_texts([document.text for document in shard])
                self.duplicates += sum(repeat is not None for repeat in repeats)
                shard = [each for each, repeat in zip(shard, repeats, strict=True) if repeat is None and each.text]
            self.ids += [document.id for document in shard]
            self.labels += [document.label for document in shard]
            self.digests += [digest(document.text) for document in shard]
            if shard:
                yield [document.text for document in shard]
        if not self.ids:
            hint = ": put texts in a folder for each class, or give --label-column" if self.unlabelled else ""
            causes = "".join(f". {place}: {cause}" for place, cause in self.failures[:1])
            raise InputError(f"no {'labelled ' if for_training else ''}document was found{hint}{causes}")


def count_shard(path: Path, texts: Sequence[str], analyzer: Analyzer) -> Path:
    """Tokenize a shard of texts and store its counts."""
    terms, counts = count_terms(texts, analyzer)
    scipy.sparse.save_npz(path.with_suffix(".npz"), counts, compressed=False)
    table = pa.table({"term": terms, "documents": np.bincount(counts.indices, minlength=len(terms))})
    pq.write_table(table, path.with_suffix(".parquet"), use_dictionary=False)
    return path


def stored_counts(shard: Path) -> TermCounts:
    terms = pq.read_table(shard.with_suffix(".parquet"))["term"].combine_chunks()
    return TermCounts(terms, scipy.sparse.csr_array(scipy.sparse.load_npz(shard.with_suffix(".npz"))))


def fit_vectorizer(shards: Sequence[Path], documents: int, analyzer: Analyzer, weighting: Weighting) -> Vectorizer:
    """The MAX_TERMS terms that stand in most documents."""
    waiting: list[pa.Table] = []
    for path in shards:
        waiting.append(pq.read_table(path.with_suffix(".parquet")))
        if sum(map(len, waiting)) > _MOST_COUNTED:
            waiting = [_commonest(waiting, _MOST_COUNTED // 2)]
    table = _commonest(waiting, MAX_TERMS)
    shared = table.filter(pc.field("documents") > 1)
    table = shared if len(shared) > _ENOUGH_TERMS else table
    return Vectorizer(analyzer, weighting, table["term"].combine_chunks(), table["documents"].to_numpy(), documents)


def _commonest(tables: list[pa.Table], most: int) -> pa.Table:
    summed = pa.concat_tables(tables).group_by("term", use_threads=False).aggregate([("documents", "sum")])
    summed = summed.rename_columns({"documents_sum": "documents"}).select(["term", "documents"])
    if len(summed) > most:
        # Terms that tie at the limit all go, so that the order of the documents plays no part.
        summed = summed.filter(
            pc.field("documents") > np.partition(summed["documents"].to_numpy(), -most - 1)[-most - 1]
        )
    return summed


def assemble(shards: Sequence[Path], vectorizer: Vectorizer) -> scipy.sparse.csr_array:
    """Every row's vector, of unit length."""
    blocks = (vectorizer.weights(stored_counts(path)) for path in shards)
    if vectorizer.frequencies.sum() > MAX_WEIGHTS:
        blocks = (heaviest(weights, max(20, MAX_WEIGHTS // vectorizer.documents)) for weights in blocks)
    return scipy.sparse.vstack(list(map(unit_rows, blocks)), "csr")


def write_tables(shards: Sequence[Path], vectorizer: Vectorizer, roster: Roster, folder: Path) -> None:
    """Write the vocabulary, and each document's weights."""
    done = 0
    options = {"compression": "zstd", "use_dictionary": False}
    with replacing(folder / "features.parquet") as partial, pq.ParquetWriter(partial, _FEATURES, **options) as writer:
        for path in shards:
            weights = vectorizer.weights(stored_counts(path))
            rows = slice(done, done + weights.shape[0])
            lists = [pa.ListArray.from_arrays(weights.indptr, each) for each in (weights.indices, weights.data)]
            writer.write_table(
                pa.table([list(map(str, roster.ids[rows])), roster.labels[rows], *lists], schema=_FEATURES)
            )
            done = rows.stop
    write_table(
        folder / "vocabulary.parquet", pa.table({"term": vectorizer.vocabulary, "documents": vectorizer.frequencies})
    )
