"""The run that takes documents into an archive. Workers prepare its shards, and the coordinator commits them."""

import hashlib
import shutil
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from wenyuan.archive.commits import Writer
from wenyuan.corpus.collection import Collector, Intake
from wenyuan.corpus.documents import Layout
from wenyuan.corpus.model import TextModel
from wenyuan.corpus.preparing import Prepared, Shard, prepare
from wenyuan.io.files import replacing
from wenyuan.pipeline.executors import Executor, InProcess, Site, WorkerLostError
from wenyuan.records.errors import IncompleteError

_MODEL_FILE = "texts.model"
_load_model = lru_cache(maxsize=1)(TextModel.load)


def ingest(
    writer: Writer,
    sources: Sequence[str],
    layout: Layout,
    model: Path | None = None,
    executor: Executor | None = None,
    timeout: float = 30,
    step: Callable[..., Any] = lambda _, function, *arguments: function(*arguments),
) -> Intake:
    """`step` takes each of the coordinator's own steps, by its name."""
    identity = _adopted(model, writer.work / "models") if model else None
    collector = Collector(writer, layout, timeout)
    shards = collector.shards(sources)
    first = list(islice(shards, 2))
    # One shard is not worth starting workers for.
    executor = executor if executor and len(first) > 1 else InProcess()
    executor.provide(writer.work / "models", [identity] if identity else [])
    for prepared in _in_order(executor, chain(_drained(first), shards), identity):
        step("store documents", collector.add, prepared)
    return collector.finish()


def prepare_documents(job: tuple[Shard, str | None], site: Site) -> Prepared:
    shard, model = job
    return prepare(shard, _load_model(site.models / model / _MODEL_FILE) if model and site.models else None)


def _adopted(model: Path, folder: Path) -> str:
    """Copy a model to where workers get it, under its digest. So it may be replaced while the run goes on."""
    TextModel.load(model)
    content = model.read_bytes()
    identity = hashlib.sha256(content).hexdigest()[:16]
    shutil.rmtree(folder, ignore_errors=True)
    with replacing(folder / identity / _MODEL_FILE, flush=False) as partial:
        partial.write_bytes(content)
    return identity


def _drained(shards: list[Shard]) -> Iterator[Shard]:
    """Each is let go of as it is given out."""
    while shards:
        yield shards.pop(0)


def _in_order(executor: Executor, shards: Iterator[Shard], model: str | None) -> Iterator[Prepared]:
    running = deque[Any]()

    def oldest() -> Prepared:
        while not executor.finished([running[0]]):
            pass
        try:
            return executor.result(running.popleft())
        except WorkerLostError:
            raise IncompleteError(
                "a worker died, perhaps for want of memory. What was taken is kept: run again"
            ) from None

    for number, shard in enumerate(shards, 1):
        running.append(executor.submit(prepare_documents, (shard, model), f"prepare shard {number}"))
        if len(running) > executor.count + 1:
            yield oldest()
    while running:
        yield oldest()
