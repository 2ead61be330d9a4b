"""Grouping documents that have no labels."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize

from wenyuan.corpus import matrix
from wenyuan.corpus.documents import Document
from wenyuan.corpus.telling_words import telling_words
from wenyuan.corpus.terms import Analyzer
from wenyuan.records.errors import InputError

_DIMENSIONS = 60
_NEIGHBOURS = 50
# Neighbours are sought among this many documents at most, which keeps the time linear.
_LANDMARKS = 20_000
_JUDGED = 2000
_MOST_SUGGESTED = 24
_TOP_WORDS = 10
_TYPICAL = 3


class Cluster(NamedTuple):
    size: int
    words: list[str]
    typical: list[str | int]  # ids


class Clustering(NamedTuple):
    roster: matrix.Roster
    assignments: np.ndarray
    closeness: np.ndarray  # the cosine between each document and its cluster's centre
    clusters: list[Cluster]
    points: np.ndarray  # [N, D]: each document in the latent space


def cluster(documents: Iterable[Document], count: int | None, analyzer: Analyzer) -> Clustering:
    """k-means on latent semantic vectors, each first averaged with its neighbours. Clusters are numbered by size.

    Without a `count`, the one that divides the documents most clearly is taken.
    """
    roster = matrix.Roster()
    with TemporaryDirectory() as work:
        shards = enumerate(roster.shards(documents, for_training=False))
        paths = [matrix.count_shard(Path(work) / str(number), texts, analyzer) for number, texts in shards]
        if len(roster.ids) < (count or 1):
            raise InputError(f"{count} clusters cannot be made of {len(roster.ids)} documents")
        vectorizer = matrix.fit_vectorizer(paths, len(roster.ids), analyzer, "sublinear")
        vectors = matrix.assemble(paths, vectorizer)
    points = _latent(vectors, vectorizer.frequencies, count or 2)
    count = count or _suggested_count(points)
    smooth = _smoothed(points, min(_NEIGHBOURS, max(1, len(points) // count // 4)))
    found = KMeans(count, n_init=10, random_state=0).fit_predict(smooth)
    assignments = np.argsort(np.argsort(-np.bincount(found, minlength=count), kind="stable"))[found]
    members = csr_array((np.ones(len(found)), (assignments, np.arange(len(found)))), (count, len(found)))
    closeness = np.einsum("nd,nd->n", points, normalize(members @ points)[assignments])
    overall = vectors.mean(0)
    clusters = []
    for number in range(count):
        rows = np.flatnonzero(assignments == number)
        lift = vectors[rows].sum(0) - len(rows) * overall
        words = list(telling_words(vectorizer.vocabulary, np.arange(len(lift)), lift, _TOP_WORDS))
        clusters.append(
            Cluster(len(rows), words, [roster.ids[row] for row in rows[np.argsort(-closeness[rows])[:_TYPICAL]]])
        )
    return Clustering(roster, assignments, closeness, clusters, points)


def _suggested_count(points: np.ndarray) -> int:
    """By the silhouette of a sample."""
    sample = points[np.random.default_rng(0).permutation(len(points))[:_JUDGED]]
    smooth = _smoothed(sample, min(_NEIGHBOURS, max(1, len(sample) // 40)))

    def silhouette(count: int) -> float:
        return silhouette_score(smooth, KMeans(count, n_init=3, random_state=0).fit_predict(smooth))

    most = min(_MOST_SUGGESTED, int(len(np.unique(smooth.round(4), axis=0)) ** 0.5))
    return max(range(2, most + 1), key=silhouette, default=1)


def _latent(vectors: csr_array, frequencies: np.ndarray, count: int) -> np.ndarray:
    shared = frequencies >= (3 if vectors.shape[0] > 200 else 2)
    vectors = normalize(vectors[:, shared] if shared.sum() > 2 else vectors)
    if min(vectors.shape) < 3:
        return vectors.toarray()
    dimensions = min(max(_DIMENSIONS, 2 * count), vectors.shape[1] - 1, max(count + 1, vectors.shape[0] // 4))
    points = TruncatedSVD(min(dimensions, vectors.shape[0]), random_state=0).fit_transform(vectors)
    return normalize(points - points.mean(0))


def _smoothed(points: np.ndarray, neighbours: int) -> np.ndarray:
    """Two steps of averaging, which draw topics together and leave no tight knot of near-copies to claim a cluster."""
    landmarks = np.random.default_rng(0).permutation(len(points))[:_LANDMARKS]
    blocks = np.array_split(points, len(points) // 1000 + 1)
    near = np.concatenate(
        [np.argpartition(-block @ points[landmarks].T, neighbours - 1)[:, :neighbours].copy() for block in blocks]
    )
    graph = csr_array(
        (np.ones(near.size), landmarks[near].ravel(), np.arange(0, near.size + 1, neighbours)), (len(points),) * 2
    )
    return normalize(graph @ (graph @ points))
