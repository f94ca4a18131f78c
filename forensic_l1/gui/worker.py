"""The window's side of the worker process: a queue of tasks, with progress and cancelling."""

import multiprocessing
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from forensic_l1.gui.jobs import serve

_GRACE_MS = 1500
_LATEST_ONLY = {"view_case", "largest_lrs", "formant_track", "vowel_plot", "preview_report", "load_sound"}
"""Of these, only the last that was asked for is wanted."""


@dataclass
class _Task:
    name: str
    arguments: tuple[Any, ...]
    done: Callable[[Any], object] | None
    failed: Callable[[str], object] | None


class Worker(QObject):
    progressed = Signal(str, float)
    idle = Signal()
    failed = Signal(str)
    cancelled = Signal()
    _received = Signal(object, str, object)

    def __init__(self) -> None:
        super().__init__()
        self._queue: list[_Task] = []
        self._running: _Task | None = None
        self._received.connect(self._handle)
        self._deadline = QTimer(self, singleShot=True, interval=_GRACE_MS)
        self._deadline.timeout.connect(lambda: self._process.kill())
        self._stopped = False
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._cancel = context.Event()
        self._process = context.Process(target=serve, args=(theirs, self._cancel))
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
        self,
        name: str,
        *arguments: Any,
        done: Callable[[Any], object] | None = None,
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """Queue a function of `tasks` or `tool_tasks`."""
        if name in _LATEST_ONLY:
            self._forget({name})
        self._queue.append(_Task(name, arguments, done, failed))
        self._next()

    def _forget(self, names: set[str]) -> None:
        self._queue = [task for task in self._queue if task.name not in names]
        if self._running and self._running.name in names:
            self._running.done, self._running.failed = None, lambda _: None

    def forget_views(self) -> None:
        """Drop the answers that would show a case which is no longer open."""
        self._forget(_LATEST_ONLY | {"add_file"})

    def _next(self) -> None:
        if self._running is None and self._queue and not self._stopped:
            self._running = self._queue.pop(0)
            self._cancel.clear()
            # The pipe blocks while the process is still starting, so a thread does the sending.
            request = (self._running.name, self._running.arguments)
            threading.Thread(target=self._send, args=(self._connection, request), daemon=True).start()

    def _send(self, connection: Any, request: object) -> None:
        with suppress(OSError):
            connection.send(request)

    def _handle(self, connection: object, kind: str, value: Any) -> None:
        if connection is not self._connection or self._stopped:
            return
        if kind == "progress":
            self.progressed.emit(*value)
            return
        task, self._running = self._running, None
        if self._deadline.isActive() or self._cancel.is_set():
            self._deadline.stop()
            kind = "restart" if kind == "ended" else kind
        if kind in ("ended", "restart"):
            self._start()
        if kind == "ended":
            self.failed.emit(
                "The analysis stopped, perhaps for lack of memory. Your case is saved. Press F5 to try again."
            )
        elif kind == "failed" and task:
            (task.failed or self.failed.emit)(value)
        elif kind == "done" and task and task.done:
            task.done(value)
        self._next()
        if not self.busy:
            self.idle.emit()

    def cancel(self) -> None:
        """Ask the running task to stop, and end the process if it has not done so soon."""
        self._queue.clear()
        if self.busy:
            self._cancel.set()
            self._deadline.start()
            self.cancelled.emit()

    def stop(self) -> None:
        self._stopped = True
        self._process.kill()
        self._process.join()
        self._listener.join(1)
