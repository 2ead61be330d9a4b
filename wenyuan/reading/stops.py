"""Commas and full stops. Enlarged, they look like dirt or a piece of a stroke: only their size and place tell them."""

import numpy as np

from wenyuan.glyphs.recognizer import Recognizer, Scores, log_sum

# A glyph is small if neither side is longer than this, in ems.
SMALL_GLYPH = 0.45
# In nats, how much likelier a small glyph is to be a small character than the characters' priors say.
_FAVOUR = 3.0
_NEVER = -1e4


def with_stops(scores: Scores, embeddings: np.ndarray, is_small: np.ndarray, recognizer: Recognizer) -> Scores:
    """Offer the small characters to the small glyphs, and give them the probability of being no character at all."""
    stops = recognizer.small_classes
    if not (len(stops) and is_small.any()):
        return scores
    offered = scores.classes[is_small]
    offered_log_probs = scores.log_probs[is_small]
    stops = np.tile(stops, (len(offered), 1))
    logits = recognizer.logits(embeddings[is_small], np.c_[offered[:, :1], stops])
    by_shape = logits[:, 1:] - logits[:, :1] + offered_log_probs[:, :1] + _FAVOUR
    unclaimed = np.log(np.maximum(1e-9, 1 - np.exp(log_sum(offered_log_probs))))
    stop_log_probs = np.logaddexp(by_shape, unclaimed + by_shape - log_sum(by_shape))

    candidates = np.c_[stops, offered]
    candidate_log_probs = np.c_[stop_log_probs, np.where(np.isin(offered, stops), _NEVER, offered_log_probs)]
    candidate_log_probs -= np.maximum(0, log_sum(candidate_log_probs))
    best = np.argsort(-candidate_log_probs, axis=1, kind="stable")[:, : offered.shape[1]]
    classes = scores.classes.copy()
    log_probs = scores.log_probs.copy()
    classes[is_small] = np.take_along_axis(candidates, best, 1)
    log_probs[is_small] = np.take_along_axis(candidate_log_probs, best, 1)
    return scores._replace(classes=classes, log_probs=log_probs)
