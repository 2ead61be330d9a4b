"""Glyph features as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from wenyuan.glyphs.features import FeatureKind, describe
from wenyuan.glyphs.ink import as_glyph
from wenyuan.glyphs.normalization import Normalization


class GlyphFeatures(TransformerMixin, BaseEstimator):
    """Grey images of any size and either polarity to feature rows: `make_pipeline(GlyphFeatures(), LDA(), MQDF())`."""

    def __init__(self, features: FeatureKind = "fuzzy", normalization: Normalization = "nonlinear") -> None:
        self.features = features
        self.normalization = normalization

    def fit(self, X: Sequence[np.ndarray], y: Any = None) -> Self:
        return self

    def transform(self, X: Sequence[np.ndarray]) -> np.ndarray:
        return describe([as_glyph(image) for image in X], self.features, self.normalization)

    def __sklearn_is_fitted__(self) -> bool:
        return True
