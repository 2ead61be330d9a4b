"""Finding each page in a transcript that has no page breaks, and pairing its characters with the page's glyphs."""

from typing import Literal, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from wenyuan.language.variants import fold
from wenyuan.records.han import UNENCODED

# Pages are found by runs of this many characters; a run that stands in more than _COMMONEST places says nothing.
_SEED = 4
_COMMONEST = 20
# A difference is trusted as a misreading if it is this short, and has _ANCHOR agreeing characters around it.
_LONGEST_MISREADING = 3
_ANCHOR = 4
# A page on which fewer glyphs agree than this is some other text.
_LEAST_AGREEMENT = 0.35


class Difference(NamedTuple):
    place: int  # in the reading
    scan: str
    transcript: str
    kind: Literal["variant", "differs", "only in scan", "only in transcript", "not aligned"]


class Alignment(NamedTuple):
    truth: str  # the stretch of the transcript that the page covers
    labels: dict[int, str]  # for places in the reading
    differences: list[Difference]
    start: int  # of that stretch


class Aligner:
    def __init__(self, transcript: str) -> None:
        self.transcript = transcript
        self._folded = fold(transcript)
        seeds = _seeds(self._folded)
        self._places = np.argsort(seeds, kind="stable")
        self._seeds = seeds[self._places]

    def align(self, reading: str) -> Alignment | None:
        folded = fold(reading)
        start, end = self._locate(folded)
        truth = self.transcript[start:end]
        blocks = list(Levenshtein.opcodes(folded, self._folded[start:end]))
        agreed = [block.src_end - block.src_start if block.tag == "equal" else 0 for block in blocks]
        if not truth or sum(size for size in agreed if size > 1) < _LEAST_AGREEMENT * len(reading):
            return None
        labels = dict[int, str]()
        differences = []
        beside = [0, *agreed, 0]
        for number, block in enumerate(blocks):
            scan = reading[block.src_start : block.src_end]
            text = truth[block.dest_start : block.dest_end]
            before, after = beside[number], beside[number + 2]
            anchored = before + after >= _ANCHOR and (before or number == 0) and (after or number == len(blocks) - 1)
            short = max(len(scan), len(text)) <= _LONGEST_MISREADING
            if block.tag == "equal" or (block.tag == "replace" and short and anchored):
                pairs = [(place, a, b) for place, (a, b) in enumerate(zip(scan, text, strict=True), block.src_start)]
                labels |= {
                    place: b for place, _, b in pairs if b != UNENCODED and (block.tag != "equal" or len(scan) > 1)
                }
                differences += [
                    Difference(*pair, "variant" if block.tag == "equal" else "differs")
                    for pair in pairs
                    if pair[1] != pair[2]
                ]
            elif scan and text or not short:
                differences.append(Difference(block.src_start, scan, text, "not aligned"))
            else:
                differences.append(
                    Difference(block.src_start, scan, text, "only in scan" if scan else "only in transcript")
                )
        return Alignment(truth, labels, differences, start)

    def _locate(self, folded: str) -> tuple[int, int]:
        """Each seed votes for where the page begins. The first and last near the winner mark its two ends."""
        seeds = _seeds(folded)
        ranges = zip(np.searchsorted(self._seeds, seeds), np.searchsorted(self._seeds, seeds, "right"), strict=True)
        votes = [
            (own, place - own)
            for own, (a, b) in enumerate(ranges)
            if b - a <= _COMMONEST
            for place in self._places[a:b].tolist()
        ]
        if not votes:
            return 0, 0
        owns, starts = np.array(votes).T
        ordered = np.sort(starts)
        support = np.searchsorted(ordered, starts + 3) - np.searchsorted(ordered, starts - 2)
        winner = starts[support.argmax()]
        near = (np.abs(starts - winner) < len(folded)) & (support >= min(support.max(), max(5, support.max() // 8)))
        first, last = (
            min(starts[near & (owns == own)], key=lambda start: abs(start - winner))
            for own in (owns[near][0], owns[near][-1])
        )
        return max(0, int(first)), int(last) + len(folded)


def _seeds(text: str) -> np.ndarray:
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    seeds = np.zeros(max(0, len(points) - _SEED + 1), np.uint64)
    for offset in range(_SEED):
        seeds = seeds * np.uint64(1_000_003) + points[offset : offset + len(seeds)]
    return seeds
