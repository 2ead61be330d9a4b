"""Terms and weightings as scikit-learn transformers: `make_pipeline(TermCounter(), TermWeighting(), LinearSVC())`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from wenyuan.corpus.counting import count_terms
from wenyuan.corpus.terms import Analyzer
from wenyuan.corpus.weighting import Formula, weigh


class TermCounter(TransformerMixin, BaseEstimator):
    """Texts to sparse counts of words and of character n-grams up to `ngrams` long."""

    def __init__(self, words: bool = True, ngrams: int = 2, user_words: Sequence[str] = ()) -> None:
        self.words = words
        self.ngrams = ngrams
        self.user_words = user_words

    def _analyzer(self) -> Analyzer:
        return Analyzer(self.words, self.ngrams, False, tuple((word, None) for word in self.user_words))

    def fit(self, X: Sequence[str], y: Any = None) -> Self:
        self.vocabulary_ = count_terms(X, self._analyzer()).terms
        return self

    def transform(self, X: Sequence[str]) -> csr_array:
        check_is_fitted(self)
        return count_terms(X, self._analyzer()).over(self.vocabulary_).sorted_indices()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return self.vocabulary_.to_numpy(zero_copy_only=False)


class TermWeighting(TransformerMixin, BaseEstimator):
    """Counts [documents, terms] to weights, by the formulas of `wenyuan.corpus.weighting.weigh`."""

    def __init__(self, weighting: Formula = "tfidf-log") -> None:
        self.weighting = weighting

    def fit(self, X: Any, y: Any = None) -> Self:
        counts = _sparse(X)
        self.n_documents_ = counts.shape[0]
        self.document_frequencies_ = np.bincount(counts.indices, minlength=counts.shape[1])
        return self

    def transform(self, X: Any) -> csr_array:
        check_is_fitted(self)
        return weigh(_sparse(X), self.weighting, self.document_frequencies_, self.n_documents_)


def _sparse(X: Any) -> csr_array:
    counts = csr_array(X, dtype=np.float64, copy=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return counts
