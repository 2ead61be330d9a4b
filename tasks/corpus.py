"""The tasks that collect texts and learn from them."""

from collections.abc import Sequence
from pathlib import Path

from wenyuan import progress
from wenyuan.corpus import evaluation, fitting, matrix
from wenyuan.corpus.collection import Collector, Intake
from wenyuan.corpus.documents import Layout
from wenyuan.corpus.sources import read_documents
from wenyuan.corpus.terms import Analyzer
from wenyuan.tasks.artifacts import publish_table
from wenyuan.tasks.common import as_task, in_place, log
from wenyuan.tasks.workers import Workers
from wenyuan.web import revealed

_MOST_ROWS = 200

store_shard = in_place(Collector.add, "store documents")
count_shard = as_task(matrix.count_shard, "tokenize")
fit_vectorizer = in_place(matrix.fit_vectorizer, "vocabulary")
assemble = in_place(matrix.assemble, "weigh")
fit = in_place(fitting.fit, "fit and calibrate")
evaluate = in_place(evaluation.evaluate, "evaluate")


def tokenize(
    source: str, layout: Layout, analyzer: Analyzer, roster: matrix.Roster, work: Path, pool: Workers
) -> list[Path]:
    """Count the terms of a source's training documents, in parallel shards."""
    shards = enumerate(roster.shards(read_documents([revealed(source)], layout)))
    paths = []
    for path in pool.map(count_shard, ((f"tokenize {n}", work / str(n), texts, analyzer) for n, texts in shards)):
        paths.append(path)
        progress.report("documents", len(roster.ids), None)
    return paths


def publish_confusion(confusion: evaluation.Confusion, title: str) -> None:
    publish_table("accuracy", title, [confusion.totals()])
    publish_table("classes", "Each class", confusion.classes())
    publish_table("confusion", "Confusion matrix", confusion.rows())


def publish_failures(failures: Sequence[tuple[str, str]]) -> None:
    if failures:
        rows = [{"source": source, "cause": cause} for source, cause in failures[:_MOST_ROWS]]
        log("Failed:\n" + "\n".join(f"{row['source']}: {row['cause']}" for row in rows), is_warning=True)
        publish_table("failed-sources", f"{len(failures):,} sources or rows could not be read", rows)


def publish_intake(intake: Intake) -> None:
    counts = {"new": intake.new, "duplicates": intake.duplicates, "unchanged_sources": intake.unchanged_sources}
    counts["failed"] = len(intake.failures)
    log(", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items()) + ".")
    publish_table("ingested", "This run", [counts])
    if intake.predicted:
        publish_table(
            "predicted",
            "New documents by class",
            [{"class": a, "documents": b} for a, b in intake.predicted.most_common()],
        )
    publish_failures(intake.failures)
