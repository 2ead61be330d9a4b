"""Collecting texts, and training and measuring classifiers of them."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from prefect import flow
from prefect.states import Completed
from pydantic import Field

from wenyuan.archive.store import Store
from wenyuan.corpus import retraining
from wenyuan.corpus.documents import DateOrder, Document, Layout
from wenyuan.corpus.encoder import Encoder
from wenyuan.corpus.evaluation import Confusion
from wenyuan.corpus.examples import Examples, for_training
from wenyuan.corpus.fitting import Classifier
from wenyuan.corpus.matrix import Roster
from wenyuan.corpus.model import TextModel
from wenyuan.corpus.sources import read_documents
from wenyuan.corpus.terms import Analyzer
from wenyuan.corpus.weighting import WEIGHTINGS, Weighting
from wenyuan.io.credentials import revealed, without_secrets
from wenyuan.pipeline.ingesting import ingest
from wenyuan.runtime.modelfile import check_model_output
from wenyuan.tasks import corpus
from wenyuan.tasks.artifacts import publish_table
from wenyuan.tasks.common import in_place
from wenyuan.tasks.executor import DaskExecutor
from wenyuan.tasks.runs import ending, named_for, sole_writer
from wenyuan.tasks.workers import workers as start_workers


@dataclass(frozen=True)
class Measured:
    confusion: Confusion
    failures: list[tuple[str, str]]
    counts: dict[str, int] = field(default_factory=dict)
    weightings: list[dict[str, Any]] = field(default_factory=list)


@flow(name="ingest corpus", flow_run_name=named_for("ingest", "sources"), persist_result=False)
def ingest_corpus(
    sources: list[str],
    archive: str,
    model: str | None = None,
    label: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    encoding: str | None = None,
    timeout: Annotated[float, Field(gt=0)] = 30,
    date_column: str | None = None,
    date_order: DateOrder | None = None,
    workers: Annotated[int, Field(ge=1)] | None = None,
    cluster: str | None = None,
) -> Any:
    """Take the new documents of files, folders and feeds into an archive.

    Args:
        sources: Files, folders, and addresses of RSS or Atom feeds.
        archive: The archive's folder. It is made if it is new.
        model: A text model that classifies the documents as they arrive.
        label: The label of documents that have none.
        text_column: The column of a table that holds the text.
        label_column: The column of a table that holds the label.
        id_column: The column of a table that holds the id.
        encoding: The files' encoding, where it should not be detected.
        timeout: Seconds to wait for a feed's server.
        date_column: The column of a table that holds the date.
        date_order: How to read a date such as 9/3/2024, where its column does not show it.
        workers: How many shards are prepared at once. By default, one for each core.
        cluster: The address of a Dask scheduler to use in place of local workers.
    """
    layout = Layout(text_column, label_column, id_column, encoding, label, date_column, date_order, needs_dates=True)
    wanted = list(map(revealed, sources))
    classifier = Path(model) if model else None
    with sole_writer(Store.create(archive), "corpus") as writer, start_workers(workers, cluster) as pool:
        intake = ingest(writer, wanted, layout, classifier, DaskExecutor(pool), timeout, _step)
    corpus.publish_intake(intake)
    return ending(intake, intake.new + intake.known + intake.replaced, intake.failures)


def _step(name: str, function: Callable, *arguments: Any) -> Any:
    return in_place(function, name)(*arguments)


@flow(name="retrain text classifier", flow_run_name=named_for("retrain on", "archive"), persist_result=False)
def retrain_corpus(archive: str, model: str, classifier: Classifier = "blend", workers: int | None = None) -> Any:
    """Train on an archive's labels, and adopt the new model if it is better on documents that neither has seen.

    Args:
        archive: The archive's folder.
        model: The current model's file, whose terms and weighting are kept. It is made if it is new.
        classifier: The kind of the new model.
        workers: How many shards are tokenized at once. By default, one for each core.
    """
    path = Path(model)
    current = TextModel.load(path) if path.exists() else None
    split = retraining.split(Store(archive), current)
    if len(split.held_out) < retraining.FEWEST_HELD_OUT:
        return Completed(name="Skipped", message="Too few labelled documents are new to the model to compare on.")
    analyzer, weighting = (
        (current.vectorizer.analyzer, current.vectorizer.weighting) if current else (Analyzer(), "entropy")
    )
    encoder = current.encoder[0] if current and current.encoder else None
    new, _ = _train(split.learned(), path, analyzer, weighting, classifier, workers, encoder, tables=False)
    models = {"current": current, "new": new} if current else {"new": new}
    totals = {name: corpus.evaluate(each, split.tested(), Roster()).totals() for name, each in models.items()}
    is_better = not current or totals["new"]["accuracy"] > totals["current"]["accuracy"]
    rows = [{"model": name} | own | {"in_use": (name == "new") == is_better} for name, own in totals.items()]
    publish_table("models", "Both models, on the documents held out", rows)
    if not is_better:
        return Completed(name="Kept", message="The new model is no better, so the current one stays.", data=rows)
    if current:
        shutil.copyfile(path, f"{path}.previous")
    new.save(path)
    return Completed(name="Adopted", message=f"The new model is right for {totals['new']['accuracy']:.1%}.", data=rows)


@flow(name="train text classifier", flow_run_name=named_for("train on", "source"), persist_result=False)
def train_corpus(
    source: str,
    out: str,
    layout: Layout,
    analyzer: Analyzer,
    weighting: Weighting = "entropy",
    classifier: Classifier = "blend",
    workers: int | None = None,
    encoder: str | None = None,
    encoder_passes: int = 0,
) -> Measured:
    """Tokenize, weigh, fit and calibrate; save the model, with its vocabulary and features beside it."""
    documents = read_documents([revealed(source)], layout)
    network = Encoder(encoder, encoder_passes) if encoder else None
    model, measured = _train(documents, Path(out), analyzer, weighting, classifier, workers, network, tables=True)
    model.save(Path(out))
    corpus.publish_confusion(measured.confusion, "Cross-validated on the training documents")
    corpus.publish_failures(measured.failures)
    return measured


def _train(
    documents: Iterable[Document],
    out: Path,
    analyzer: Analyzer,
    weighting: Weighting,
    classifier: Classifier,
    workers: int | None,
    encoder: Encoder | None,
    tables: bool,
) -> tuple[TextModel, Measured]:
    roster = Roster()
    examples = Examples(roster, keeps_texts=encoder is not None)
    check_model_output(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".counts-", dir=out.parent) as work:
        with start_workers(workers) as pool:
            passages, whole = corpus.tokenize(documents, analyzer, examples, Path(work), pool, whole=tables)
        if tables:
            described = corpus.fit_vectorizer(whole, len(roster.ids), analyzer, weighting)
            corpus.write_tables(whole, described, roster, Path(f"{out}.tables"))
        vectorizer = corpus.fit_vectorizer(passages, len(examples.owners), for_training(analyzer), weighting)
        vectors = corpus.assemble(passages, vectorizer)
        familiar = examples.familiar(passages, vectorizer)
    model, truths, held_out = corpus.fit(vectors, examples, vectorizer, classifier, encoder)
    model.familiar = familiar
    counts = {"documents": len(roster.ids), "duplicates": roster.duplicates, "unlabelled": roster.unlabelled}
    return model, Measured(
        Confusion.of(truths, held_out), roster.failures, counts | {"terms": len(vectorizer.vocabulary)}
    )


@flow(name="evaluate text classifier", flow_run_name=named_for("evaluate on", "source"), persist_result=False)
def evaluate_corpus(source: str, model: str, layout: Layout) -> Measured:
    """Apply a model to labelled documents."""
    roster = Roster()
    confusion = corpus.evaluate(TextModel.load(model), read_documents([revealed(source)], layout), roster)
    corpus.publish_confusion(confusion, f"{Path(model).name} on {Path(without_secrets(source)).name}")
    return Measured(confusion, roster.failures)


@flow(name="compare weightings", flow_run_name=named_for("compare on", "source"), persist_result=False)
def compare_weightings(
    source: str,
    train: str | None,
    layout: Layout,
    analyzer: Analyzer,
    classifier: Classifier = "blend",
    workers: int | None = None,
) -> Measured:
    """Train with each weighting on `train` and measure on `source`; with no `train`, cross-validate on `source`."""
    roster = Roster()
    tested = Roster()
    confusions = {}
    examples = Examples(roster)
    with TemporaryDirectory() as work:
        with start_workers(workers) as pool:
            learned = read_documents([revealed(train or source)], layout)
            shards, _ = corpus.tokenize(learned, analyzer, examples, Path(work), pool, whole=False)
        counted = corpus.fit_vectorizer(shards, len(examples.owners), for_training(analyzer), "count")
        for weighting in WEIGHTINGS:
            vectorizer = replace(counted, weighting=weighting)
            tested = Roster()
            model, *held_out = corpus.fit(corpus.assemble(shards, vectorizer), examples, vectorizer, classifier)
            documents = read_documents([revealed(source)], layout)
            confusions[weighting] = corpus.evaluate(model, documents, tested) if train else Confusion.of(*held_out)
    rows = [
        {"weighting": weighting} | confusion.totals() | {"folds": confusion.folds}
        for weighting, confusion in confusions.items()
    ]
    best = max(confusions, key=lambda weighting: confusions[weighting].totals()["accuracy"])
    publish_table("weightings", "The weightings side by side", rows)
    corpus.publish_confusion(confusions[best], f"The best weighting: {best}")
    return Measured(confusions[best], roster.failures + tested.failures, weightings=rows)
