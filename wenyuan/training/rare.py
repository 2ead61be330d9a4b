"""Giving a trained network the rare characters. There are too many to train on, and each needs only a prototype.

A character's prototype is close to a linear function of the mean embedding of a few of its glyphs. That function is
fitted on the characters that were trained, and applied to the others.
"""

import bz2
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from wenyuan.glyphs.neural import NeuralRecognizer, unit
from wenyuan.glyphs.products import ByteVectors
from wenyuan.language.variants import variant_groups
from wenyuan.training.synthesis.recipes import Recipe
from wenyuan.training.synthesis.scribe import Scribe
from wenyuan.training.synthesis.shapes import find_file

_BASIC_BLOCK = range(0x4E00, 0xA000)
_EXTENSION_A = range(0x3400, 0x4DC0)
# Unihan's sources for the Kangxi Dictionary and for the Siku Quanshu.
_OLD_BOOKS = "GKX", "G4K"
_GLYPHS_EACH = 4
# The function is fitted on so many characters, spread over all but the commonest, whose glyphs are partly real.
_FITTED = 4000
_COMMONEST = 1000
_RIDGE = 0.3
# An untrained character is taken to be this many nats rarer than the rarest that was trained.
_RARER = 0.7


def rare_inventory(name: str, sources: Path) -> list[str]:
    """The basic block; for old books, Extension A too, and the later forms that they and the variant table have."""
    points = set(_BASIC_BLOCK)
    if name == "classical":
        lines = bz2.decompress(find_file("Unihan_IRGSources.txt.bz2", sources).read_bytes()).decode().splitlines()
        fields = (line.split("\t") for line in lines if "\tkIRG_GSource\t" in line)
        points |= {int(point[2:], 16) for point, _, source in fields if source.startswith(_OLD_BOOKS)}
        points |= {*_EXTENSION_A, *map(ord, "".join(variant_groups()))}
    # Compatibility ideographs are drawn exactly as the characters that they repeat.
    return [chr(point) for point in sorted(points) if not (0xF900 <= point < 0xFB00 or 0x2F800 <= point < 0x30000)]


def with_rare_characters(
    recognizer: NeuralRecognizer, characters: Sequence[str], recipe: Recipe, sources: Path, cache: Path
) -> NeuralRecognizer:
    """A copy that also knows those of these characters that the recipe's fonts have."""
    number = {character: label for label, character in enumerate(recognizer.characters)}
    trained = np.argsort(-recognizer.log_priors, kind="stable")[min(_COMMONEST, len(number) // 2) :]
    fitted = [recognizer.characters[label] for label in trained[:: len(trained) // _FITTED + 1]]
    scribe = Scribe(recipe, fitted + [each for each in characters if each not in number], sources, cache)
    means = _mean_embeddings(recognizer, scribe)
    is_new = np.array([character not in number for character in scribe.characters])
    known = means[~is_new]
    wanted = recognizer.prototypes[[number[each] for each in scribe.characters if each in number]]
    mapping = np.linalg.solve(known.T @ known + _RIDGE * np.eye(known.shape[1]), known.T @ wanted)
    # Each is made as long as lets a glyph come as near to it as to a trained prototype.
    length = (known * wanted).sum() / (known * unit(known @ mapping)).sum()
    priors = np.full(is_new.sum(), recognizer.log_priors.min() - _RARER, np.float32)
    return replace(
        recognizer,
        characters=recognizer.characters + [each for each in scribe.characters if each not in number],
        prototypes=ByteVectors.of(np.r_[recognizer.prototypes[:], length * unit(means[is_new] @ mapping)]),
        log_priors=np.r_[recognizer.log_priors, priors],
        extents=np.r_[recognizer.extents, scribe.extents()[is_new]].astype(np.float16),
    )


def _mean_embeddings(recognizer: NeuralRecognizer, scribe: Scribe) -> np.ndarray:
    rng = np.random.default_rng(0)
    means = []
    for labels in np.array_split(np.arange(len(scribe.characters)), len(scribe.characters) // 128 + 1):
        glyphs = [
            scribe.glyph(label, rng, turn=turn / _GLYPHS_EACH) for label in labels for turn in range(_GLYPHS_EACH)
        ]
        means.append(recognizer.embed_glyphs(glyphs).reshape(len(labels), _GLYPHS_EACH, -1).mean(1))
    return unit(np.concatenate(means))
