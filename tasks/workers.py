"""The Dask workers that run a flow's shards."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

import dask
import distributed
from prefect_dask import DaskTaskRunner
from prefect_dask.task_runners import PrefectDaskFuture

from wenyuan.errors import ServerError
from wenyuan.tasks.common import as_task, in_place
from wenyuan.threads import ONE_THREAD, cores

# What one stage frees is then there for the next, whichever library or thread asks.
_ONE_HEAP = {"ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_ARENA_MAX": "1"}
_LOCAL_SETTINGS = {
    # Shards bound their own attempts, page by page.
    "distributed.scheduler.allowed-failures": 1000,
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
    "distributed.nanny.pre-spawn-environ": {**ONE_THREAD, **_ONE_HEAP, "MALLOC_TRIM_THRESHOLD_": None},
}


class Remote:
    """A function that `Workers` run as a task."""

    def __init__(self, function: Callable, name: str) -> None:
        self.function, self.task = function, as_task(function, name)


class Workers:
    """A local cluster, or the one at `address`. Neither is touched until there is work for it."""

    def __init__(self, count: int | None, address: str | None, stack: ExitStack) -> None:
        self._count, self._address, self._stack = count or cores(), address, stack
        self._runner: DaskTaskRunner | None = None

    @property
    def count(self) -> int:
        return max(1, sum(self._started().client.nthreads().values())) if self._address else self._count

    def submit(self, remote: Remote, title: str, *arguments: Any) -> PrefectDaskFuture:
        return self._started().submit(remote.task, {"title": title, "work": partial(remote.function, *arguments)})

    def finished(self, futures: Iterable[PrefectDaskFuture], timeout: float = 1) -> list[PrefectDaskFuture]:
        """Wait for one of the futures, and return all that are done."""
        futures = list(futures)
        try:
            with self._started().client.as_current():
                distributed.wait([future.wrapped_future for future in futures], timeout, "FIRST_COMPLETED")
        except TimeoutError:
            self._revive()
            return []
        return [future for future in futures if future.wrapped_future.done()]

    def map(self, remote: Remote, jobs: Iterable[tuple]) -> Iterator[Any]:
        """The result of each (title, *arguments) in order, with few in flight at once."""
        jobs = iter(jobs)
        first, running = list(islice(jobs, 2)), []
        if len(first) == 1:
            # One job is not worth starting a cluster.
            _, *arguments = first.pop()
            yield in_place(remote.function, remote.task.name)(*arguments)
        for job in chain(first, jobs):
            running.append(self.submit(remote, *job))
            if len(running) > 2 * self.count:
                yield running.pop(0).result()
        yield from (future.result() for future in running)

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
                "silence_logs": logging.CRITICAL,
            }
        )


@contextmanager
def workers(count: int | None = None, address: str | None = None) -> Iterator[Workers]:
    with ExitStack() as stack:
        yield Workers(count, address, stack)
