"""The rows that a classifier learns from: the passages of its documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from wenyuan.corpus.matrix import Roster, stored_counts
from wenyuan.corpus.model import Familiar, Vectorizer
from wenyuan.corpus.passages import training_passages
from wenyuan.corpus.terms import Analyzer

# So small a share of the training documents may be shorter, or have fewer known terms, than is familiar.
_UNUSUAL_PERCENT = 3


def for_training(analyzer: Analyzer) -> Analyzer:
    """A classifier should know a text in whatever forms it is written."""
    return replace(analyzer, folds_forms=True)


@dataclass
class Examples:
    """It fills as the shards pass through `split`. `texts` are kept only for an encoder."""

    roster: Roster
    keeps_texts: bool = False
    owners: list[int] = field(default_factory=list)  # each row's document, by its place in the roster
    votes: list[bool] = field(default_factory=list)  # whether the row is one by which its document would be labelled
    texts: list[str] = field(default_factory=list)
    _lengths: list[int] = field(default_factory=list)

    def split(self, texts: Iterable[str]) -> list[str]:
        rows = []
        for text in texts:
            passages = training_passages(text)
            self.owners += [len(self._lengths)] * len(passages)
            self.votes += [len(passage) >= len(passages[0]) for passage in passages]
            self._lengths.append(len(passages[0]))
            rows += passages
        if self.keeps_texts:
            self.texts += rows
        return rows

    @property
    def labels(self) -> list[str | None]:
        return [self.roster.labels[owner] for owner in self.owners]

    def familiar(self, shards: Sequence[Path], vectorizer: Vectorizer) -> Familiar:
        shares = np.concatenate(list(_known_shares(shards, vectorizer)))[self.votes]
        return Familiar(*(float(np.percentile(each, _UNUSUAL_PERCENT)) for each in (self._lengths, shares)))


def _known_shares(shards: Sequence[Path], vectorizer: Vectorizer) -> Iterator[np.ndarray]:
    """Of each row's terms, the share that the vocabulary would have without that row."""
    is_shared = vectorizer.frequencies > vectorizer.frequencies.min()
    for counted in map(stored_counts, shards):
        yield counted.over(vectorizer.vocabulary) @ is_shared / np.maximum(1, counted.totals())
