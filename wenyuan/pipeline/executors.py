"""Where a run's work is done: in this process, or in a pool of others. Dask's executor is in `tasks/`."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from wenyuan.models.reading import Model, load_model
from wenyuan.pipeline.guards import run_stage
from wenyuan.pipeline.jobs import Readers
from wenyuan.runtime.threads import use_one_thread


class WorkerLostError(Exception):
    """The process that had some work has died."""


class Site(NamedTuple):
    """What a worker is told of the place where it works."""

    models: Path | None = None  # the folder that holds each by its id. With none, they go by the user's names.
    is_elsewhere: bool = False  # whether it may be unable to open the coordinator's files
    run_stage: Callable[[Callable, Sequence, float | None], list] = run_stage

    def model(self, readers: Readers) -> Model:
        if self.models is None:
            return load_model(*readers)
        return load_model(self.models / readers.model, readers.second and self.models / readers.second)


# Takes what it is to work on, and the site.
Work = Callable[[Any, Site], Any]


class Executor(Protocol):
    @property
    def count(self) -> int:
        """How many pieces of work it does at once."""

    def provide(self, models: Path, identities: Collection[str]) -> None:
        """Let the workers load these models of a folder."""

    def submit(self, work: Work, argument: Any, title: str) -> Any:
        """Returns a handle."""

    def finished(self, handles: Collection[Any]) -> Collection[Any]:
        """Wait a while for some of these to end, and return those that have."""

    def result(self, handle: Any) -> Any:
        """What the work returned or raised; or a WorkerLostError."""


class InProcess:
    count = 1

    def __init__(self) -> None:
        self._site = Site()

    def provide(self, models: Path, identities: Collection[str]) -> None:
        self._site = Site(models)

    def submit(self, work: Work, argument: Any, title: str) -> Any:
        return lambda: work(argument, self._site)

    def finished(self, handles: Collection[Any]) -> Collection[Any]:
        return list(handles)

    def result(self, handle: Any) -> Any:
        return handle()


class ProcessPool(InProcess):
    """Each process is a pool by itself, so that one which dies takes no other's work with it."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.count = count
        self._idle: list[futures.Executor] = []
        self._busy: dict[futures.Future, futures.Executor] = {}

    def submit(self, work: Work, argument: Any, title: str) -> futures.Future:
        from multiprocessing import get_context

        process = (
            self._idle.pop() if self._idle else futures.ProcessPoolExecutor(1, get_context("spawn"), use_one_thread)
        )
        future = process.submit(work, argument, self._site)
        self._busy[future] = process
        return future

    def finished(self, handles: Collection[futures.Future]) -> Collection[futures.Future]:
        return futures.wait(handles, return_when=futures.FIRST_COMPLETED).done

    def result(self, handle: futures.Future) -> Any:
        process = self._busy.pop(handle)
        if isinstance(handle.exception(), futures.BrokenExecutor):
            raise WorkerLostError
        self._idle.append(process)
        return handle.result()

    def close(self) -> None:
        for process in (*self._idle, *self._busy.values()):
            process.shutdown(cancel_futures=True)


@contextmanager
def processes(count: int) -> Iterator[ProcessPool]:
    pool = ProcessPool(count)
    try:
        yield pool
    finally:
        pool.close()
