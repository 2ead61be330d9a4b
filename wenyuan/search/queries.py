"""What a query asks for, and the code points by which text is searched."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

from wenyuan.language.variants import folding_of_all_forms
from wenyuan.records.errors import InputError
from wenyuan.records.han import UNENCODED, characters_of, is_description
from wenyuan.search.attributes import CODE_POINTS

# What folding makes of punctuation, and of the end of a document; and what stands for `?` in a query.
PASSED_OVER = 0
BARRIER = 1
ANY = 2
_LONGEST_QUERY = 1000


class Phrase(NamedTuple):
    term: int  # the number of that of which it is an alternative
    points: np.ndarray  # folded; a description, such as ⿰木目, is one 〓, as it is on a page
    descriptions: dict[int, str]  # by their places among those
    spelled: np.ndarray  # with the parts of each description, as a document has them


def parse(query: str) -> list[Phrase]:
    """A space divides terms, and | the alternatives of a term."""
    if len(query) > _LONGEST_QUERY:
        raise InputError(f"the query is past the limit of {_LONGEST_QUERY:,} characters")
    terms = re.sub(r"\s*[|｜]\s*", "|", query).split()
    phrases = [_phrase(number, each) for number, term in enumerate(terms) for each in term.split("|")]
    phrases = [phrase for phrase in phrases if (phrase.points > ANY).any()]
    if not phrases:
        raise InputError("the query holds no character to search for")
    return phrases


def _phrase(term: int, text: str) -> Phrase:
    characters = [each for each in characters_of(text) if is_description(each) or len(_points(each[0]))]
    descriptions = {place: each for place, each in enumerate(characters) if is_description(each)}
    on_page = "".join(UNENCODED if is_description(each) else each[0] for each in characters)
    return Phrase(term, _points(on_page), descriptions, _points(text))


def _points(text: str) -> np.ndarray:
    folded = (ANY if each == "?" else folding()[ord(each)] for each in text)
    return np.array([point for point in folded if point >= ANY], np.uint32)


@cache
def folding() -> np.ndarray:
    """For each code point, the one by which it is searched."""
    every = np.arange(CODE_POINTS, dtype=np.uint32)
    scripts = every[:0x20000].tobytes().decode("utf-32-le", "replace")
    for run in re.finditer(r"[^\w○〓\ue000-\uf8ff]+", scripts):
        every[run.start() : run.end()] = PASSED_OVER
    every[0xE0000:0xE1000] = PASSED_OVER
    for point in (*range(ord("A"), 0x530), *range(0xFF10, 0xFF5B)):
        if every[point]:
            every[point] = ord(chr(point - 0xFEE0 * (point > 0xFF00)).casefold()[0])
    for point, standard in folding_of_all_forms().items():
        every[point] = ord(standard)
    every[0] = BARRIER
    return every
