"""The steps that build the shipped detector."""

from collections.abc import Sequence
from pathlib import Path

from wenyuan.layout.detector import Detector
from wenyuan.records.han import is_han
from wenyuan.training.real_pages import read_real_book
from wenyuan.training.shipped import Build, character_counts
from wenyuan.training.synthesis.typecase import draw_typecase

STEPS = 10_000
# After this share of the steps, on drawn pages alone, the detector labels the real ones.
_FIRST_SHARE = 0.1


def build_detector(build: Build, books: Sequence[Path], steps: int) -> None:
    """Train the detector, going on from its checkpoint. The one that labels the books is left in the work folder."""
    from wenyuan.training.detector import DetectorTraining

    counts = {character: count for character, count in character_counts(build).items() if is_han(character)}
    case = draw_typecase(counts, build.sources, build.work / "fields")
    training = DetectorTraining(case, build.work / "detector.checkpoint")
    labeller = build.work / "labeller.npz"
    if not labeller.exists():
        training.run((), max(1, round(_FIRST_SHARE * steps)), steps)
        Detector(training.graph()).save(labeller)
    real = [[page.at_working_size() for page in read_real_book(book, Detector.load(labeller))] for book in books]
    training.run([pages for pages in real if pages], steps, steps)
    Detector(training.graph()).save(build.out / "detector.npz")
