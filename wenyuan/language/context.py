"""A small network that tells, from the text on both sides of a place, how well each character suits it.

Its logits are pointwise mutual information: by how many nats the context makes a character likelier.
It knows far fewer pairs than the trigram model, but sees further, and carries over what it knows to like characters.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wenyuan.language.ngrams import UNKNOWN, code_points

# So many characters on each side are seen in their places. Those up to FAR are seen as one bag.
NEAR = 4
FAR = 16
OFFSETS = np.r_[-NEAR:0, 1 : NEAR + 1, -FAR:-NEAR, NEAR + 1 : FAR + 1]
LAYERS = 2


@dataclass
class ContextModel:
    forms: np.ndarray  # [F] sorted code points
    form_tokens: np.ndarray  # [F]
    # Each matrix [out, in] in bytes, and as `NAME_scale` the factor [out, 1] of each of its rows.
    weights: Mapping[str, np.ndarray]

    def encode(self, text: str) -> np.ndarray:
        points = code_points(text)
        places = np.searchsorted(self.forms[:-1], points)
        return np.where(self.forms[places] == points, self.form_tokens[places], UNKNOWN).astype(np.int64)

    def gains(self, text: np.ndarray, places: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """The logits [M, K] of candidate tokens [M, K] for some places [M] in a text of tokens [N]."""
        windows = np.pad(text, FAR, constant_values=UNKNOWN)[places[:, None] + FAR + OFFSETS]
        embedded = self._rows("characters", windows)
        near = embedded[:, : 2 * NEAR].reshape(len(places), -1)
        states = np.hstack([near, embedded[:, 2 * NEAR :].mean(1)]) @ self._matrices["stem"]
        for layer in range(LAYERS):
            values, gates = np.hsplit(_standardized(states) @ self._matrices[f"gates{layer}"], 2)
            states += (values * np.maximum(gates, 0)) @ self._matrices[f"out{layer}"]
        wanted = _standardized(states) @ self._matrices["head"]
        return np.einsum("md,mkd->mk", wanted, self._rows("targets", candidates))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"forms": self.forms, "form_tokens": self.form_tokens, **self.weights}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        weights = dict(arrays)
        return cls(weights.pop("forms"), weights.pop("form_tokens"), weights)

    def _rows(self, name: str, rows: np.ndarray | slice) -> np.ndarray:
        return self.weights[name][rows] * self.weights[f"{name}_scale"][rows]

    @cached_property
    def _matrices(self) -> dict[str, np.ndarray]:
        names = ["stem", "head", *(f"{kind}{layer}" for kind in ("gates", "out") for layer in range(LAYERS))]
        return {name: self._rows(name, slice(None)).T for name in names}


def _standardized(states: np.ndarray) -> np.ndarray:
    return states / np.sqrt((states**2).mean(1, keepdims=True) + 1e-5)
