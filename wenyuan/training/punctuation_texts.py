"""Punctuated texts as the tokens and marks from which the punctuator learns."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wenyuan.edition.punctuator import FIRST_CHARACTER, LONGEST_TITLE, MARKS, TitlePart, Vocabulary, pair_keys
from wenyuan.io.files import read_text
from wenyuan.language.variants import fold_for_search, search_folding
from wenyuan.records.errors import InputError
from wenyuan.training.glosses import glosses

# A character or a pair that is rarer than this is not learned.
_FEWEST_CHARACTERS = 8
_FEWEST_PAIRS = 14
# An edition with less than one title mark in so many characters does not set them, and says nothing of titles.
_RAREST_TITLES = 8000
_PARAGRAPHS_A_GLOSS = 12
UNSTATED = -1
_NEITHER_TEXT_NOR_MARK = re.compile(f"[^\\w{MARKS}《》\n]")
_NEITHER_TEXT_NOR_TITLE = re.compile(f"[{MARKS}]")
_TITLE = re.compile(f"《([^《》\n]{{1,{LONGEST_TITLE}}})》")


class PunctuatedText(NamedTuple):
    vocabulary: Vocabulary
    tokens: np.ndarray  # [N]: paragraphs in a shuffled order, with a boundary between them
    pairs: np.ndarray  # [N]
    marks: np.ndarray  # [N]: 0, or the place from 1 in MARKS of the mark after each
    titles: np.ndarray  # [N]: each one's `TitlePart`, or UNSTATED


def read_punctuated(folder: Path) -> PunctuatedText:
    """From text files of a paragraph a line."""
    sets_titles: dict[str, bool] = {}
    for path in sorted(folder.glob("*.txt")):
        work = fold_for_search(_NEITHER_TEXT_NOR_MARK.sub("", read_text(path)))
        sets_titles |= dict.fromkeys(filter(None, work.split("\n")), work.count("《") * _RAREST_TITLES > len(work))
    if not sets_titles:
        raise InputError(f"{folder} holds no .txt files with text")
    rng = np.random.default_rng(0)
    notes = glosses(list(sets_titles), len(sets_titles) // _PARAGRAPHS_A_GLOSS, rng)
    sets_titles |= dict.fromkeys(map(fold_for_search, notes), False)
    paragraphs = list(sets_titles)
    rng.shuffle(paragraphs)
    titles = np.concatenate([[TitlePart.NONE], *(_title_parts(each, sets_titles[each]) for each in paragraphs)])

    whole = re.sub("[《》]", "", "\n".join(["", *paragraphs, ""]))
    points = np.frombuffer(whole.encode("utf-32-le"), np.uint32)
    classes = np.select([points == ord(mark) for mark in MARKS], range(1, len(MARKS) + 1)).astype(np.int8)
    text = points[classes == 0].tobytes().decode("utf-32-le")
    vocabulary = _characters(text)
    tokens = vocabulary.encode(text)
    keys, counts = np.unique(pair_keys(tokens), return_counts=True)
    vocabulary.pairs = keys[counts >= min(_FEWEST_PAIRS, counts.max())]
    marks = np.roll(classes, -1)[classes == 0]
    return PunctuatedText(vocabulary, tokens, vocabulary.encode_pairs(tokens), marks, titles.astype(np.int8))


def _title_parts(paragraph: str, sets_titles: bool) -> np.ndarray:
    """For each character of a paragraph, and for the boundary after it."""
    parts = list[int]()
    for number, piece in enumerate(_TITLE.split(_NEITHER_TEXT_NOR_TITLE.sub("", paragraph))):
        length = len(re.sub("[《》]", "", piece))
        if number % 2 == 0:
            parts += [TitlePart.NONE if sets_titles else UNSTATED] * length
        elif length == 1:
            parts.append(TitlePart.WHOLE)
        else:
            parts += [TitlePart.FIRST, *[TitlePart.INNER] * (length - 2), TitlePart.LAST]
    return np.array([*parts, TitlePart.NONE], np.int8)


def _characters(text: str) -> Vocabulary:
    common = [character for character, count in Counter(text).most_common() if count >= _FEWEST_CHARACTERS]
    if not common:
        raise InputError(f"the texts are too short: no character stands in them {_FEWEST_CHARACTERS} times")
    tokens = {ord(character): token for token, character in enumerate(common, FIRST_CHARACTER)}
    tokens |= {form: tokens[ord(head)] for form, head in search_folding().items() if ord(head) in tokens}
    points, numbers = np.array(sorted(tokens.items()), np.uint32).T
    return Vocabulary(points.copy(), numbers.astype(np.uint16), np.empty(0, np.uint32))
