"""The steps that build the shipped line-element model, from drawn glyphs and real ones."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from wenyuan.glyphs.cutting import CUT_SIDE
from wenyuan.glyphs.ink import crop
from wenyuan.language.variants import fold
from wenyuan.models.reading import save_parts
from wenyuan.training import statistical
from wenyuan.training.glyph_table import read_glyphs
from wenyuan.training.shipped import Build, scribe_for
from wenyuan.training.synthesis.rescan import jostled, rescanned

CHARACTERS = 11_000
SHARDS = 24
# A character is drawn this many times, by the cube root of how often it stands in the texts.
_FEWEST_DRAWN = 30
_MOST_DRAWN = 200
_DRAWN_IF_SEEN_ONCE = 11
# A real glyph is shown this many times, and a book gives a character this many at most.
_REPEATS = 6
_MOST_REAL = 60
_PRIOR_POWER = 0.5
# So many of the commonest characters have two more classes, for glyphs that have lost their left or their right side.
# Each is fitted to this many, and is this many nats less likely than the whole character.
_TORN_CHARACTERS = 1000
_TORN_GLYPHS = 60
_TORN_COST = 1.5
_TORN_SHARES = 0.2, 0.5
# A book's glyphs stray further from their classes than drawn ones do.
_WARMER = 1.3
_FURTHER = 3


def spool_shard(build: Build, shard: int) -> Path:
    """Draw a share of the characters, as they would come back from a scan."""
    scribe, counts = scribe_for(build)
    own = np.array_split(_commonest(counts), SHARDS)[shard]
    rng = np.random.default_rng(shard)
    times = (_DRAWN_IF_SEEN_ONCE * np.cbrt(counts[own])).clip(_FEWEST_DRAWN, _MOST_DRAWN)
    labels = np.repeat(own, times.astype(int))
    drawn = scribe.glyphs(labels, rng)
    glyphs = [rescanned(glyph, drawn[rng.integers(len(drawn))], scribe.recipe.small_scans, rng) for glyph in drawn]
    names = [scribe.characters[label] for label in labels]
    return statistical.spool(build.work / f"mqdf-{shard}.npz", glyphs, names, "fuzzy", "nonlinear")


def spool_torn(build: Build) -> Path:
    """Draw common characters without one side. Their names end in the side that is lost."""
    scribe, counts = scribe_for(build)
    rng = np.random.default_rng(0)
    glyphs = []
    names = []
    for label in np.argsort(-counts, kind="stable")[:_TORN_CHARACTERS]:
        for number, glyph in enumerate(scribe.glyphs(np.full(2 * _TORN_GLYPHS, label), rng)):
            lost = max(1, int(glyph.shape[1] * rng.uniform(*_TORN_SHARES)))
            part = glyph[:, lost:] if number % 2 else glyph[:, :-lost]
            glyphs.append(jostled(crop(np.ascontiguousarray(part if part.any() else glyph)), rng))
            names.append(scribe.characters[label] + "><"[number % 2])
    return statistical.spool(build.work / "mqdf-torn.npz", glyphs, names, "fuzzy", "nonlinear")


def spool_book(build: Build, number: int) -> Path:
    """Take the glyphs of one of the build's real books."""
    scribe, counts = scribe_for(build)
    known = {scribe.characters[label] for label in _commonest(counts)}
    rng = np.random.default_rng(number)
    found: dict[str, list[np.ndarray]] = defaultdict(list)
    for character, glyph in read_glyphs(build.glyphs[number]):
        found[character if character in known else fold(character)].append(glyph)
    glyphs = list[np.ndarray]()
    names = list[str]()
    for character in sorted(found.keys() & known):
        own = found[character]
        rows = np.resize(rng.permutation(len(own)), min(_MOST_REAL, _REPEATS * len(own)))
        glyphs += [jostled(own[row], rng) for row in rows]
        names += [character] * len(rows)
    return statistical.spool(build.work / f"mqdf-book-{number}.npz", glyphs, names, "fuzzy", "nonlinear")


def build_mqdf(build: Build, shards: list[Path]) -> None:
    """Fit LDA and MQDF to the fuzzy line elements."""
    scribe, counts = scribe_for(build)
    fitted = statistical.fit_recognizer(shards, "fuzzy", "nonlinear", components=96, axes=8)
    label_of = {character: label for label, character in enumerate(scribe.characters)}
    labels = [label_of[name[0]] for name in fitted.characters]
    is_torn = np.array([len(name) > 1 for name in fitted.characters])
    log_priors = _PRIOR_POWER * np.log((counts[labels] + 2) / (counts.max() + 2)) - _TORN_COST * is_torn
    extents = scribe.extents()[labels]
    extents[is_torn, 0] *= 1 - np.mean(_TORN_SHARES)
    recognizer = replace(
        fitted,
        characters=[name[0] for name in fitted.characters],
        log_priors=log_priors.astype(np.float32),
        extents=extents.astype(np.float16),
        cut_side=CUT_SIDE,
        temperature=_WARMER * fitted.temperature,
        rejection=fitted.rejection + _FURTHER * fitted.temperature,
    )
    save_parts(build.out / f"{build.name}-mqdf.npz", recognizer)


def _commonest(counts: np.ndarray) -> np.ndarray:
    return np.sort(np.argsort(-counts, kind="stable")[:CHARACTERS])
