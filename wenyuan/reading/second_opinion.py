"""How what a second reader made of a glyph counts for each of the first reader's candidates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wenyuan.language.ngrams import STEP, code_points
from wenyuan.language.variants import fold, fold_for_search
from wenyuan.models.reading import Model
from wenyuan.models.second_reader import SecondReader
from wenyuan.records.drafts import SecondReadings

# So many of its characters are added to those that the first reader offers.
_ADDED = 3
# It may see a simplified form where a traditional one stands. That counts for this share.
_OTHER_SCRIPT = 0.5
# No character is less likely than this by its account. One that it does not know is taken to be this likely.
_FLOOR = 5e-3
_UNKNOWN = 0.15
# It has seldom seen a character that costs the language more nats than this, and gives a commoner look-alike for it.
_RARE = 11.0
# Its log-probabilities count so much beside the first reader's scores. It is at home in the lines of modern pages.
_WEIGHT = 0.6
_WEIGHT_IN_LINES = 3.0


class SecondOpinion(NamedTuple):
    readings: SecondReadings  # [N]
    known: np.ndarray  # the code points that are `familiar`

    def gains(self, points: np.ndarray, is_typeset: np.ndarray) -> np.ndarray:
        """What it adds to the scores of candidates with these code points [N, K]."""
        weights = np.where(is_typeset, _WEIGHT_IN_LINES, _WEIGHT)[:, None]
        return weights * second_log_probs(points, self.readings, self.known)

    def support(self, points: np.ndarray) -> np.ndarray:
        """Its log-probability of one code point [N] for each glyph, or NaN where it did not see the glyph."""
        log_probs = second_log_probs(points[:, None], self.readings, self.known)[:, 0]
        return np.where(self.readings.are_seen, log_probs, np.nan)


def with_their_classes(offered: np.ndarray, second: SecondReadings, model: Model) -> np.ndarray:
    """The classes [N, K], of which the last give way to those of the second reader's best characters."""
    offered = offered.copy()
    seen = np.flatnonzero(second.are_seen)
    for rank in range(min(_ADDED, offered.shape[1] - 1)):
        theirs = np.array([model.labels.get(chr(point), -1) for point in second.points[seen, rank].tolist()], int)
        is_new = (theirs >= 0) & (offered[seen] != theirs[:, None]).all(1)
        offered[seen[is_new], -1 - rank] = theirs[is_new]
    return offered


def familiar(reader: SecondReader, model: Model) -> np.ndarray:
    """The code points that the second reader can be trusted to name when it sees them."""
    if model.language is None:
        return reader.points
    is_common = STEP * model.language.tables.unigram_costs[model.encoding.tokens] < _RARE
    return np.intersect1d(reader.points, model.points[is_common])


def second_log_probs(points: np.ndarray, second: SecondReadings, known: np.ndarray) -> np.ndarray:
    """Of candidates with these code points [N, K], by a reader that knows those [C]. They are 0 for a glyph unseen."""
    seen = np.flatnonzero(second.are_seen)
    ours, theirs = points[seen], second.points[seen]
    is_same = _folded(ours, fold)[:, :, None] == _folded(theirs, fold)[:, None]
    is_akin = _folded(ours, fold_for_search)[:, :, None] == _folded(theirs, fold_for_search)[:, None]
    shares = np.where(is_same, 1, _OTHER_SCRIPT * is_akin).astype(np.float32)
    floors = np.where(np.isin(_folded(ours, fold), _folded(known, fold)), _FLOOR, _UNKNOWN)
    log_probs = np.zeros(points.shape, np.float32)
    log_probs[seen] = np.log(np.einsum("nkr,nr->nk", shares, second.probabilities[seen]) + floors)
    return log_probs


def _folded(points: np.ndarray, folding: Callable[[str], str]) -> np.ndarray:
    distinct, places = np.unique(points, return_inverse=True)
    return code_points(folding("".join(map(chr, distinct.tolist()))))[places].reshape(points.shape)
