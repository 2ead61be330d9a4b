"""The network that punctuates classical Chinese, and the tokens that it reads."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from wenyuan.glyphs.recognizer import log_sum
from wenyuan.runtime.modelfile import read_arrays, write_arrays
from wenyuan.runtime.networks import session

# The network's classes are no mark, then these.
MARKS = "，。、；：？！"
# The tokens before those of the characters.
UNKNOWN, BOUNDARY, FIRST_CHARACTER = range(3)
# A long text is read in windows of this many characters, each with so many more on both sides.
_WINDOW = 2000
_CONTEXT = 64
LONGEST_TITLE = 12


class TitlePart(IntEnum):
    """Which part of a work's title a character is."""

    NONE = 0
    FIRST = 1
    INNER = 2
    LAST = 3
    WHOLE = 4


class Probabilities(NamedTuple):
    marks: np.ndarray  # [N, 1 + len(MARKS)]: of no mark and of each mark after each character
    titles: np.ndarray  # [N, len(TitlePart)]


@dataclass
class Vocabulary:
    """Every form of a character has its token, so a model does not depend on today's table of variants."""

    points: np.ndarray  # [F] sorted code points
    tokens: np.ndarray  # [F]
    pairs: np.ndarray  # [P] sorted `pair_keys` of the pairs of tokens that are common

    def encode(self, text: str) -> np.ndarray:
        """The tokens [len(text)]. A line break is a boundary."""
        points = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
        places = np.searchsorted(self.points[:-1], points)
        tokens = np.where(self.points[places] == points, self.tokens[places], UNKNOWN)
        return np.where(points == ord("\n"), BOUNDARY, tokens).astype(np.int32)

    def encode_pairs(self, tokens: np.ndarray) -> np.ndarray:
        """For each token, the number from 1 of the pair that it begins, or 0."""
        keys = pair_keys(tokens)
        places = np.searchsorted(self.pairs[:-1], keys)
        return np.where(self.pairs[places] == keys, places + 1, 0).astype(np.int32)


def pair_keys(tokens: np.ndarray) -> np.ndarray:
    return tokens.astype(np.uint32) << 16 | np.r_[tokens[1:], BOUNDARY].astype(np.uint32)


@dataclass
class Punctuator:
    vocabulary: Vocabulary
    graph: bytes  # ONNX, from `tokens` and `pairs` [1, N] to logits [1, N, 1 + len(MARKS) + len(TitlePart)]

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = read_arrays(path, "punctuating")[1]
        return cls(Vocabulary(arrays["points"], arrays["tokens"], arrays["pairs"]), arrays["graph"].tobytes())

    def save(self, path: Path) -> None:
        write_arrays(path, "punctuating", {}, vars(self.vocabulary) | {"graph": np.frombuffer(self.graph, np.uint8)})

    @cached_property
    def _session(self) -> Any:
        return session(self.graph)

    def probabilities(self, paragraph: str) -> Probabilities:
        """For an unpunctuated paragraph."""
        tokens = self.vocabulary.encode(f"\n{paragraph}\n")
        pairs = self.vocabulary.encode_pairs(tokens)
        parts = []
        for start in range(0, len(tokens), _WINDOW):
            seen = slice(max(0, start - _CONTEXT), start + _WINDOW + _CONTEXT)
            logits = self._session.run(None, {"tokens": tokens[None, seen], "pairs": pairs[None, seen]})[0][0]
            parts.append(logits[start - seen.start :][:_WINDOW])
        heads = np.split(np.concatenate(parts)[1:-1], [1 + len(MARKS)], axis=1)
        return Probabilities(*(np.exp(logits - log_sum(logits)) for logits in heads))


@cache
def shipped_punctuator() -> Punctuator:
    return Punctuator.load(Path(str(resources.files("wenyuan.data"))) / "models" / "punctuator.npz")
