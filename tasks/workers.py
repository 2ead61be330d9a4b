"""The Dask workers that run a flow's shards."""

import inspect
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from typing import Any

import dask
import distributed
from prefect import Task
from prefect.utilities.annotations import quote
from prefect_dask import DaskTaskRunner

from wenyuan.pipeline.executors import WorkerLostError
from wenyuan.records.errors import ServerError
from wenyuan.runtime.heap import ONE_HEAP
from wenyuan.runtime.threads import ONE_THREAD, cores

# Workers share no disk, so scans and drafts travel in their tasks, each once. Dask would advise the user against it.
_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1TB"}
_LOCAL_SETTINGS = {
    # The coordinator decides what becomes of the work on which a worker dies.
    "distributed.scheduler.allowed-failures": 0,
    # A replacement that starts slowly on a busy machine must not be taken for lost.
    "distributed.deploy.lost-worker-timeout": "10m",
    # Dask's watching of itself is made for tasks of milliseconds, and would take a twentieth of the cores.
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.tick.cycle": "60s",
    "distributed.admin.system-monitor.interval": "60s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.client.scheduler-info-interval": "60s",
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.http.routes": [],
    # Dask's own trim threshold returns every freed array to the system, to be faulted in again for the next page.
    "distributed.nanny.pre-spawn-environ": {**ONE_THREAD, **ONE_HEAP, "MALLOC_TRIM_THRESHOLD_": None},
}


class _Quoted(quote):
    """Prefect's `quote` comes out of a pickle with its value wrapped in a tuple. This one comes out as it went in."""

    def __getnewargs__(self) -> tuple:
        return (self.unwrap(),)


class Workers:
    """A local cluster, or the one at `address`. Neither is touched until there is work for it."""

    def __init__(self, count: int | None, address: str | None, stack: ExitStack) -> None:
        self._count = count or cores()
        self._address = address
        self._stack = stack
        self._runner: DaskTaskRunner | None = None
        self._assigned: dict[distributed.Future, str] = {}  # on a cluster, the worker that has each task
        self._lost: set[distributed.Future] = set()

    @property
    def count(self) -> int:
        return max(1, sum(self._started().client.nthreads().values())) if self._address else self._count

    @property
    def are_local(self) -> bool:
        return self._address is None

    def install(self, plugin: distributed.WorkerPlugin, name: str) -> None:
        """Have each worker run a plugin, until this run ends."""
        client = self._started().client
        client.register_plugin(plugin, name)
        self._stack.callback(client.unregister_worker_plugin, name)

    def submit(self, task: Task, title: str, *arguments: Any) -> distributed.Future:
        # Prefect reads the name as a template, and would walk every argument that is not quoted.
        named = task.with_options(task_run_name=title.replace("{", "{{").replace("}", "}}"))
        parameters = dict(zip(inspect.signature(task.fn).parameters, map(_Quoted, arguments), strict=False))
        # Dask names a pure task by a hash of its arguments, which costs more than sending them.
        options: dict[str, Any] = {"parameters": parameters, "return_type": "state", "pure": False}
        if self.are_local:
            return self._started().client.submit(named, **options)
        # A cluster's scheduler would hand a task that kills its worker to three more, so each is bound to one.
        worker = self._least_busy()
        future = self._started().client.submit(named, workers=[worker], **options)
        self._assigned[future] = worker
        return future

    def result(self, future: distributed.Future) -> Any:
        """What a task returned, which the cluster then forgets."""
        self._assigned.pop(future, None)
        try:
            if future in self._lost:
                self._lost.remove(future)
                raise WorkerLostError
            return future.result().result()
        except distributed.KilledWorker:
            raise WorkerLostError from None
        finally:
            future.release()

    def finished(self, futures: Iterable[distributed.Future], timeout: float = 1) -> list[distributed.Future]:
        """Wait for one of the futures, and return all that are done or have lost their worker."""
        futures = list(futures)
        try:
            with self._started().client.as_current():
                distributed.wait(futures, timeout, "FIRST_COMPLETED")
        except TimeoutError:
            self._revive()
        if self._assigned:
            alive = self._started().client.nthreads()
            self._lost |= {future for future, worker in self._assigned.items() if worker not in alive}
        return [future for future in futures if future.done() or future in self._lost]

    def _least_busy(self) -> str:
        """The address of a cluster's worker. If there is none just now, one is waited for."""
        client = self._started().client
        while not (threads := client.nthreads()):
            client.wait_for_workers(1)
        busy = Counter(self._assigned.values())
        return min(threads, key=lambda worker: busy[worker] / threads[worker])

    def map(self, task: Task, jobs: Iterable[tuple]) -> Iterator[Any]:
        """The result of each (title, *arguments) in order, with few in flight at once."""
        jobs = iter(jobs)
        first = list(islice(jobs, 2))
        running = []
        if len(first) == 1:
            # One job is not worth starting a cluster.
            _, *arguments = first.pop()
            yield task(*map(quote, arguments))
        for job in chain(first, jobs):
            running.append(self.submit(task, *job))
            if len(running) > 2 * self.count:
                yield self._awaited(running.pop(0))
        yield from map(self._awaited, running)

    def _awaited(self, future: distributed.Future) -> Any:
        while not self.finished([future]):
            pass
        return self.result(future)

    def _revive(self) -> None:
        """Replace local workers that Dask has given up on, as it does when one dies just as it starts."""
        if self._address is None:
            cluster = self._started().client.cluster
            lost = [name for name, nanny in cluster.workers.items() if nanny.status.name in ("closed", "failed")]
            for name in lost:
                del cluster.workers[name]
            if len(cluster.workers) < self._count:
                cluster.scale(self._count)

    def _started(self) -> DaskTaskRunner:
        if self._runner is None:
            logging.getLogger("distributed").setLevel(logging.CRITICAL)
            runner = DaskTaskRunner(address=self._address) if self._address else self._local()
            try:
                self._runner = runner.__enter__()
                client = runner.client
            except (OSError, ValueError) as error:
                raise ServerError(f"no Dask cluster answers at {self._address or 'loopback'}: {error}") from error
            self._stack.callback(runner.__exit__, None, None, None)
            # Leaving the runner waits for its futures, which after an error or Ctrl-C nobody wants.
            self._stack.callback(
                lambda: client.cancel([distributed.Future(key, client) for key in list(client.futures)])
            )
        return self._runner

    def _local(self) -> DaskTaskRunner:
        self._stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
        return DaskTaskRunner(
            cluster_kwargs={
                "n_workers": self._count,
                "threads_per_worker": 1,
                "host": "127.0.0.1",
                "dashboard_address": "127.0.0.1:0",
                "memory_limit": 0,
                "preload": ["wenyuan.tasks.preload"],
                "silence_logs": logging.CRITICAL,
            }
        )


@contextmanager
def workers(count: int | None = None, address: str | None = None) -> Iterator[Workers]:
    with dask.config.set(_SETTINGS), ExitStack() as stack:
        yield Workers(count, address, stack)
