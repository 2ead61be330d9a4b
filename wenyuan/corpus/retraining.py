"""Which of an archive's documents a new model learns from, and which decide whether it is better."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wenyuan.archive.store import Store
from wenyuan.corpus.documents import Document
from wenyuan.corpus.model import TextModel

# One in so many of the documents that the current model has not seen is held out, up to a limit.
_HELD_OUT = 5
_MOST_HELD_OUT = 5000
FEWEST_HELD_OUT = 10


class Split(NamedTuple):
    store: Store
    held_out: frozenset[int]  # by their digests

    def learned(self) -> Iterator[Document]:
        return (document for digest, document in _labelled(self.store) if digest not in self.held_out)

    def tested(self) -> Iterator[Document]:
        return (document for digest, document in _labelled(self.store) if digest in self.held_out)


def split(store: Store, current: TextModel | None) -> Split:
    """A document's digest decides, so one that is held out once stays so."""
    digests = np.fromiter((digest for digest, _ in _labelled(store)), np.int64)
    seen = current.learned if current and current.learned is not None else np.empty(0, np.int64)
    unseen = np.setdiff1d(digests, seen)
    return Split(store, frozenset(unseen[unseen % _HELD_OUT == 0][:_MOST_HELD_OUT].tolist()))


def _labelled(store: Store) -> Iterator[tuple[int, Document]]:
    """But for duplicates, which would let a model be tested on what it has learned."""
    for part in store.parts("documents"):
        for row in store.read("documents", part, ["id", "text", "label", "source", "digest", "duplicate"]).to_pylist():
            if row["label"] and not row["duplicate"]:
                yield row["digest"], Document(row["id"], row["text"], row["label"], row["source"])
