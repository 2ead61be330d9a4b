"""What the context network says of the doubtful glyphs, in so far as their text is prose."""

from typing import NamedTuple

import numpy as np

from wenyuan.language.context import ContextModel

# A glyph is in doubt if its best candidate is less likely than this.
_DOUBTFUL = 0.999
# So many sure glyphs of each text show how well the network knows its kind, each against so many other characters.
_WITNESSES = 256
_RIVALS = 31
_TRUSTS = np.linspace(0, 1, 11)
# A text of few glyphs is taken for prose, as if so many had borne that out.
_PRIOR_WITNESSES = 10


class Prose(NamedTuple):
    gains: np.ndarray  # [N, K]: by how many nats each candidate suits its context
    trust: np.ndarray  # [N]: how far each glyph's text is prose, from 0 to 1


def as_prose(tokens: np.ndarray, probabilities: np.ndarray, texts: np.ndarray, network: ContextModel) -> Prose:
    """For candidate tokens [N, K]. Glyphs of one number in `texts` [N] run on; those of -1 are signs."""
    prose = Prose(np.zeros(tokens.shape, np.float32), np.ones(len(tokens)))
    for text in np.unique(texts[texts >= 0]):
        rows = np.flatnonzero(texts == text)
        read = tokens[rows, probabilities[rows].argmax(1)]
        is_doubtful = probabilities[rows].max(1) < _DOUBTFUL
        if is_doubtful.any():
            prose.trust[rows] = trust = _trust(read, np.flatnonzero(~is_doubtful), network)
            doubtful = rows[is_doubtful]
            prose.gains[doubtful] = trust * network.gains(read, np.flatnonzero(is_doubtful), tokens[doubtful])
    return prose


def _trust(read: np.ndarray, sure: np.ndarray, network: ContextModel) -> float:
    """The factor on the network's logits by which it best tells sure glyphs from others of the same text.

    It is near 1 for prose, and near 0 for a list of names or the headwords of a dictionary.
    """
    witnesses = sure[:: len(sure) // _WITNESSES + 1]
    if not len(witnesses):
        return 1.0
    rivals = np.random.default_rng(0).choice(read, (len(witnesses), _RIVALS))
    logits = _TRUSTS[:, None, None] * network.gains(read, witnesses, np.c_[read[witnesses], rivals])
    surprise = (np.log(np.exp(logits).sum(2)) - logits[..., 0]).sum(1)
    return float(len(witnesses) * _TRUSTS[surprise.argmin()] + _PRIOR_WITNESSES) / (len(witnesses) + _PRIOR_WITNESSES)
