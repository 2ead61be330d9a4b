"""Dask under Prefect as the runner's executor. Each piece of work is a task, and each stage of a shard too."""

import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import distributed
from prefect import runtime

from wenyuan.io.files import replacing
from wenyuan.pipeline.executors import Site, Work
from wenyuan.pipeline.guards import run_stage
from wenyuan.reading.stages import STAGES
from wenyuan.runtime.threads import use_one_thread
from wenyuan.tasks.common import RETRIED, as_task, in_place, log
from wenyuan.tasks.workers import Workers


class DaskExecutor:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._models: Path | None = None  # where workers on this machine find them
        self._delivered: set[str] = set()
        self.finished = workers.finished
        self.result = workers.result

    @property
    def count(self) -> int:
        return self._workers.count

    def provide(self, models: Path, identities: Collection[str]) -> None:
        if self._workers.are_local:
            self._models = models
            return
        for identity in set(identities) - self._delivered:
            self._workers.install(ModelDelivery(models / identity), f"wenyuan-{identity}-{runtime.flow_run.id}")
            self._delivered.add(identity)

    def submit(self, work: Work, argument: Any, title: str) -> distributed.Future:
        return self._workers.submit(_TASKS[work.__name__], title, work, argument, self._models)


class ModelDelivery(distributed.WorkerPlugin):
    """Gives a model or a second reader to each worker of a cluster once, those that join or restart later too."""

    def __init__(self, folder: Path) -> None:
        self.identity = folder.name
        self.files = {part.name: part.read_bytes() for part in folder.glob("[!.]*")}

    def setup(self, worker: distributed.Worker) -> None:
        folder = Path(worker.local_directory) / self.identity
        for name in (each for each in self.files if not (folder / each).exists()):
            with replacing(folder / name, flush=False) as partial:
                partial.write_bytes(self.files[name])


def on_worker(work: Work, argument: Any, models: Path | None) -> Any:
    """Do one piece of a run. It opens nothing of the archive's but a model."""
    use_one_thread()
    started = time.monotonic()
    folder = models or Path(distributed.get_worker().local_directory)
    result = work(argument, Site(folder, is_elsewhere=models is None, run_stage=_run_as_task))
    log(f"Done in {time.monotonic() - started:.1f} s.")
    return result


def _run_as_task(stage: Callable, records: Sequence, timeout: float | None) -> list:
    return _STAGE_TASKS[stage](stage, records, timeout)


_STAGE_TASKS = {stage: in_place(run_stage, stage.__name__) for stage in STAGES}
_TASKS = {
    name: as_task(on_worker, name.replace("_", " "), **RETRIED)
    for name in ("survey", "shard", "preview", "read_together", "prepare_documents")
}
