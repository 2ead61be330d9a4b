"""The tasks that collect texts and learn from them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from wenyuan.corpus import evaluation, fitting, matrix
from wenyuan.corpus.collection import Intake
from wenyuan.corpus.documents import Document
from wenyuan.corpus.examples import Examples, for_training
from wenyuan.corpus.terms import Analyzer
from wenyuan.io import progress
from wenyuan.tasks.artifacts import publish_table
from wenyuan.tasks.common import as_task, in_place, log
from wenyuan.tasks.workers import Workers

_MOST_ROWS = 200

count_shard = as_task(matrix.count_shard, "tokenize")
fit_vectorizer = in_place(matrix.fit_vectorizer, "vocabulary")
assemble = in_place(matrix.assemble, "weigh")
write_tables = in_place(matrix.write_tables, "write tables")
fit = in_place(fitting.fit, "fit and calibrate")
evaluate = in_place(evaluation.evaluate, "evaluate")


def tokenize(
    documents: Iterable[Document], analyzer: Analyzer, examples: Examples, work: Path, pool: Workers, whole: bool
) -> tuple[list[Path], list[Path]]:
    """Count, in parallel shards, the terms of the passages; and of the `whole` documents as they are written."""

    def jobs() -> Iterator[tuple]:
        for number, texts in enumerate(examples.roster.shards(documents)):
            yield f"tokenize {number}", work / f"passages-{number:06}", examples.split(texts), for_training(analyzer)
            if whole:
                yield f"tokenize {number}, whole", work / f"documents-{number:06}", texts, analyzer

    for _ in pool.map(count_shard, jobs()):
        progress.report("documents", len(examples.roster.ids), None)
    return sorted(work.glob("passages-*.npz")), sorted(work.glob("documents-*.npz"))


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
    counts |= {
        "replaced": intake.replaced,
        "relabelled": intake.relabelled,
        "unlike_the_training_texts": intake.unlike,
        "failed": len(intake.failures),
    }
    log(", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items()) + ".")
    publish_table("ingested", "This run", [counts])
    if rows := intake.understood.rows()[:_MOST_ROWS]:
        publish_table("understood", "How the sources were read", rows)
    for warning in intake.warnings():
        log(warning, is_warning=True)
    if intake.predicted:
        publish_table(
            "predicted",
            "New documents by class",
            [{"class": a, "documents": b} for a, b in intake.predicted.most_common()],
        )
    publish_failures(intake.failures)
