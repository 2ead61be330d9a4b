"""Adding characters to a trained network. Each needs only a prototype: the mean embedding of some of its glyphs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from wenyuan.glyphs.neural import NeuralRecognizer
from wenyuan.models.reading import Model
from wenyuan.records.errors import InputError, ModelError
from wenyuan.training.sets import labelled, read_set
from wenyuan.training.synthesis.inking import inked
from wenyuan.training.synthesis.shapes import Font, draw_fields

_SAMPLES_A_CHARACTER = 48


def from_font(path: Path, characters: Sequence[str]) -> Iterator[tuple[str, np.ndarray]]:
    """Varied samples of each character that the font has."""
    from fontTools.ttLib import TTLibError

    try:
        fields = draw_fields(Font(path.name), path, characters)
    except (TTLibError, OSError) as error:
        raise InputError(f"{path} cannot be read as a font: {error}") from error
    rng = np.random.default_rng(0)
    for character, field in fields.items():
        for looseness, weight, wear in rng.random((_SAMPLES_A_CHARACTER, 3)):
            yield character, inked(field, 48, looseness, 0.7 * weight, wear, rng)


def from_samples(glyph_set: Path, characters: Sequence[str]) -> Iterator[tuple[str, np.ndarray]]:
    return ((str(sample.char), sample.glyph()) for sample in labelled(read_set(glyph_set)) if sample.char in characters)


def network_of(model: Model) -> NeuralRecognizer:
    if not isinstance(model.recognizer, NeuralRecognizer):
        raise ModelError("this needs a model with a network, such as classical or modern; MQDF is retrained instead")
    return model.recognizer


def add_characters(model: Model, glyphs: Sequence[tuple[str, np.ndarray]]) -> Model:
    recognizer = network_of(model)
    names = np.array([character for character, _ in glyphs])
    embeddings = recognizer.embed_glyphs([glyph for _, glyph in glyphs])
    for character in dict.fromkeys(names.tolist()):
        recognizer = recognizer.with_character(character, embeddings[names == character])
    return replace(model, recognizer=recognizer)
