"""The probability that a reading is right, in whichever variant form.

Shape, language and votes share much of their evidence, so the probability that they give together is far too sure.
The weights here are those of a logistic regression, fitted to the readings of eight books.
"""

import numpy as np

from wenyuan.glyphs.recognizer import Scores
from wenyuan.reading.neighbours import Neighbours

# Of the log-odds by all the evidence and by shape alone, and of the neighbours that were read otherwise.
_WEIGHTS = np.array([0.21, 0.28, -0.35])
_BIAS = 0.06
# The same for a glyph that a second reader saw, and then of the log-odds by that.
_SECONDED_WEIGHTS = np.array([0.18, 0.12, -0.33, 0.11])
_SECONDED_BIAS = -0.03


def calibrated(
    probabilities: np.ndarray,
    classes: np.ndarray,
    shapes: Scores,
    neighbours: Neighbours,
    name_of: np.ndarray,
    second: np.ndarray | None,
) -> np.ndarray:
    """Confidences [N] in the classes [N] to which decoding gave these probabilities [N].

    `name_of` has a number for each class, which the forms of one character share. `second` [N] is a second reader's
    log-probability of each class, or NaN where it did not see the glyph.
    """
    names = name_of[classes]
    by_shape = (np.exp(shapes.log_probs) * (name_of[shapes.classes] == names[:, None])).sum(1)
    dissent = (neighbours.weights * (names[neighbours.rows] != names[:, None])).sum(1)
    signs = np.c_[_log_odds(probabilities), _log_odds(by_shape), np.log1p(3 * dissent)]
    log_odds = signs @ _WEIGHTS + _BIAS
    if second is not None:
        seconded = np.c_[signs, _log_odds(np.exp(second))] @ _SECONDED_WEIGHTS + _SECONDED_BIAS
        log_odds = np.where(np.isnan(second), log_odds, seconded)
    return 1 / (1 + np.exp(-log_odds))


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    probabilities = probabilities.clip(1e-3, 1 - 1e-6)
    return np.log(probabilities / (1 - probabilities))
