"""Whether the text of a block runs on from line to line, as it does not if two columns were read straight across."""

import numpy as np

from wenyuan.layout.lines import Lines
from wenyuan.models.reading import Model
from wenyuan.reading.direction import gains_after
from wenyuan.records.page import BLOCK_KINDS

# Before its language is looked at, the log-odds that a block's lines are out of order.
_PRIOR_LOG_ODDS = -6.0
# Half of such a block's glyphs then count as misplaced.
_MISPLACED_SHARE = 0.5
# Only prose runs on: a stretch of so many glyphs, with a sign among them. A page's habits show in so many pairs.
_SHORTEST_PROSE = 7
_FEWEST_PAIRS = 40
# Pairs that are this far apart stand for unrelated ones.
_FAR = 7


def order_doubts(lines: Lines, classes: np.ndarray, is_sign: np.ndarray, model: Model) -> np.ndarray:
    """The probability [N] that each glyph of a typeset page is out of its order, given its likeliest class [N]."""
    gains = gains_after(classes, model)
    is_pair = ~is_sign[:-1] & ~is_sign[1:]
    is_within = is_pair & (np.diff(lines.run) == 0)
    if is_within.sum() < _FEWEST_PAIRS or not gains.any():
        return np.zeros(len(classes))
    glyphs = classes[~is_sign]
    unrelated = gains_after(np.column_stack([glyphs, np.roll(glyphs, _FAR)]).ravel(), model)[::2].mean()
    related = gains[is_within].mean()
    spread = gains[is_within].std()

    is_prose = (np.bincount(lines.run) >= _SHORTEST_PROSE) & (np.bincount(lines.run, is_sign) > 0)
    is_joint = is_pair & ~is_within & (np.diff(lines.block) == 0) & is_prose[lines.run[:-1]]
    is_joint &= lines.kind[:-1] == BLOCK_KINDS.index("text")
    evidence = ((gains - related) ** 2 - (gains - unrelated) ** 2) / (2 * spread**2)
    log_odds = _PRIOR_LOG_ODDS + np.bincount(lines.block[:-1], evidence * is_joint, lines.block.max() + 1)
    is_judged = np.bincount(lines.block[:-1], is_joint, len(log_odds)) > 0
    return (_MISPLACED_SHARE * is_judged / (1 + np.exp(-log_odds.clip(-30, 30))))[lines.block]
