"""Adding punctuation to classical Chinese. No character is ever changed."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from wenyuan.edition.punctuator import LONGEST_TITLE, MARKS, TitlePart, shipped_punctuator
from wenyuan.records.han import HAN, UNENCODED, characters_of

# A break is put where it is at least this probable. The threshold with the best F1 lies near half of that F1.
_LIKELY = 0.45
_LIKELY_TITLE = 0.3
_FINAL = [1 + MARKS.index(mark) for mark in "。？！"]
# Between marks, a stretch is bare if it is longer than so many of the text's usual clauses, and than any clause is.
# In a short text, a third of it counts as that.
_CLAUSES = 2.5
_LONG_CLAUSE = 12
_LONGEST_CLAUSE = 26
# A reader dots a text here and there, and some dots are missed.
_LONGEST_DOTTED = 6
# Dots are few if there is less than one in so many characters. No break can be where it is less probable than this.
_RARE_DOTS = 30
_IMPOSSIBLE = 0.05
_DIGITS = "〇○一二三四五六七八九"
_NOTE_SIGN = re.compile(r"(?:[①-⑳㊀-㊉⑴-⒇⁰¹²³⁴-⁹]|[\[〔][\d〇一二三四五六七八九十]{1,3}[\]〕])+")
_CHINESE = re.compile(f"[{HAN}{UNENCODED}〇□⿰-⿿]")
_OPENING = frozenset("「『（《〈“‘(")
_SPACE = re.compile(r"\s")
_LINE_END = re.compile("(\r\n|[\n\r\x0b\x0c\x85\u2028\u2029])")


class Added(NamedTuple):
    """The punctuation before a character, and after it."""

    opening: str = ""
    mark: str = ""


def punctuate(text: str) -> str:
    """Punctuate classical Chinese in any forms, a paragraph a line. Marks that it has are kept."""
    paragraphs = [characters_of(part) for part in _LINE_END.split(text)]
    marked = (pair for own in paragraphs for pair in zip(own, added_marks(own), strict=True))
    return "".join(added.opening + character + added.mark for character, added in marked)


def added_marks(characters: Sequence[str], dotted: Collection[int] = ()) -> list[Added]:
    """For each character of a paragraph. A circle or a dot stands by the `dotted` ones."""
    added = [Added()] * len(characters)
    signs = _note_signs(characters)
    places = [
        place
        for place, each in enumerate(characters)
        if (each[0].isalnum() or _CHINESE.match(each)) and place not in signs
    ]
    if not any(_CHINESE.match(characters[place]) for place in places):
        return added
    text = "".join(characters[place][0] for place in places)
    marks, titles = shipped_punctuator().probabilities(text)
    breaks = 1 - marks[:, 0]
    marks[-1] *= np.isin(np.arange(marks.shape[1]), _FINAL)
    # A mark follows the sign of a note.
    ends = [next(each for each in range(place, len(characters)) if each + 1 not in signs) for place in places]
    is_printed = np.array([_is_punctuated(characters, end) for end in ends])
    is_dotted = _dots(np.isin(places, list(dotted)), breaks)
    is_bare = _bare(is_printed, is_dotted)
    is_break = is_dotted | (is_bare & (breaks > _LIKELY) & ~_in_numbers(text))
    is_break[-1] |= is_bare[-1]
    for first, last in [] if "《" in characters else _whole_titles(titles, places, is_dotted, is_bare):
        is_break[first:last] = False
        added[places[first]] = Added("《")
        added[places[last]] = added[places[last]]._replace(mark="》")
    for number in np.flatnonzero(is_break).tolist():
        end = ends[number]
        if _has_room(characters, end):
            added[end] = added[end]._replace(mark=added[end].mark + MARKS[marks[number, 1:].argmax()])
    return added


def _note_signs(characters: Sequence[str]) -> set[int]:
    spelled = "".join(each[0] for each in characters)
    return {place for sign in _NOTE_SIGN.finditer(spelled) for place in range(*sign.span())}


def _dots(is_dotted: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """A dot where no break can be belongs to the next character, if one can be there; or, among few, is a speck."""
    is_odd = is_dotted & (breaks < _IMPOSSIBLE)
    is_early = is_odd & np.r_[breaks[1:] > _LIKELY, False]
    if is_dotted.sum() * _RARE_DOTS < len(is_dotted):
        return is_dotted & ~is_odd
    return (is_dotted & ~is_early) | np.roll(is_early, 1)


def _bare(is_printed: np.ndarray, is_dotted: np.ndarray) -> np.ndarray:
    """Which characters stand in a stretch that the text leaves without its marks."""
    ends = np.flatnonzero(is_printed | is_dotted) + 1
    lengths = np.sort(np.diff(ends, prepend=0))
    usual = median(lengths[:-1].tolist() or [0])
    clause = np.clip(len(is_printed) / 3, _LONG_CLAUSE, _LONGEST_CLAUSE)
    longest = max(clause, _CLAUSES * usual) if is_printed.any() else _LONGEST_DOTTED
    is_bare = np.ones(len(is_printed), bool)
    for start, end in pairwise([0, *ends.tolist()]):
        is_bare[start:end] = end - start > longest
    return is_bare


def _in_numbers(text: str) -> np.ndarray:
    """After which characters a number that is written digit by digit, as 二〇〇三 is, goes on."""
    is_inside = np.zeros(len(text), bool)
    for number in re.finditer(f"[{_DIGITS}]{{3,}}|[一二三四五六七八九][〇○]", text):
        if re.search("[〇○]", number[0]) or text[number.end() :].startswith("年"):
            is_inside[number.start() : number.end() - (text[number.end() : number.end() + 1] not in "年月日")] = True
    return is_inside


def _whole_titles(
    probabilities: np.ndarray, places: Sequence[int], is_dotted: np.ndarray, is_bare: np.ndarray
) -> Iterator[tuple[int, int]]:
    """The titles that stand in bare text, and that no sign or dot interrupts."""
    for first, last in _titles(probabilities):
        is_unbroken = places[last] - places[first] == last - first and not is_dotted[first:last].any()
        if is_unbroken and is_bare[first : last + 1].all():
            yield first, last


def _titles(probabilities: np.ndarray) -> list[tuple[int, int]]:
    """The first and last character of each title. A span is as probable as its least probable part."""
    spans = [
        (probabilities[place, TitlePart.WHOLE], place, place)
        for place in np.flatnonzero(probabilities[:, TitlePart.WHOLE] > _LIKELY_TITLE).tolist()
    ]
    for first in np.flatnonzero(probabilities[:, TitlePart.FIRST] > _LIKELY_TITLE).tolist():
        least = probabilities[first, TitlePart.FIRST]
        for last in range(first + 1, min(len(probabilities), first + LONGEST_TITLE)):
            spans.append((min(least, probabilities[last, TitlePart.LAST]), first, last))
            least = min(least, probabilities[last, TitlePart.INNER])
    titles = []
    taken = set[int]()
    for probability, first, last in sorted(spans, reverse=True):
        if probability > _LIKELY_TITLE and taken.isdisjoint(range(first, last + 1)):
            titles.append((first, last))
            taken.update(range(first, last + 1))
    return titles


def _is_punctuated(characters: Sequence[str], place: int) -> bool:
    """Whether a break is printed after a character, perhaps after a closing bracket."""
    for each in characters[place + 1 : place + 4]:
        if each in MARKS or each in ",.;:?!…—":
            return True
        if each[0].isalnum():
            break
    return False


def _has_room(characters: Sequence[str], place: int) -> bool:
    """Whether a mark may follow: not within a Latin word or a number, and not beside punctuation."""
    ahead = (characters[each] for each in range(place + 1, len(characters)))
    following = next((each for each in ahead if not _SPACE.match(each)), " ")
    if unicodedata.category(following[0]).startswith("P") and following not in _OPENING:
        return False
    is_latin = characters[place].isascii() and characters[place].isalnum()
    return not is_latin or bool(_CHINESE.match(following))
