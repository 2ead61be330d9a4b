"""The parts of a document that a classifier learns from, and that vote on its label."""

import numpy as np

# A document that is longer than this is a work, of which a classifier should know any few pages.
LONGEST_WHOLE = 5000
_LENGTH = 1000
_MOST_LEARNED = 40
_MOST_VOTING = 200
# An excerpt is about as long as a headline, and is taken from a document that is many times that.
_EXCERPT = 24
_SHORTEST_EXCERPTED = 200


def voting_passages(text: str, most: int = _MOST_VOTING) -> list[str]:
    """The text itself, or passages spread evenly over it."""
    if len(text) <= LONGEST_WHOLE:
        return [text]
    starts = np.linspace(0, len(text) - _LENGTH, min(most, len(text) // _LENGTH)).astype(int)
    return [text[start : start + _LENGTH] for start in starts.tolist()]


def training_passages(text: str) -> list[str]:
    """With an excerpt of the opening, so that shortness is no sign of the class whose documents are shortest."""
    passages = voting_passages(text, _MOST_LEARNED)
    if len(text) > _SHORTEST_EXCERPTED:
        passages.append(text[:_EXCERPT])
    return passages
