"""Punctuated texts as the tokens and marks from which the punctuator learns."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wenyuan.edition.punctuator import FIRST_CHARACTER, MARKS, Vocabulary, pair_keys
from wenyuan.io.files import read_text
from wenyuan.language.variants import fold_for_search, search_folding
from wenyuan.records.errors import InputError

# A character or a pair that is rarer than this is not learned.
_FEWEST_CHARACTERS, _FEWEST_PAIRS = 8, 14
_NEITHER_TEXT_NOR_MARK = re.compile(f"[^\\w{MARKS}\n]")


class PunctuatedText(NamedTuple):
    vocabulary: Vocabulary
    tokens: np.ndarray  # [N]: paragraphs in a shuffled order, with a boundary between them
    pairs: np.ndarray  # [N]
    marks: np.ndarray  # [N]: 0, or the place from 1 in MARKS of the mark after each


def read_punctuated(folder: Path) -> PunctuatedText:
    """From text files of a paragraph a line."""
    whole = _NEITHER_TEXT_NOR_MARK.sub("", "\n".join(map(read_text, sorted(folder.glob("*.txt")))))
    paragraphs = list(dict.fromkeys(filter(None, fold_for_search(whole).split("\n"))))
    if not paragraphs:
        raise InputError(f"{folder} holds no .txt files with text")
    np.random.default_rng(0).shuffle(paragraphs)
    points = np.frombuffer("\n".join(["", *paragraphs, ""]).encode("utf-32-le"), np.uint32)
    classes = np.select([points == ord(mark) for mark in MARKS], range(1, len(MARKS) + 1)).astype(np.int8)
    text = points[classes == 0].tobytes().decode("utf-32-le")
    vocabulary = _characters(text)
    tokens = vocabulary.encode(text)
    keys, counts = np.unique(pair_keys(tokens), return_counts=True)
    vocabulary.pairs = keys[counts >= min(_FEWEST_PAIRS, counts.max())]
    return PunctuatedText(vocabulary, tokens, vocabulary.encode_pairs(tokens), np.roll(classes, -1)[classes == 0])


def _characters(text: str) -> Vocabulary:
    common = [character for character, count in Counter(text).most_common() if count >= _FEWEST_CHARACTERS]
    if not common:
        raise InputError(f"the texts are too short: no character stands in them {_FEWEST_CHARACTERS} times")
    tokens = {ord(character): token for token, character in enumerate(common, FIRST_CHARACTER)}
    tokens |= {form: tokens[ord(head)] for form, head in search_folding().items() if ord(head) in tokens}
    points, numbers = np.array(sorted(tokens.items()), np.uint32).T
    return Vocabulary(points.copy(), numbers.astype(np.uint16), np.empty(0, np.uint32))
