"""Fitting classifiers to document vectors, and calibrating them on documents that they did not see."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from wenyuan.corpus.encoder import Encoder
from wenyuan.corpus.encoder_tuning import tune
from wenyuan.corpus.evaluation import FOLDS
from wenyuan.corpus.examples import Examples
from wenyuan.corpus.model import Familiar, Linear, Neighbours, TextModel, Vectorizer
from wenyuan.corpus.weighting import Weighting, entropy_factors, unit_rows
from wenyuan.records.errors import InputError

Classifier = Literal["blend", "svm", "nb", "logistic", "knn", "encoder"]
MAX_CLASSES = 200
# Calibration has two numbers to learn, for which a sample of the documents is plenty.
_MOST_CALIBRATED = 20_000


class Fitted(NamedTuple):
    model: TextModel
    # The labels of some training documents, and what models that had not seen them predicted.
    truths: list[str]
    held_out: list[str]


class _Rows(NamedTuple):
    """Passages to learn from."""

    vectors: csr_array
    states: np.ndarray  # the encoder's; or [N, 0]
    classes: np.ndarray
    owners: np.ndarray
    votes: np.ndarray

    def take(self, rows: np.ndarray) -> "_Rows":
        return _Rows(*(column[rows] for column in self))


def fit(
    vectors: csr_array,
    examples: Examples,
    vectorizer: Vectorizer,
    classifier: Classifier = "blend",
    encoder: Encoder | None = None,
) -> Fitted:
    """The scores of the classifier's members and the `encoder` are added in the proportion best for held-out texts."""
    names, classes = np.unique(np.array(examples.labels, object), return_inverse=True)
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(f"training needs from 2 to {MAX_CLASSES} classes, and the documents have {len(names):,}")
    members = {"blend": ["svm", "nb"], "encoder": []}.get(classifier, [classifier])
    states = np.empty((len(classes), 0))
    if encoder and not encoder.passes:
        members.append("encoder")
        states = encoder.encode(examples.texts)
    rows = _Rows(vectors, states, classes, np.array(examples.owners), np.array(examples.votes))
    places, truths = _calibration_sample(rows)
    scores = _held_out_scores(members, rows, places, len(names), vectorizer)
    vectorizer = replace(vectorizer, factors=_factors(vectors, classes, vectorizer))
    rows = rows._replace(vectors=unit_rows(vectors, vectorizer.factors))
    scorers = {member: _fit_one(member, rows, len(names), vectorizer.weighting) for member in members}
    if encoder and encoder.passes:
        # Tuning is too costly to repeat, so only the first fold calibrates.
        is_held = (places >= 0) & (places % FOLDS == 0)
        encoder, scorers["encoder"], own = tune(encoder, examples.texts, classes, len(names), is_held)
        is_voting = is_held & rows.votes
        own = _document_means(own[is_voting], places[is_voting] // FOLDS)
        scores = np.concatenate([scores[:, ::FOLDS], own[None]])
        truths = truths[::FOLDS]
    shares = _calibrate(scores, truths)
    summed = Linear(np.zeros((vectors.shape[1], len(names)), np.float32), np.zeros(len(names), np.float32))
    learned = np.array(examples.roster.digests, np.int64)
    model = TextModel(vectorizer, names.tolist(), summed, Familiar(), learned=learned)
    for (member, scorer), share in zip(scorers.items(), shares.tolist(), strict=True):
        if isinstance(scorer, Neighbours):
            model.scorer = replace(scorer, sharpness=share)
        elif encoder and member == "encoder":
            model.encoder = encoder, Linear(share * scorer.weights, share * scorer.biases)
        else:
            summed.weights += share * scorer.weights
            summed.biases += share * scorer.biases
    return Fitted(model, names[truths].tolist(), names[np.tensordot(shares, scores, 1).argmax(1)].tolist())


def _fit_one(kind: str, rows: _Rows, count: int, weighting: Weighting) -> Linear | Neighbours:
    if kind == "knn":
        return Neighbours(rows.vectors, rows.classes, count)
    present = np.unique(rows.classes)
    width = (rows.states if kind == "encoder" else rows.vectors).shape[1]
    weights = np.zeros((count, width), np.float32)
    biases = np.zeros(count, np.float32)
    if len(present) > 1:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            own = _coefficients(kind, rows, weighting)
        own = tuple(np.r_[-part, part] for part in own) if len(own[1]) == 1 else own
        weights[present], biases[present] = (part - part.mean(0) for part in own)
    return Linear(weights.T, biases)


def _coefficients(kind: str, rows: _Rows, weighting: Weighting) -> tuple[np.ndarray, ...]:
    """The weights [C, K] and biases [C]. Every class weighs the same, however many rows it has."""
    balance = compute_sample_weight("balanced", rows.classes)
    if kind == "nb":
        # Entropy weights have smoothed the rare terms already.
        bayes = MultinomialNB(alpha=0.003 if weighting == "entropy" else 0.04).fit(rows.vectors, rows.classes, balance)
        return bayes.feature_log_prob_, bayes.class_log_prior_
    if kind == "encoder":
        means = rows.states.mean(0)
        spreads = rows.states.std(0) + 1e-6
        linear = LogisticRegression(C=0.003, tol=1e-3).fit((rows.states - means) / spreads, rows.classes, balance)
        return linear.coef_ / spreads, linear.intercept_ - linear.coef_ @ (means / spreads)
    # With an intercept, a text that has few known terms would go to the class whose documents vary most.
    svm = LinearSVC(C=1.5, dual=True, tol=0.02, fit_intercept=False, random_state=0)
    linear = svm if kind == "svm" else LogisticRegression(C=50, solver="saga", tol=0.01, random_state=0)
    linear.fit(rows.vectors, rows.classes, balance)
    return linear.coef_, linear.intercept_ + np.zeros(len(linear.coef_))


def _factors(vectors: csr_array, classes: np.ndarray, vectorizer: Vectorizer) -> np.ndarray | None:
    if vectorizer.weighting != "entropy":
        return None
    return entropy_factors(vectors, classes, vectorizer.frequencies, vectorizer.documents)


def _calibration_sample(rows: _Rows) -> tuple[np.ndarray, np.ndarray]:
    """For each row, its document's place in a sample, or -1; and the classes [D] of the sample's documents.

    These are sorted by class, so that folds which are dealt out in turn keep the classes' shares.
    """
    classes = rows.classes[np.unique(rows.owners, return_index=True)[1]]
    sample = np.random.default_rng(0).permutation(len(classes))[:_MOST_CALIBRATED]
    sample = sample[np.argsort(classes[sample], kind="stable")]
    places = np.full(len(classes), -1)
    places[sample] = np.arange(len(sample))
    return places[rows.owners], classes[sample]


def _held_out_scores(
    members: Sequence[str], rows: _Rows, places: np.ndarray, count: int, vectorizer: Vectorizer
) -> np.ndarray:
    """The scores [members, D, classes] of the sample's documents, by models that did not see them."""
    rows = rows.take(np.flatnonzero(places >= 0))
    places = places[places >= 0]
    scores = np.zeros((len(places), len(members), count))
    for fold in np.unique(places % FOLDS):
        learned = np.flatnonzero(places % FOLDS != fold)
        held = np.flatnonzero((places % FOLDS == fold) & rows.votes)
        factors = _factors(rows.vectors[learned], rows.classes[learned], vectorizer)
        weighed = rows._replace(vectors=unit_rows(rows.vectors, factors))
        for number, kind in enumerate(members):
            scorer = _fit_one(kind, weighed.take(learned), count, vectorizer.weighting)
            scores[held, number] = scorer.scores((weighed.states if kind == "encoder" else weighed.vectors)[held])
    return _document_means(scores[rows.votes], places[rows.votes]).swapaxes(0, 1)


def _document_means(scores: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """The mean of each document's rows."""
    counts = np.bincount(owners)
    sums = np.zeros((len(counts), *scores.shape[1:]))
    np.add.at(sums, owners, scores)
    return (sums.T / counts).T


def _calibrate(scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The factor for each member's scores [members, N, classes] that gives the best probabilities."""
    spread = np.maximum(scores.std((1, 2)), 1e-9)
    # As Platt does, expect one more error than was seen: a small, easy corpus must not yield certainty.
    doubt = 1 / (len(classes) + 2)

    def loss(factors: np.ndarray) -> float:
        log_probabilities = log_softmax(np.tensordot(factors / spread, scores, 1), axis=1)
        return (
            -(1 - doubt) * log_probabilities[np.arange(len(classes)), classes].mean() - doubt * log_probabilities.mean()
        )

    return minimize(loss, np.ones(len(scores)), bounds=[(0.01, 30)] * len(scores)).x / spread
