"""Collecting texts, and training and measuring classifiers of them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from prefect import flow
from pydantic import Field

from wenyuan.archive.store import Store
from wenyuan.corpus.collection import Collector
from wenyuan.corpus.documents import Layout
from wenyuan.corpus.evaluation import Confusion
from wenyuan.corpus.examples import Examples, for_training
from wenyuan.corpus.fitting import Classifier
from wenyuan.corpus.matrix import Roster
from wenyuan.corpus.model import TextModel
from wenyuan.corpus.sources import read_documents
from wenyuan.corpus.terms import Analyzer
from wenyuan.corpus.weighting import WEIGHTINGS, Weighting
from wenyuan.io.credentials import revealed, without_secrets
from wenyuan.runtime.modelfile import check_model_output
from wenyuan.tasks import corpus
from wenyuan.tasks.artifacts import publish_table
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
    """
    layout = Layout(text_column, label_column, id_column, encoding, label)
    classifier = TextModel.load(model) if model else None
    with sole_writer(Store.create(archive), "corpus") as writer:
        collector = Collector(writer, layout, classifier, timeout)
        for shard in collector.new_shards(list(map(revealed, sources))):
            corpus.store_shard(collector, shard)
        intake = collector.finish()
    corpus.publish_intake(intake)
    return ending(intake, intake.new + intake.known, intake.failures)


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
) -> Measured:
    """Tokenize, weigh, fit and calibrate; save the model, with its vocabulary and features beside it."""
    roster = Roster()
    examples = Examples(roster, keeps_texts=encoder is not None)
    check_model_output(Path(out))
    Path(out).parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".counts-", dir=Path(out).parent) as work:
        with start_workers(workers) as pool:
            passages, documents = corpus.tokenize(source, layout, analyzer, examples, Path(work), pool, whole=True)
        described = corpus.fit_vectorizer(documents, len(roster.ids), analyzer, weighting)
        corpus.write_tables(documents, described, roster, Path(f"{out}.tables"))
        vectorizer = corpus.fit_vectorizer(passages, len(examples.owners), for_training(analyzer), weighting)
        vectors, familiar = corpus.assemble(passages, vectorizer), examples.familiar(passages, vectorizer)
    model, truths, held_out = corpus.fit(vectors, examples, vectorizer, classifier, encoder)
    model.familiar = familiar
    model.save(Path(out))
    confusion = Confusion.of(truths, held_out)
    corpus.publish_confusion(confusion, "Cross-validated on the training documents")
    corpus.publish_failures(roster.failures)
    counts = {"documents": len(roster.ids), "duplicates": roster.duplicates, "unlabelled": roster.unlabelled}
    return Measured(confusion, roster.failures, counts | {"terms": len(vectorizer.vocabulary)})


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
    roster, tested, confusions = Roster(), Roster(), {}
    examples = Examples(roster)
    with TemporaryDirectory() as work:
        with start_workers(workers) as pool:
            shards, _ = corpus.tokenize(train or source, layout, analyzer, examples, Path(work), pool, whole=False)
        counted = corpus.fit_vectorizer(shards, len(examples.owners), for_training(analyzer), "count")
        for weighting in WEIGHTINGS:
            vectorizer, tested = replace(counted, weighting=weighting), Roster()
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
