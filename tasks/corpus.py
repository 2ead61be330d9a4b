"""The tasks that collect texts and learn from them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from wenyuan.corpus import evaluation, fitting, matrix
from wenyuan.corpus.collection import Collector, Intake
from wenyuan.corpus.documents import Layout
from wenyuan.corpus.examples import Examples, for_training
from wenyuan.corpus.sources import read_documents
from wenyuan.corpus.terms import Analyzer
from wenyuan.io import progress
from wenyuan.io.credentials import revealed
from wenyuan.tasks.artifacts import publish_table
from wenyuan.tasks.common import as_task, in_place, log
from wenyuan.tasks.workers import Workers

_MOST_ROWS = 200

store_shard = in_place(Collector.add, "store documents")
count_shard = as_task(matrix.count_shard, "tokenize")
fit_vectorizer = in_place(matrix.fit_vectorizer, "vocabulary")
assemble = in_place(matrix.assemble, "weigh")
write_tables = in_place(matrix.write_tables, "write tables")
fit = in_place(fitting.fit, "fit and calibrate")
evaluate = in_place(evaluation.evaluate, "evaluate")


def tokenize(
    source: str, layout: Layout, analyzer: Analyzer, examples: Examples, work: Path, pool: Workers, whole: bool
) -> tuple[list[Path], list[Path]]:
    """Count, in parallel shards, the terms of a source's passages; and of its `whole` documents as they are written."""

    def jobs() -> Iterator[tuple]:
        for number, texts in enumerate(examples.roster.shards(read_documents([revealed(source)], layout))):
            yield f"tokenize {number}", work / f"passages-{number:06}", examples.split(texts), for_training(analyzer)
            if whole:
                yield f"tokenize {number}, whole", work / f"documents-{number:06}", texts, analyzer

    paths = []
    for path in pool.map(count_shard, jobs()):
        paths.append(path)
        progress.report("documents", len(examples.roster.ids), None)
    passages, documents = (
        sorted(each for each in paths if each.name.startswith(kind)) for kind in ("passages", "documents")
    )
    return passages, documents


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
        "relabelled": intake.relabelled,
        "unlike_the_training_texts": intake.unlike,
        "failed": len(intake.failures),
    }
    log(", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items()) + ".")
    publish_table("ingested", "This run", [counts])
    if intake.predicted:
        publish_table(
            "predicted",
            "New documents by class",
            [{"class": a, "documents": b} for a, b in intake.predicted.most_common()],
        )
    publish_failures(intake.failures)
