"""Training recognizers: on a user's glyphs, and from open fonts."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from prefect import flow

from wenyuan.io import progress
from wenyuan.models.reading import Model
from wenyuan.runtime.modelfile import check_model_output
from wenyuan.tasks import training
from wenyuan.tasks.runs import named_for
from wenyuan.tasks.workers import workers as start_workers
from wenyuan.training.sets import in_batches, labelled, read_set
from wenyuan.training.shipped import LINE_STEPS, PUNCTUATOR_PASSES, Build
from wenyuan.training.shipped_detector import STEPS
from wenyuan.training.shipped_mqdf import SHARDS as MQDF_SHARDS

_SHARD_GLYPHS = 10_000
Part = Literal["language", "context", "mqdf", "network"]


@flow(name="train glyphs", flow_run_name=named_for("train on", "glyph_set"), persist_result=False)
def train_glyphs(
    glyph_set: str,
    out: str,
    features: Literal["fuzzy", "hard", "gradient"] = "gradient",
    normalize: Literal["nonlinear", "nonlinear-1d", "linear"] = "nonlinear",
    workers: int | None = None,
) -> int:
    """Extract features in shards, fit LDA and MQDF to them, and save the model. Returns its number of characters."""
    check_model_output(Path(out))
    Path(out).parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".features-", dir=Path(out).parent) as work, start_workers(workers) as pool:
        batches = enumerate(in_batches(labelled(read_set(glyph_set)), _SHARD_GLYPHS))
        jobs = (
            (f"features {number}", Path(work) / f"{number}.npz", batch, features, normalize)
            for number, batch in batches
        )
        shards = []
        for shard in pool.map(training.spool_samples, jobs):
            shards.append(shard)
            progress.report("shards of glyphs", len(shards), None)
        recognizer = training.fit_recognizer(shards, features, normalize)
    Model(recognizer).save(Path(out))
    return len(recognizer.characters)


@flow(name="cut glyphs", flow_run_name=named_for("cut glyphs from", "book"), persist_result=False)
def cut_glyphs(book: str, out: str, detector: str | None = None) -> int:
    """Cut and label a transcribed book's glyphs, and store them as a Parquet table. Returns their number."""
    return training.cut_book(Path(book), Path(out), Path(detector) if detector else None)


@flow(name="build detector", flow_run_name="build the detector", persist_result=False)
def build_detector(sources: str, texts: str, books: list[str], work: str, out: str, steps: int | None = None) -> None:
    """Train the detector on pages drawn from open fonts, and on these transcribed books."""
    build = Build("classical", Path(sources), Path(texts), Path(work), Path(out))
    training.build_detector(build, list(map(Path, books)), steps or STEPS)


@flow(name="build punctuator", flow_run_name="build the punctuator", persist_result=False)
def build_punctuator(texts: str, work: str, out: str, passes: float | None = None) -> None:
    """Train the punctuator on a folder of punctuated texts."""
    training.build_punctuator(Path(texts), Path(work), Path(out), passes or PUNCTUATOR_PASSES)


@flow(name="build line reader", flow_run_name="build the line reader", persist_result=False)
def build_line_reader(prose: str, sources: str, work: str, out: str, steps: int | None = None) -> None:
    """Train the line reader on lines that are set from modern prose in open fonts."""
    training.build_line_reader(Path(prose), Path(sources), Path(work), Path(out), steps or LINE_STEPS)


@flow(name="build model", flow_run_name="build {name}", persist_result=False)
def build_model(
    name: Literal["classical", "modern", "modern-print"],
    sources: str,
    texts: str,
    work: str,
    out: str,
    parts: list[Part],
    samples: int | None = None,
    punctuated: str | None = None,
    glyphs: list[str] | None = None,
    start: str | None = None,
    prose: str | None = None,
) -> None:
    """Build these parts of a model from open fonts and texts, and from tables of real glyphs."""
    folders = Path(sources), Path(texts), Path(work), Path(out)
    editions, first, running = (Path(each) if each else None for each in (punctuated, start, prose))
    build = Build(name, *folders, editions, tuple(map(Path, glyphs or ())), first, running)
    if "language" in parts and name != "modern-print":
        training.build_language(build)
    if "context" in parts and name == "classical":
        training.build_context(build)
    if "mqdf" in parts and name == "classical":
        training.draw_fonts(build)
        with start_workers() as pool:
            shards = list(pool.map(training.spool_mqdf_shard, ((f"shard {n}", build, n) for n in range(MQDF_SHARDS))))
        shards += [training.spool_mqdf_book(build, number) for number in range(len(build.glyphs))]
        training.build_mqdf(build, [*shards, training.spool_mqdf_torn(build)])
    if "network" in parts:
        training.build_network(build, samples)
