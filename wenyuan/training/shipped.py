"""The steps that build the shipped models from open fonts and texts."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from string import ascii_lowercase, digits

import numpy as np

from wenyuan.errors import InputError
from wenyuan.files import read_text
from wenyuan.glyphs.features import describe
from wenyuan.glyphs.neural import NeuralRecognizer, unit
from wenyuan.language import ngrams
from wenyuan.language.script import HAN, is_han
from wenyuan.language.variants import variant_groups
from wenyuan.models import save_parts
from wenyuan.synthesis.recipes import RECIPES, inventory
from wenyuan.synthesis.scribe import Scribe
from wenyuan.synthesis.shapes import find_file
from wenyuan.training import statistical

NETWORK_SAMPLES = {"classical": 5_376_000, "modern": 4_723_200}
# (channels, stride) of each layer.
_CONVOLUTIONS = dict.fromkeys(RECIPES, ((32, 1), (64, 2), (64, 1), (128, 2), (128, 1)))
MQDF_CHARACTERS, MQDF_SAMPLES, MQDF_SHARDS = 11_000, 36, 24
_MODERN_WORDS = 1_500_000
# The word list has no punctuation, digits or letters; each is drawn as if it were this share of a text.
_MARK_SHARE = 0.004


@dataclass(frozen=True)
class Build:
    name: str
    sources: Path  # as scripts/fetch-sources fills it
    texts: Path  # classical texts, a folder for each division
    work: Path  # drawn fonts and checkpoints
    out: Path


@lru_cache(maxsize=1)
def texts(build: Build) -> list[str]:
    if build.name == "modern":
        return [_modern_text(_word_counts(build))]
    paths = sorted(build.texts.glob("*/*.txt"))
    if not paths:
        raise InputError(f"{build.texts} holds no folders of .txt files")
    return [re.sub(f"[^{HAN}○]", " ", read_text(path)) for path in paths]


def _word_counts(build: Build) -> dict[str, int]:
    lines = read_text(find_file("dict.txt", build.sources), "utf-8").splitlines()
    return {word: int(count) for word, count, _ in map(str.split, lines)}


def _modern_text(counts: dict[str, int]) -> str:
    """Words drawn by their frequency, with punctuation, numbers and Latin words among them."""
    rng, known = np.random.default_rng(0), set(inventory("modern", Counter()))
    weights = {word: float(count) for word, count in counts.items() if known.issuperset(word)}
    total = sum(weights.values())
    shares = (
        {"，": 0.09, "。": 0.04, "、": 0.012}
        | dict.fromkeys("；：？！“”（）《》", 0.003)
        | dict.fromkeys("「」『』…·.%-/+=〇", 0.0005)
    )
    weights |= {mark: share * total for mark, share in shares.items()}
    for alphabet, longest, share in (
        (digits, 4, 0.025),
        (ascii_lowercase, 7, 0.006),
        (ascii_lowercase.upper(), 4, 0.004),
    ):
        for length in rng.integers(1, longest + 1, 3000):
            word = "".join(rng.choice(list(alphabet), length))
            weights[word] = weights.get(word, 0) + share * total / 3000
    words, chances = list(weights), np.array(list(weights.values()))
    return "".join(words[index] for index in rng.choice(len(words), _MODERN_WORDS, p=chances / chances.sum()))


@lru_cache(maxsize=1)
def _scribe(build: Build) -> tuple[Scribe, np.ndarray]:
    """The scribe, and how often each of its characters stands in the texts."""
    counts: Counter[str] = Counter()
    for text, weight in _word_counts(build).items() if build.name == "modern" else [("".join(texts(build)), 1)]:
        counts.update({character: count * weight for character, count in Counter(text).items()})
    scribe = Scribe(RECIPES[build.name], inventory(build.name, counts), build.sources, build.work / "fields")
    marks = _MARK_SHARE * counts.total() if build.name == "modern" else 0
    return scribe, np.array([counts[each] if is_han(each) else max(counts[each], marks) for each in scribe.characters])


def draw_fonts(build: Build) -> int:
    """Draw every font once. Returns the number of characters that some font has."""
    return len(_scribe(build)[0].characters)


def build_language(build: Build) -> None:
    """Count the texts' trigrams. Those seen once would triple the file and barely help."""
    variants = variant_groups() if build.name == "classical" else ()
    save_parts(build.out / f"{build.name}-language.npz", language=ngrams.fit(texts(build), variants, 2))


def build_network(build: Build, samples: int) -> None:
    """Train the network, going on from its checkpoint."""
    from wenyuan.training import descent, graph, network

    scribe, counts = _scribe(build)
    priors, known = descent.class_priors(counts), len(counts)
    trained = descent.train(_CONVOLUTIONS[build.name], scribe, priors, samples, build.work / f"{build.name}.checkpoint")
    prototypes, log_priors = unit(trained.prototypes.detach().numpy()), np.log(priors).astype(np.float32)
    typical, _ = descent.draw_batch(scribe, priors, 1500, np.random.default_rng(0))
    recognizer = NeuralRecognizer(
        characters=scribe.characters,
        features="maps",
        normalization="nonlinear",
        log_priors=log_priors[:known],
        extents=scribe.extents().astype(np.float16),
        graph=graph.to_graph(trained.layers(), describe(typical, "maps")),
        prototypes=prototypes[:known],
        rejects=prototypes[known:],
        reject_priors=log_priors[known:],
        scale=network.COSINE_SCALE,
    )
    save_parts(build.out / f"{build.name}-network.npz", recognizer)


def _commonest(counts: np.ndarray) -> np.ndarray:
    return np.sort(np.argsort(-counts, kind="stable")[:MQDF_CHARACTERS])


def spool_mqdf_shard(build: Build, shard: int) -> Path:
    """Draw a share of the glyphs from which MQDF learns."""
    scribe, counts = _scribe(build)
    labels = np.repeat(np.array_split(_commonest(counts), MQDF_SHARDS)[shard], MQDF_SAMPLES)
    rng = np.random.default_rng(shard)
    glyphs, names = [scribe.glyph(label, rng) for label in labels], [scribe.characters[label] for label in labels]
    return statistical.spool(build.work / f"mqdf-{shard}.npz", glyphs, names, "fuzzy", "nonlinear")


def build_mqdf(build: Build, shards: list[Path]) -> None:
    """Fit LDA and MQDF to the fuzzy line elements."""
    scribe, counts = _scribe(build)
    recognizer = statistical.fit_recognizer(shards, "fuzzy", "nonlinear", components=96, axes=4)
    extents = scribe.extents()[_commonest(counts)].astype(np.float16)
    save_parts(build.out / f"{build.name}-mqdf.npz", replace(recognizer, extents=extents))
