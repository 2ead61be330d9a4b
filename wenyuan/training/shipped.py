"""The steps that build the shipped networks and language models. What is slow is kept in the work folder."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from wenyuan.glyphs.features import describe
from wenyuan.glyphs.neural import NeuralRecognizer, unit
from wenyuan.glyphs.products import ByteVectors
from wenyuan.language import ngrams
from wenyuan.language.variants import variant_groups
from wenyuan.layout.typeset.reader import LineReader
from wenyuan.models.reading import load_model, save_parts
from wenyuan.records.han import is_han
from wenyuan.training import texts
from wenyuan.training.curriculum import Curriculum
from wenyuan.training.extend import network_of
from wenyuan.training.glyph_table import read_glyphs
from wenyuan.training.punctuation_texts import read_punctuated
from wenyuan.training.rare import rare_inventory, with_rare_characters
from wenyuan.training.synthesis.recipes import RARE, RECIPES, inventory
from wenyuan.training.synthesis.scribe import Scribe
from wenyuan.training.typesetting.strips import StripSetter

# How many glyphs a network is shown: from nothing, and on from another.
SAMPLES_FROM_NOTHING = 6_400_000
FURTHER_SAMPLES = {"classical": 4_000_000, "modern": 5_000_000, "modern-print": 1_600_000}
PUNCTUATOR_PASSES = 3.0
_CONTEXT_PASSES = 1.2
LINE_STEPS = 17_000
# The word list has no punctuation, digits or letters; each is drawn as if it were this share of a text.
_MARK_SHARE = 0.004


@dataclass(frozen=True)
class Build:
    name: str
    sources: Path  # as scripts/fetch-sources fills it
    texts: Path  # classical texts, a folder for each division
    work: Path  # drawn fonts and checkpoints
    out: Path
    punctuated: Path | None = None  # modern editions of classical texts
    glyphs: tuple[Path, ...] = ()  # tables of real glyphs, one for each book
    start: Path | None = None  # a model whose network the training goes on from
    prose: Path | None = None  # modern running text


def character_counts(build: Build) -> Counter[str]:
    """How often each character stands in the model's texts."""
    if build.name == "classical":
        return Counter("".join(texts.classical_texts(build.texts)))
    return Counter("".join(_simplified_texts(build)))


def _simplified_texts(build: Build) -> list[str]:
    return texts.simplified_texts(build.prose, build.sources, build.punctuated)


def _traditional_texts(build: Build) -> list[str]:
    editions = texts.punctuated_texts(build.punctuated) if build.punctuated else []
    return texts.classical_texts(build.texts) + editions


@lru_cache(maxsize=1)
def scribe_for(build: Build) -> tuple[Scribe, np.ndarray]:
    """The scribe, and how often each of its characters stands in the texts."""
    counts = character_counts(build)
    scribe = Scribe(RECIPES[build.name], inventory(build.name, counts), build.sources, build.work / "fields")
    marks = _MARK_SHARE * counts.total() if build.name == "modern" else 0
    return scribe, np.array([counts[each] if is_han(each) else max(counts[each], marks) for each in scribe.characters])


def draw_fonts(build: Build) -> int:
    """Draw every font once. Returns the number of characters that some font has."""
    return len(scribe_for(build)[0].characters)


def build_language(build: Build) -> None:
    """Count the texts' trigrams. Those seen once would triple the file and barely help."""
    if build.name == "modern":
        language = ngrams.fit(_simplified_texts(build), (), 2)
    else:
        language = ngrams.fit(_traditional_texts(build), variant_groups(), 2)
    save_parts(build.out / f"{build.name}-language.npz", language=language, mappable=build.name == "classical")


def build_context(build: Build) -> None:
    """Train the network that predicts a character from both its sides, going on from its checkpoint."""
    from wenyuan.training import context

    written = _traditional_texts(build)
    vocabulary = ngrams.fit(written, variant_groups(), 2)
    trained = context.train(written, vocabulary, _CONTEXT_PASSES, build.work / "context.checkpoint")
    save_parts(build.out / f"{build.name}-context.npz", context=trained)


def build_network(build: Build, samples: int | None = None) -> None:
    """Train the network, going on from its checkpoint, and give it the rare characters."""
    start = network_of(load_model(build.start)) if build.start else None
    if samples is None:
        samples = FURTHER_SAMPLES[build.name] if start else SAMPLES_FROM_NOTHING
    recognizer = start if start and samples == 0 else _trained(build, samples, start)
    rare = rare_inventory(build.name, build.sources)
    recognizer = with_rare_characters(recognizer, rare, RARE, build.sources, build.work / "fields")
    save_parts(
        build.out / f"{build.name}-network.npz",
        recognizer.with_look_alikes(),
        name=build.name.partition("-")[0],
        mappable=build.name == "classical",
    )


def _trained(build: Build, samples: int, start: NeuralRecognizer | None) -> NeuralRecognizer:
    from wenyuan.training import descent, graph, network

    scribe, counts = scribe_for(build)
    curriculum = Curriculum(scribe, counts, map(read_glyphs, build.glyphs))
    checkpoint = build.work / f"{build.name}{'-further' if start else ''}.checkpoint"
    trained = descent.train(curriculum, samples, checkpoint, start)
    prototypes = unit(trained.prototypes.detach().numpy())
    log_priors = np.log(curriculum.priors).astype(np.float32)
    known = len(counts)
    typical = describe(curriculum.batch(1500, np.random.default_rng(0)).glyphs, descent.FEATURES)
    return NeuralRecognizer(
        characters=scribe.characters,
        features=descent.FEATURES,
        normalization="nonlinear",
        log_priors=log_priors[:known],
        extents=scribe.extents().astype(np.float16),
        cut_side=scribe.recipe.cut_side,
        graph=graph.to_graph(trained.layers(), typical),
        prototypes=ByteVectors.of(prototypes[:known]),
        rejects=prototypes[known:],
        reject_priors=log_priors[known:],
        scale=network.COSINE_SCALE,
    )


def build_punctuator(texts: Path, work: Path, out: Path, passes: float) -> None:
    """Train the punctuator on a folder of punctuated texts, going on from its checkpoint."""
    from wenyuan.training import punctuator

    punctuator.train(read_punctuated(texts), passes, work / "punctuator.checkpoint").save(out / "punctuator.npz")


def build_line_reader(prose: Path, sources: Path, work: Path, out: Path, steps: int) -> None:
    """Train the line reader on lines set from a folder of modern prose, going on from its checkpoint."""
    from wenyuan.training import line_reader

    setter = StripSetter(texts.modern_prose(prose), sources, work / "fields")
    LineReader(line_reader.train(setter, steps, work / "lines.checkpoint")).save(out / "line-reader.npz")
