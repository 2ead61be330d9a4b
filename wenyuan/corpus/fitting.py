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

from wenyuan.corpus.model import Linear, Neighbours, TextModel, Vectorizer
from wenyuan.corpus.weighting import Weighting, entropy_factors, unit_rows
from wenyuan.errors import InputError

Classifier = Literal["blend", "svm", "nb", "logistic", "knn"]
MAX_CLASSES = 200
_FOLDS = 5
# Calibration has two numbers to learn, for which a sample of the documents is plenty.
_MOST_CALIBRATED = 20_000


class Fitted(NamedTuple):
    model: TextModel
    # The labels of some training documents, and what models that had not seen them predicted.
    truths: list[str]
    held_out: list[str]


def fit(
    vectors: csr_array, labels: Sequence[str | None], vectorizer: Vectorizer, classifier: Classifier = "blend"
) -> Fitted:
    """`blend` adds the scores of the SVM and of naive Bayes, in the proportion best for held-out documents."""
    names, classes = np.unique(np.array(labels, object), return_inverse=True)
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(f"training needs from 2 to {MAX_CLASSES} classes, and the documents have {len(names):,}")
    members = ["svm", "nb"] if classifier == "blend" else [classifier]
    sample = np.random.default_rng(0).permutation(len(classes))[:_MOST_CALIBRATED]
    sample = sample[np.argsort(classes[sample], kind="stable")]
    scores = _held_out_scores(members, vectors[sample], classes[sample], len(names), vectorizer)
    shares = _calibrate(scores, classes[sample])
    vectorizer = replace(vectorizer, factors=_factors(vectors, classes, vectorizer))
    vectors = unit_rows(vectors, vectorizer.factors)
    scorers = [_fit_one(member, vectors, classes, len(names), vectorizer.weighting) for member in members]
    scorer = scorers[0]
    if isinstance(scorer, Neighbours):
        scorer.sharpness = float(shares[0])
    else:
        weights, biases = (
            sum(share * getattr(each, part) for share, each in zip(shares, scorers, strict=True))
            for part in ("weights", "biases")
        )
        scorer = Linear(np.ascontiguousarray(weights, np.float32), np.asarray(biases, np.float32))
    held_out = names[np.tensordot(shares, scores, 1).argmax(1)]
    return Fitted(TextModel(vectorizer, names.tolist(), scorer), names[classes[sample]].tolist(), held_out.tolist())


def _fit_one(
    kind: str, vectors: csr_array, classes: np.ndarray, count: int, weighting: Weighting
) -> Linear | Neighbours:
    if kind == "knn":
        return Neighbours(vectors, classes, count)
    present = np.unique(classes)
    weights, biases = np.zeros((count, vectors.shape[1]), np.float32), np.zeros(count, np.float32)
    if len(present) < 2:
        return Linear(weights.T, biases)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if kind == "nb":
            # Entropy weights have smoothed the rare terms already.
            bayes = MultinomialNB(alpha=0.003 if weighting == "entropy" else 0.04).fit(vectors, classes)
            own = bayes.feature_log_prob_, bayes.class_log_prior_
        else:
            svm = LinearSVC(C=1.5, dual=True, tol=0.02, random_state=0)
            linear = (svm if kind == "svm" else LogisticRegression(C=50, solver="saga", tol=0.01, random_state=0)).fit(
                vectors, classes
            )
            own = linear.coef_, linear.intercept_
            own = tuple(np.r_[-part, part] for part in own) if len(present) == 2 else own
    weights[present], biases[present] = (part - part.mean(0) for part in own)
    return Linear(weights.T, biases)


def _factors(vectors: csr_array, classes: np.ndarray, vectorizer: Vectorizer) -> np.ndarray | None:
    if vectorizer.weighting != "entropy":
        return None
    return entropy_factors(vectors, classes, vectorizer.frequencies, vectorizer.documents)


def _held_out_scores(
    members: Sequence[str], vectors: csr_array, classes: np.ndarray, count: int, vectorizer: Vectorizer
) -> np.ndarray:
    """Rows come sorted by class, so dealing them out in turn keeps the classes' shares in each fold."""
    scores, folds = np.zeros((len(members), len(classes), count)), np.arange(len(classes)) % _FOLDS
    for fold in np.unique(folds):
        held = folds == fold
        weighed = unit_rows(vectors, _factors(vectors[~held], classes[~held], vectorizer))
        for own, kind in zip(scores, members, strict=True):
            own[held] = _fit_one(kind, weighed[~held], classes[~held], count, vectorizer.weighting).scores(
                weighed[held]
            )
    return scores


def _calibrate(scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The factor for each member's scores [members, N, classes] that gives the best probabilities."""
    spread = np.maximum(scores.std((1, 2)), 1e-9)
    # As Platt does, expect one more error than was seen: a small, easy corpus must not yield certainty.
    doubt = 1 / (len(classes) + 2)

    def loss(factors: np.ndarray) -> float:
        log_chances = log_softmax(np.tensordot(factors / spread, scores, 1), axis=1)
        return -(1 - doubt) * log_chances[np.arange(len(classes)), classes].mean() - doubt * log_chances.mean()

    return minimize(loss, np.ones(len(scores)), bounds=[(0.01, 30)] * len(scores)).x / spread
