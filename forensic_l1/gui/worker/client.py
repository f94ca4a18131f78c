"""The window's side of the worker process: a queue of requests, with progress and cancelling."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from forensic_l1.gui.worker.process import serve
from forensic_l1.parallel import Progress

_GRACE_MS = 1500
_STOPPED = "The analysis stopped, perhaps for lack of memory. Your case is saved. Press F5 to try again."

Given = ParamSpec("Given")
Answer = TypeVar("Answer")


@dataclass(eq=False)
class Request(Generic[Answer]):
    task: Callable[..., Answer]
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    is_view: bool = False
    done: Callable[[Answer], object] | None = None
    failed: Callable[[str], object] | None = None

    def then(self, done: Callable[[Answer], object], failed: Callable[[str], object] | None = None) -> None:
        """With no `failed`, a refusal goes to `Worker.failed`."""
        self.done, self.failed = done, failed


class Worker(QObject):
    progressed = Signal(str, float)
    idle = Signal()
    failed = Signal(str)
    cancelled = Signal()
    _received = Signal(object, str, object)

    def __init__(self) -> None:
        super().__init__()
        self._queue: list[Request[Any]] = []
        self._running: Request[Any] | None = None
        self._received.connect(self._handle)
        self._deadline = QTimer(self, singleShot=True, interval=_GRACE_MS)
        self._deadline.timeout.connect(lambda: self._process.kill())
        self._stopped = False
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._cancel = context.Event()
        self._process = context.Process(target=serve, args=(theirs, self._cancel, os.getpid()))
        self._process.start()
        theirs.close()
        self._listener = threading.Thread(target=self._listen, args=(self._connection,), daemon=True)
        self._listener.start()

    def _listen(self, connection: Any) -> None:
        with suppress(EOFError, OSError, RuntimeError):
            while True:
                self._received.emit(connection, *connection.recv())
        with suppress(RuntimeError):
            self._received.emit(connection, "ended", None)

    @property
    def busy(self) -> bool:
        return self._running is not None

    def ask(
        self, task: Callable[Concatenate[Progress, Given], Answer], *arguments: Given.args, **options: Given.kwargs
    ) -> Request[Answer]:
        """Queue one of `tasks`."""
        request = Request(task, arguments, options)
        self._queue.append(request)
        self._next()
        return request

    def view(
        self, task: Callable[Concatenate[Progress, Given], Answer], *arguments: Given.args, **options: Given.kwargs
    ) -> Request[Answer]:
        """Queue a task that only shows the case, so that its earlier answers are no longer wanted."""
        self._drop(lambda each: each.task == task, interrupt=False)
        request = self.ask(task, *arguments, **options)
        request.is_view = True
        return request

    def forget_views(self) -> None:
        """Stop the work that would show a case as it no longer is. Its finished parts stay in the case's cache."""
        self._drop(lambda each: each.is_view, interrupt=True)

    def forget(self, *tasks: Callable[..., object]) -> None:
        self._drop(lambda each: each.task in tasks, interrupt=True)

    def _drop(self, unwanted: Callable[[Request[Any]], bool], *, interrupt: bool) -> None:
        self._queue = [each for each in self._queue if not unwanted(each)]
        if self._running and unwanted(self._running):
            self._running.then(_ignore, _ignore)
            if interrupt:
                self._cancel.set()

    def _next(self) -> None:
        if self._running is None and self._queue and not self._stopped:
            self._running = request = self._queue.pop(0)
            self._cancel.clear()
            # The pipe blocks while the process is still starting, so a thread does the sending.
            message = (request.task, request.arguments, request.options)
            threading.Thread(target=self._send, args=(self._connection, message), daemon=True).start()

    def _send(self, connection: Any, message: object) -> None:
        with suppress(OSError):
            connection.send(message)

    def _handle(self, connection: object, kind: str, value: Any) -> None:
        if connection is not self._connection or self._stopped:
            return
        if kind == "progress":
            self.progressed.emit(*value)
            return
        self._deadline.stop()
        request, self._running = self._running, None
        try:
            if kind == "ended":
                self._restart()
            elif kind == "failed" and request:
                (request.failed or self.failed.emit)(value)
            elif kind == "done" and request and request.done:
                request.done(value)
        finally:
            self._next()
            if not self.busy:
                self.idle.emit()

    def _restart(self) -> None:
        expected = self._cancel.is_set()
        self._start()
        if not expected:
            self.failed.emit(_STOPPED)

    def cancel(self) -> None:
        """Ask the running task to stop, and end the process if it has not done so soon."""
        if self.busy:
            self.cancelled.emit()
            self._queue.clear()
            self._cancel.set()
            self._deadline.start()

    def is_doing(self, *tasks: Callable[..., object]) -> bool:
        return any(each and each.task in tasks for each in (self._running, *self._queue))

    def stop(self) -> None:
        """A worker that is idle is left to end by itself, so that it clears away its own pool of processes."""
        self._stopped = True
        if not self.busy:
            self._send(self._connection, None)
            self._process.join(_GRACE_MS / 1000)
        self._process.kill()
        self._process.join()
        self._listener.join(1)


def _ignore(answer: object) -> None:
    """For an answer that is no longer wanted."""
