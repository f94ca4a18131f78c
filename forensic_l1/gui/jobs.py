"""The window's slow work. It runs in another process, because Parselmouth holds the GIL."""

import re
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.synchronize import Event

from forensic_l1.errors import InputError, message_of

_OPTIONS = re.compile(r" \(--(channel|speaker)\)")
"""Errors name the command line's options, which the window has as controls."""


class Cancelled(BaseException):
    """Not an `Exception`, so that nothing on the way mistakes it for a failure to handle."""


def serve(connection: Connection, cancel: Event) -> None:
    """Answer requests until the window goes away."""
    from forensic_l1.gui import tasks, tool_tasks

    known = vars(tasks) | vars(tool_tasks)

    def progress(stage: str, share: float) -> None:
        if cancel.is_set():
            raise Cancelled
        connection.send(("progress", (stage, float(share))))

    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        while True:
            name, arguments = connection.recv()
            try:
                reply = ("done", known[name](progress, *arguments))
            except Cancelled:
                reply = ("cancelled", None)
            except (InputError, OSError) as error:
                reply = ("failed", _OPTIONS.sub(" above the waveform", message_of(error)))
            except Exception as error:
                traceback.print_exc()
                reply = (
                    "failed",
                    f"Something unexpected went wrong ({error!r}). Your case is saved. Please report this.",
                )
            connection.send(reply)
