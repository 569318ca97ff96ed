"""Worker processes on this machine. They open no port."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import joblib

from sourcepick.study.execution.jobs import Job, play_job
from sourcepick.study.executors.executor import Position, WorkerDied
from sourcepick.study.executors.process import WorkerProcess, announce, next_worker

T = TypeVar("T")


class LocalExecutor:
    """Processes start when they are needed. One that dies fails only the call that it held."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers: int = workers or joblib.cpu_count()  # which knows a container's share of the cores
        self._threads = ThreadPoolExecutor(self.workers)
        self._lock, self._closed = threading.Lock(), False
        self._idle: list[WorkerProcess] = []
        self._busy: set[WorkerProcess] = set()
        self._positions: WeakKeyDictionary[Future, dict[str, Position]] = WeakKeyDictionary()

    def capacity(self) -> int:
        return 2 * self.workers  # so that no worker waits while results are stored

    def submit(self, job: Job) -> Future:
        return self.call(play_job, job, announce)

    def call(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        """Run a function on the first worker to be free."""
        heard: dict[str, Position] = {}
        future = self._threads.submit(self._call, function, arguments, lambda at: heard.update(last=at))
        self._positions[future] = heard
        return future

    def positions(self, jobs: Collection[Future]) -> dict[Future, Position]:
        return {job: heard["last"] for job in jobs if (heard := self._positions[job]) and not job.done()}

    def close(self) -> None:
        with self._lock:
            self._closed, processes = True, [*self._idle, *self._busy]
        for process in processes:
            process.stop()
        for process in processes:
            process.join()
        self._threads.shutdown(cancel_futures=True)
        while self._idle:
            self._idle.pop().close()

    def _call(self, function: Callable[..., Any], arguments: tuple, moved: Callable[[Position], None]) -> Any:
        with self._lock:
            if self._closed:
                raise WorkerDied
            self._busy.add(process := self._idle.pop() if self._idle else next_worker())
        try:
            return process.call(function, arguments, moved)
        finally:
            with self._lock:
                self._busy.remove(process)
                if not process.closed:
                    self._idle.append(process)
