"""The words that show a reader why a text got its label, or what a cluster is about."""

import re

import numpy as np
import pyarrow as pa

from wenyuan.records.han import is_han

_FUNCTION_WORDS = re.compile(
    "an|and|are|as|at|be|but|by|for|from|had|has|have|he|her|his|in|is|it|its|not|of|on|or|she|that|the|their|they|"
    "this|to|was|we|were|which|will|with|you"
)


def telling_words(vocabulary: pa.Array, columns: np.ndarray, weights: np.ndarray, most: int) -> dict[str, float]:
    """The heaviest terms with their weights, as a reader would like them.

    Left out are punctuation, single letters, English function words, and parts of a term that is listed.
    """
    order = np.argsort(-weights, kind="stable")[: 30 * most]
    order = order[weights[order] > 0]
    terms = list(zip(vocabulary.take(columns[order]).to_pylist(), weights[order].tolist(), strict=True))
    words = [(term[2:], weight) for term, weight in terms if term[0] == "w" and len(term) > 3 and _is_telling(term[2:])]
    ngrams = [(term[2:], weight) for term, weight in terms if all(map(is_han, term[2:]))]
    listed: dict[str, float] = {}
    for word, weight in words + ngrams:
        if len(listed) < most and not any(word in other for other in listed):
            listed[word] = weight
    return dict(sorted(listed.items(), key=lambda pair: -pair[1]))


def _is_telling(word: str) -> bool:
    return word.isalnum() and not word.isdecimal() and not _FUNCTION_WORDS.fullmatch(word)
