"""From the line reader's classes to the characters of a line: whole words, true spaces, and narrow or wide marks."""

import re
from itertools import pairwise

import numpy as np

from wenyuan.layout.typeset.outputs import CLASSES, CLOSING, HAN, OPENING

# Within a word, it costs so many nats to go from a digit, a small letter or a capital (rows) to each (columns).
_CHANGE_COSTS = np.array([[0, 2, 2], [2.5, 0, 3], [1.5, 0.3, 0]])
_KINDS = [
    [label for label, each in enumerate(CLASSES) if each.isascii() and test(each)]
    for test in (str.isdigit, str.islower, str.isupper)
]
_WORD = re.compile("[0-9A-Za-z]{2,}")
_SURE = 0.98
# The two cases of these letters differ only in size, so the other is never less likely than this share of one.
_TWINS = [CLASSES.index(each.swapcase() if each in "cosvwxzCOSVWXZ" else each) for each in CLASSES]
_OTHER_CASE = 0.3
_DASH = CLASSES.index("—")
_BRACKETS = [
    (CLASSES.index(opening), CLASSES.index(closing)) for opening, closing in zip(OPENING, CLOSING, strict=True)
]
# What looks like a Han glyph is the other half of a dash, or of a pair of brackets, if that is so probable.
_OTHER_HALF = 0.02
_WIDE = dict(zip(",:;!?()~", "，：；！？（）～", strict=True))
# A mark is narrow inside Latin text, and a stop also inside a number.
_NARROW_STOP = re.compile(r"(?<=[A-Za-z.)\]])[,:;!?](?=[ 0-9A-Za-z])|(?<=\d)[,:](?=\d)")
_NARROW_BRACKETS = re.compile(rf"(?<=[A-Za-z ])\([^(){HAN}]*\)")
_SPACE = re.compile("(?<=[!-~À-ǜ’”]) (?=[!-~À-ǜ‘“])")


def spell(probabilities: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The character of each item of a line, and its probability [N]. That of a stray space is empty."""
    labels = probabilities.argmax(1)
    for word in _WORD.finditer(_text(labels)):
        own = probabilities[word.start() : word.end()]
        if own.max(1).min() < _SURE or not (word[0].islower() or word[0].isdigit()):
            labels[word.start() : word.end()] = _likeliest_word(np.maximum(own, _OTHER_CASE * own[:, _TWINS]))
    # Half of a dash looks like 一, but stands beside its other half.
    for pair in re.finditer(f"(?<!—)—({HAN})|({HAN})—(?!—)", _text(labels)):
        place = pair.start(pair.lastindex or 0)
        labels[place] = _DASH if probabilities[place, _DASH] > _OTHER_HALF else labels[place]
    _pair_brackets(labels, probabilities)
    text = _text(labels)
    characters = _in_their_widths(text)
    spaces = {space.start() for space in _SPACE.finditer(text)}
    for place in (place for place, each in enumerate(text) if each == " " and place not in spaces):
        characters[place] = ""
    return characters, probabilities[np.arange(len(labels)), labels]


def _text(labels: np.ndarray) -> str:
    return "".join(CLASSES[label] for label in labels.tolist())


def _pair_brackets(labels: np.ndarray, probabilities: np.ndarray) -> None:
    """Give each lone bracket its other half, if one of the Han glyphs on that side may be it."""
    for opening, closing in _BRACKETS:
        places = np.flatnonzero((labels == opening) | (labels == closing)).tolist()
        for before, after in pairwise([-1, *places, len(labels)]):
            is_opened = before >= 0 and labels[before] == opening
            is_closed = after < len(labels) and labels[after] == closing
            if is_opened == is_closed:
                continue
            lacking = closing if is_opened else opening
            between = slice(before + 1, after)
            as_bracket = probabilities[between, lacking] * (labels[between] == CLASSES.index(HAN))
            if as_bracket.max(initial=0) > _OTHER_HALF:
                labels[between.start + as_bracket.argmax()] = lacking


def _likeliest_word(probabilities: np.ndarray) -> list[int]:
    """The classes of a word's signs, by Viterbi's algorithm over their kinds. This tells 0 from O, and 1 from l."""
    best = np.array([np.take(kind, probabilities[:, kind].argmax(1)) for kind in _KINDS]).T
    costs = -np.log(np.take_along_axis(probabilities, best, 1) + 1e-9)
    totals = costs[0]
    paths = [[kind] for kind in range(len(_KINDS))]
    for own in costs[1:]:
        steps = totals[:, None] + _CHANGE_COSTS
        paths = [[*paths[before], kind] for kind, before in enumerate(steps.argmin(0))]
        totals = steps.min(0) + own
    return [best[place, kind] for place, kind in enumerate(paths[totals.argmin()])]


def _in_their_widths(text: str) -> list[str]:
    if HAN not in text and "。" not in text:
        return list(text)
    narrow = {stop.start() for stop in _NARROW_STOP.finditer(text)}
    narrow |= {place for pair in _NARROW_BRACKETS.finditer(text) for place in range(*pair.span())}
    return [each if place in narrow else _WIDE.get(each, each) for place, each in enumerate(text)]
